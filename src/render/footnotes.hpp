#pragma once

// Footnotes that the printed model and the diagrams have in common.

#include <clearwood/model.hpp>

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace clearwood {

inline constexpr std::string_view default_branch_footnote = "* Default branch for missing and unseen values.";
inline constexpr std::string_view bonferroni_footnote =
    "Each p-value tests the node's split, and is Bonferroni-adjusted for the possible groupings of the column's "
    "values.";

/// Returns the legend of each marker that `ConditionFormat::use_default_marker` adds to `conditions`.
[[nodiscard]] std::vector<std::string_view> describe_default_markers(std::span<const Condition> conditions,
                                                                     const Schema& schema);

/// Returns those legends for the leaves or rules of the first member of `model`.
[[nodiscard]] std::vector<std::string_view> describe_default_markers(const Model& model);

/// Returns true if a non-empty node or rule of `model` has probabilities other than its class frequencies.
[[nodiscard]] bool has_adjusted_probabilities(const Model& model);

/// States, in one or two lines, that the probabilities or means of `model` differ from those of the training rows.
/// Returns an empty string if they do not.
[[nodiscard]] std::string describe_leaf_values(const Model& model);

/// States how `model.threshold` selects the class. Returns an empty string if the model has no threshold.
[[nodiscard]] std::string describe_decision_threshold(const Model& model);

/// States the missing-value codes of the columns that `model` uses. Returns an empty string if they have none.
[[nodiscard]] std::string describe_missing_codes(const Model& model);

/// States how the predictions of the matching rules are combined.
[[nodiscard]] std::string_view describe_rule_combination(const RuleSet& rule_set, const Model& model);

/// States how the predictions of an ensemble's members are combined.
[[nodiscard]] std::string_view describe_member_combination(const Model& model);

}  // namespace clearwood
