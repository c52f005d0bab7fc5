#pragma once

// Formats conditions and equations for every renderer. Control characters in names are escaped.

#include "core/function_ref.hpp"
#include "core/text.hpp"

#include <clearwood/model.hpp>

#include <span>
#include <string>
#include <vector>

namespace clearwood {

struct ConditionFormat {
    /// Appends `get_default_marker` to each condition. The caller must print a legend for the markers.
    bool use_default_marker = false;
    std::size_t max_levels = SIZE_MAX;  ///< A longer list of levels is truncated and ends with "and 12 more".
    /// Writes "or missing" and "or new" for default branches too, for output that has no legend.
    bool spells_out_defaults = false;
};

/// Formats a level or class name, in curly quotes if it could be confused with the syntax of a condition.
[[nodiscard]] std::string format_level(std::string_view level);

/// Formats `value` without rounding, as a date or a number according to `field.kind`.
[[nodiscard]] std::string format_field_value(double value, const Field& field);

/// Examples: `30 < age ≤ 40`, `port in {N, S}`, `size from S to XL`, `lab is missing`, `dose > 2 or missing`.
/// The missing and unseen values that match only through a default branch are written as `format` says.
[[nodiscard]] std::string format_condition(const Condition& condition, const Schema& schema,
                                           const ConditionFormat& format = {});

/// Returns true if `condition` is written as a range of ordinal levels.
[[nodiscard]] bool is_level_range(const Condition& condition, const Field& field);

/// The values that a condition matches although its text does not name them.
enum class DefaultMarker : std::uint8_t {
    none,
    missing_and_unseen,  ///< Written as `*`.
    unseen               ///< Written as `†`.
};

[[nodiscard]] DefaultMarker get_default_marker(const Condition& condition, const Field& field);

/// Joins `conditions` with "and". Returns "always" if `conditions` is empty.
[[nodiscard]] std::string format_conditions(std::span<const Condition> conditions, const Schema& schema,
                                            const ConditionFormat& format = {});

/// Equivalent to `format_conditions`, but caches the previous path and formats only the conditions that differ.
class PathFormatter {
public:
    PathFormatter(const Schema& schema, const ConditionFormat& format) : schema_(schema), format_(format) {}

    [[nodiscard]] std::string operator()(std::span<const Condition> conditions);

private:
    struct Clause {
        Condition condition{.column = -1};
        std::string text{};
        bool has_or = false;
    };

    const Schema& schema_;
    ConditionFormat format_;
    std::vector<Clause> clauses_;
};

/// Returns the conjunction of conditions of each node, or of each rule with the default rule at index 0.
/// The string is empty where `is_selected(index)` is false.
[[nodiscard]] std::vector<std::string> format_member_conditions(const Member& member, const Schema& schema,
                                                                const ConditionFormat& format,
                                                                FunctionRef<bool(std::int32_t)> is_selected);

struct BranchLabel {
    Condition condition;
    std::string text;
    std::vector<std::size_t> break_offsets;  ///< The byte offsets between listed levels, at which `text` may wrap.
    bool is_default = false;                 ///< Whether `text` ends with the marker `*`.
};

/// Returns one label per branch, restricted to the values that satisfy `path`, which must be computed with
/// `ConditionMode::reachable`. A `*` marks the default branch for missing and unseen values.
[[nodiscard]] std::vector<BranchLabel> format_branch_labels(const Split& split, std::span<const Condition> path,
                                                            const Schema& schema, std::size_t max_levels = SIZE_MAX);

/// Formats `mean` with enough digits to resolve 0.001 standard deviations of `root_output`.
[[nodiscard]] std::string format_mean(double mean, const Output& root_output);

[[nodiscard]] double compute_standard_deviation(const Output& output);

/// Examples: `dose`, `[port = N]`.
[[nodiscard]] std::string format_regressor(const Term& term, const Schema& schema);

/// Examples: `+ 0.5 × dose`, `- 2 × [port = N]`.
[[nodiscard]] std::string format_term(const Term& term, const Schema& schema);

/// Example: `clipped to [0, 9]`. Returns an empty string if `equation` is unbounded.
[[nodiscard]] std::string format_bounds(const Equation& equation);

/// Formats the intercept, terms, bounds and imputed values on one line, as in CSV and JSON output.
[[nodiscard]] std::string format_equation(const Equation& equation, const Schema& schema);

}  // namespace clearwood
