#include "export/predicate.hpp"

#include "model/conditions.hpp"
#include "model/printed_cut.hpp"

#include <iterator>

namespace clearwood {
namespace {

using Op = Predicate::Op;

Predicate make_compound(Op op, std::vector<Predicate> operands) {
    Predicate compound{.op = op};
    for (Predicate& operand : operands) {
        if (operand.op == op) {
            std::ranges::move(operand.operands, std::back_inserter(compound.operands));
        } else if (operand.is_compound() && operand.operands.empty()) {
            return std::move(operand);  // False absorbs a conjunction, and true absorbs a disjunction.
        } else {
            compound.operands.push_back(std::move(operand));
        }
    }
    return std::move(compound.operands.size() == 1 ? compound.operands.front() : compound);
}

Predicate make_non_missing_predicate(const Condition& condition, const Field& field) {
    const std::int32_t column = condition.column;
    if (field.has_levels()) {
        std::vector<std::int32_t> levels = get_matching_levels(condition, field);
        if (condition.unseen) {
            levels = get_complement_levels(levels, field);
            return {.op = levels.empty() ? Op::not_missing : Op::not_in, .column = column, .levels = levels};
        }
        return {.op = levels.empty() ? Op::any : Op::in, .column = column, .levels = levels};
    }
    std::vector<Predicate> bounds;
    if (condition.low > -infinity) {
        bounds.push_back({.op = Op::greater, .column = column, .cut = condition.low});
    }
    if (condition.high < infinity) {
        bounds.push_back({.op = Op::less_equal, .column = column, .cut = condition.high});
    }
    if (!condition.known) {
        return make_disjunction({});
    }
    return bounds.empty() ? Predicate{.op = Op::not_missing, .column = column} : make_conjunction(std::move(bounds));
}

}  // namespace

Predicate make_conjunction(std::vector<Predicate> operands) {
    return make_compound(Op::all, std::move(operands));
}

Predicate make_disjunction(std::vector<Predicate> operands) {
    return make_compound(Op::any, std::move(operands));
}

Predicate to_predicate(const Condition& condition, const Field& field) {
    Predicate non_missing = make_non_missing_predicate(condition, field);
    if (!condition.missing) {
        return non_missing;
    }
    return make_disjunction({std::move(non_missing), {.op = Op::missing, .column = condition.column}});
}

std::pair<std::string_view, double> get_comparison(const Predicate& predicate) {
    const auto [value, is_strict] = to_printed_cut(predicate.cut);
    return {predicate.op == Op::greater ? (is_strict ? ">=" : ">") : (is_strict ? "<" : "<="), value};
}

}  // namespace clearwood
