#pragma once

#include "core/uninitialized_vector.hpp"

#include <clearwood/table.hpp>

#include <cstdint>
#include <vector>

namespace clearwood {

/// A training row. Folds, boosting rounds and nodes are vectors of samples, sorted by `row`.
struct Sample {
    std::uint32_t row;
    std::uint32_t label;  ///< Class index; 0 in regression.
    double weight;        ///< Positive and finite.
};

using Samples = UninitializedVector<Sample>;

/// How many observations the weights of the samples stand for.
struct Weighting {
    bool are_counts = true;  ///< If true, a sample is as many observations as its weight. Otherwise it is one.
    /// The factor by which unequal relative weights inflate the variance of a mean: Kish's n·Σw² / (Σw)².
    double design_effect = 1;
};

struct RowDependence;

/// A table prepared for training.
struct Dataset {
    Schema schema;
    std::vector<Column> inputs;         ///< Parallel to `schema.inputs`.
    std::size_t row_count = 0;          ///< Includes the rows that are not in `samples`.
    Samples samples;                    ///< Rows with a target and a positive weight. Empty only on a shard.
    std::vector<double> targets;        ///< Regression only. Indexed by row; finite for every sample.
    std::vector<double> class_weights;  ///< Indexed by class; empty without class weights.
    std::vector<double> costs;          ///< Same layout as `Model::costs`.
    /// The rows that must share a fold; null if the rows are independent.
    std::shared_ptr<const RowDependence> row_dependence{};
    Weighting weighting{};
};

}  // namespace clearwood
