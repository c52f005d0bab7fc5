#pragma once

#include "core/text.hpp"
#include "data/communicator.hpp"
#include "data/dataset.hpp"

#include <clearwood/note.hpp>
#include <clearwood/options.hpp>

namespace clearwood {

/// Returns the index of the class `name`. A numeric class matches any spelling of its value, such as `1.0` for `1`. As
/// in Python, 1 and 0 equal true and false.
[[nodiscard]] std::optional<std::size_t> find_class_index(const NameIndex& class_names, const std::string& name);

/// Returns the element of `classes` that `name` denotes. Throws if there is none, in the name of `option_name`.
[[nodiscard]] const std::string& match_class_name(const std::vector<std::string>& classes, const std::string& name,
                                                  std::string_view option_name);

/// Checks the names in `options.class_weight` and `options.costs` against `classes`. An unknown name may be a class
/// that a fold lacks, so it is ignored with a note. Throws if it is likely to be meant for a class that the option
/// omits.
void validate_class_names(const std::vector<std::string>& classes, const Options& options, Notes& notes);

/// Returns the total weight of each class's samples over all shards.
[[nodiscard]] std::vector<double> sum_class_weights(const Dataset& dataset, const Communicator& communicator);

/// Returns the values for `Dataset::class_weights`.
[[nodiscard]] std::vector<double> compute_class_weights(const Dataset& dataset, const Options& options,
                                                        const Communicator& communicator = {});

/// Returns the values for `Dataset::costs`.
[[nodiscard]] std::vector<double> make_cost_matrix(const Schema& schema, const Options& options);

}  // namespace clearwood
