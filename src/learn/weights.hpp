#pragma once

#include "learn/prepare.hpp"

namespace clearwood {

struct WeightSummary {
    Weighting weighting;
    double total;
    bool is_count_table = false;  ///< The table is an aggregate of the rows that the weights count.
};

/// The columns of the rows that are weighted.
struct WeightedColumns {
    std::span<const Column> inputs{};
    const Column* target = nullptr;  ///< If null, the table is not examined, and integer weights are counts.
};

/// Returns `name` or, if it is empty, the weight column of training if `table` has it.
[[nodiscard]] std::string choose_weight_column(const std::string& name, const Schema& schema, const Table& table);

/// Returns true if the integer weights of `samples` are relative by the rule of `apply_sample_weights`.
[[nodiscard]] bool are_survey_weights(const Samples& samples, WeightedColumns columns);

/// Sets the weights of `samples` from `weight_column` and removes the samples of weight 0. Without `kind`, the weights
/// are counts if all are integers, unless they are large and `columns` cannot be an aggregated table. Otherwise they
/// are relative, and are rescaled to mean 1.
WeightSummary apply_sample_weights(Samples& samples, const Column& weight_column, std::optional<WeightKind> kind,
                                   Notes& notes, const Communicator& communicator = {}, WeightedColumns columns = {});

}  // namespace clearwood
