#pragma once

#include <clearwood/model.hpp>

#include <vector>

namespace clearwood {

/// A Boolean expression on one row. No comparison with a missing value is true and there is no negation operator, so
/// two-valued logic, NaN comparisons and the three-valued logic of SQL and PMML all select the same rows. The nesting
/// depth is at most 5.
struct Predicate {
    enum class Op : std::uint8_t { all, any, missing, not_missing, less_equal, greater, in, not_in };

    Op op = Op::all;
    std::int32_t column = 0;
    double cut = 0;
    std::vector<std::int32_t> levels{};
    std::vector<Predicate> operands{};  ///< For `all` and `any`: empty (a constant), or at least two.

    [[nodiscard]] bool is_compound() const { return op == Op::all || op == Op::any; }
    [[nodiscard]] bool is_always_false() const { return op == Op::any && operands.empty(); }
};

[[nodiscard]] Predicate make_conjunction(std::vector<Predicate> operands);
[[nodiscard]] Predicate make_disjunction(std::vector<Predicate> operands);
[[nodiscard]] Predicate to_predicate(const Condition& condition, const Field& field);

/// The operator and the constant with which a `less_equal` or `greater` predicate is written: `<` and 65 for an edit.
[[nodiscard]] std::pair<std::string_view, double> get_comparison(const Predicate& predicate);

}  // namespace clearwood
