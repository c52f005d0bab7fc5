#include "edit/manual_split.hpp"

#include "core/errors.hpp"
#include "core/number_format.hpp"
#include "core/option_spelling.hpp"
#include "core/text.hpp"
#include "data/missing_values.hpp"
#include "model/printed_cut.hpp"
#include "model/row_filter.hpp"

#include <numeric>

namespace clearwood {
namespace {

/// A test, and the branch of the values that match its condition.
struct ConditionTest {
    Test test;
    std::int32_t matching_branch;
};

ConditionTest make_level_test(const RowFilter& filter, const Field& field) {
    Test test{.levels = std::vector<std::int32_t>(field.levels.size())};
    std::iota(test.levels.begin(), test.levels.end(), 0);
    std::vector<double> cuts;
    for (const std::int32_t level : test.levels) {
        test.branches.push_back(filter.matches(level) ? 0 : 1);
        if (level > 0 && test.branches[level] != test.branches[level - 1]) {
            cuts.push_back(level - 1);
        }
    }
    if (field.kind == Kind::ordinal && cuts.size() == 1) {
        return {Test{.cuts = std::move(cuts)}, test.branches.front()};
    }
    return {std::move(test), 0};
}

ConditionTest make_threshold_test(const RowFilter& filter, const Field& field) {
    const Condition& range = filter.ranges.front();
    const bool is_lower_bound = range.low != -infinity;
    if (filter.ranges.size() > 1 || filter.is_negated || std::nextafter(range.low, infinity) == range.high) {
        throw_usage_error("a condition on column {} must be a range or have one threshold, as in {}",
                          quote_string(field.name),
                          quote_string(field.name + (field.kind == Kind::date ? " <= 2031-02-28" : " <= 30")));
    }
    return {Test{.cuts = {is_lower_bound ? range.low : range.high}}, is_lower_bound ? 1 : 0};
}

/// In single precision, 0.1 is above the double 0.1. If `column` has that precision, moves `cut` by less than one of
/// its steps, so that a value that reads as the threshold takes the threshold's branch.
double adapt_cut_to_precision(double cut, const Column& column) {
    const auto [value, is_strict] = to_printed_cut(cut);
    const auto single = static_cast<float>(value);
    if (!std::holds_alternative<StridedView<float>>(column.values()) || (single > cut) == is_strict ||
        parse_double(format_shortest_single(single)) != value) {
        return cut;
    }
    const double moved_value = single + std::abs(value) * (is_strict ? -2e-8 : 2e-8);
    const double rounded_value = parse_double(format_text("{:.9g}", moved_value)).value_or(moved_value);
    return is_strict ? std::nextafter(rounded_value, -infinity) : rounded_value;
}

}  // namespace

Table make_input_table(const EditContext& context) {
    std::vector<Column> columns;
    for (const Field& field : context.get_schema().inputs) {
        columns.push_back(make_all_missing_column(field, 0));
    }
    return Table(std::move(columns));
}

void require_column_values(std::int32_t column, const EditContext& context) {
    const Field& field = context.get_schema().inputs[column];
    if (is_all_missing(context.get_routing_backend().dataset().inputs[column])) {
        throw_usage_error("the table has no {} values of column {}{}", name_of(field.kind), quote_string(field.name),
                          field.kind == Kind::ordinal
                              ? "; declare the order of its levels, with " + format_option("ordinal") + " or its type"
                              : "");
    }
}

std::vector<Split> make_condition_splits(std::string_view condition, const Tree& tree, std::int32_t index,
                                         const EditContext& context) {
    const Table inputs = make_input_table(context);
    const RowFilter filter = parse_row_filter(inputs, condition);
    const auto column = static_cast<std::int32_t>(filter.column - inputs.columns().data());
    require_column_values(column, context);
    const Field& field = filter.column->field();
    if (filter.ranges.empty() && filter.matches_missing == filter.is_negated) {
        throw_usage_error("condition {} matches every row or none", quote_string(condition));
    }
    if (filter.ranges.empty()) {  // `is missing` or `is known`
        return {Split{.test = Test{.column = column, .missing = 1}}};
    }
    auto [test, matching_branch] = (field.has_levels() ? make_level_test : make_threshold_test)(filter, field);
    test.column = column;
    const Column& values = context.get_routing_backend().dataset().inputs[column];
    const auto has_missing_values = [&] {
        return std::ranges::any_of(context.route_to_node(tree, index)->samples,
                                   [&](const Sample& sample) { return std::isnan(values[sample.row]); });
    };
    if (filter.matches_missing) {
        test.missing = matching_branch;
    } else if (context.get_growth_params().missing_policy == Missing::branch && has_missing_values()) {
        test.missing = 1 - matching_branch;
    }
    std::vector<Split> splits{Split{.test = std::move(test)}};
    if (const Condition& range = filter.ranges.front();
        !field.has_levels() && range.low != -infinity && range.high != infinity) {
        Test upper_test = make_threshold_test({filter.column, {Condition{.high = range.high}}}, field).test;
        upper_test.column = column;
        upper_test.missing = filter.matches_missing ? 0 : undecided;
        splits.push_back({.test = std::move(upper_test)});
    }
    for (Split& split : splits) {
        std::ranges::for_each(split.test.cuts, [&](double& cut) { cut = adapt_cut_to_precision(cut, values); });
    }
    return splits;
}

void move_nearest_cut(Test& test, double threshold, const Column& column) {
    // The distances to an extreme threshold may round to the same value, so only its two neighbours are compared.
    auto cut = std::ranges::lower_bound(test.cuts, threshold);
    if (cut == test.cuts.end() || (cut != test.cuts.begin() && threshold - cut[-1] <= *cut - threshold)) {
        --cut;
    }
    *cut = adapt_cut_to_precision(to_printed_cut(*cut).is_strict ? std::nextafter(threshold, -infinity) : threshold,
                                  column);
}

}  // namespace clearwood
