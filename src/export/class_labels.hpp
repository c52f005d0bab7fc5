#pragma once

// The type and order of the class labels in an export, which are those of `classes_` in Python.

#include <clearwood/table.hpp>

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace clearwood {

/// Returns true if `schema.label_type` is numeric and every class is an `int64_t`.
[[nodiscard]] bool has_integer_labels(const Schema& schema);

/// Parses `label` for `ExportOptions::integer_labels`. Throws unless it is an integer in canonical decimal form.
[[nodiscard]] std::int64_t parse_integer_label(const std::string& label);

/// Returns the class indices in ascending order of label: by value for numbers and intervals, and otherwise by code
/// point.
[[nodiscard]] std::vector<std::int64_t> compute_class_order(const Schema& schema);

/// Returns `values[order[0]]`, `values[order[1]]`...
template <class T>
[[nodiscard]] std::vector<T> permute_values(const std::vector<T>& values, const std::vector<std::int64_t>& order) {
    std::vector<T> permuted(order.size());
    std::ranges::transform(order, permuted.begin(), [&](std::int64_t index) { return values[index]; });
    return permuted;
}

}  // namespace clearwood
