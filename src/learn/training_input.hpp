#pragma once

#include "learn/prepare.hpp"

#include <optional>

namespace clearwood {

/// The prepared datasets and validated options of one training run.
struct TrainingInput {
    Dataset dataset;
    std::optional<Dataset> validation;
    Options options;                              ///< The result of `resolve_constraint_options`.
    std::vector<std::string> declared_classes{};  ///< Includes the classes that `dataset` omits for lack of rows.
    // The two options that `resolve_constraint_options` may change, as the model saves them.
    std::string declared_pos_label{};
    std::map<std::string, int> declared_monotonic_cst{};
    bool has_default_size = false;  ///< The caller chose no pruning and no minimum leaf size.
};

[[nodiscard]] TrainingInput prepare_training_input(const Table& table, std::string_view target, const Options& options,
                                                   const Extras& extras, Notes& notes,
                                                   const Communicator& communicator = {});

/// Converts fractional size limits to weights. As in scikit-learn, a `min_samples_leaf` or `min_samples_split` below 1
/// is a fraction of `total_weight`.
[[nodiscard]] Options resolve_size_limits(Options options, double total_weight);

}  // namespace clearwood
