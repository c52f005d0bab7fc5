#pragma once

#include "data/communicator.hpp"
#include "data/dataset.hpp"

#include <clearwood/train.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace clearwood {

/// Determines the task, the samples, their weights and the input columns, and validates `options` against them.
/// It uses the weight and group columns of `extras`. The weights are quantized so that their sums are exact.
/// An input is copied only if it loses a level or has one of `options.na_values`. `source_table` may be a shard,
/// provided that all shards have the same fields.
/// The dataset has only the classes of its samples; `declared_classes`, if not null, receives all classes.
[[nodiscard]] Dataset prepare_dataset(const Table& source_table, std::string_view target_name, const Options& options,
                                      const Extras& extras, Notes& notes, const Communicator& communicator = {},
                                      std::vector<std::string>* declared_classes = nullptr);

/// Returns the task that `prepare_dataset` chooses for a learner that supports both. `weight_name` may be empty.
[[nodiscard]] Task infer_task(const Table& source_table, std::string_view target_name, const Options& options,
                              std::string_view weight_name);

/// Aligns a validation or test table to `schema`. An input may be absent from `table` if its entry in
/// `required_columns` is false; an empty vector requires all inputs. The result has no class weights or costs.
[[nodiscard]] Dataset prepare_holdout_dataset(const Table& table, const Schema& schema,
                                              const std::vector<bool>& required_columns, std::string_view weight_name,
                                              std::optional<WeightKind> weight_kind, Notes& notes);

}  // namespace clearwood
