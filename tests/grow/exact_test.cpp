#include "generated.hpp"
#include "grow/brute_force.hpp"
#include "learn/constraint_check.hpp"

#include <clearwood/train.hpp>

#include <gtest/gtest.h>

#include <set>

namespace clearwood::testing {
namespace {

struct Scenario {
    const char* name;
    DatasetSpec spec;
    Criterion criterion = Criterion::gini;
    Missing missing = Missing::branch;
    double min_leaf_weight = 0;
    bool has_class_weights = false;
    bool is_monotonic = false;
    double min_leaf_events = 0;
};

int get_split_direction(const BruteForceSplitter& oracle, const Split& split) {
    return split.test.cuts.empty() ? 0 : oracle.directions[split.test.column];
}

/// Returns the maximum weight that any test on `column` assigns to the same branch as `primary`.
long double compute_max_agreement(const BruteForceSplitter& oracle, std::int32_t column, const Test& primary,
                                  const std::vector<WeightedRow>& rows) {
    std::map<double, std::array<long double, 2>> weights_by_value;
    std::array<long double, 2> total_weights{};
    for (const auto& [row, weight] : rows) {
        const std::int32_t branch = primary.branch(oracle.get_value(primary.column, row));
        if (branch != undecided && !std::isnan(oracle.get_value(column, row))) {
            weights_by_value[oracle.get_value(column, row)][branch] += weight;
            total_weights[branch] += weight;
        }
    }
    long double max_agreement = 0;
    std::array<long double, 2> left_weights{};
    for (const auto& [x, branch_weights] : weights_by_value) {
        left_weights = {left_weights[0] + branch_weights[0], left_weights[1] + branch_weights[1]};
        if (oracle.schema.inputs[column].kind == Kind::categorical) {
            max_agreement += std::max(branch_weights[0], branch_weights[1]);
        } else if (std::min(left_weights[0] + left_weights[1],
                            total_weights[0] + total_weights[1] - left_weights[0] - left_weights[1]) > 2 - 1e-6) {
            max_agreement = std::max({max_agreement, left_weights[0] + total_weights[1] - left_weights[1],
                                      left_weights[1] + total_weights[0] - left_weights[0]});
        }
    }
    return max_agreement;
}

void check_surrogates(const BruteForceSplitter& oracle, const Split& split, const std::vector<WeightedRow>& rows) {
    const auto compute_agreement = [&](const Test& test) {
        long double agreement = 0;
        for (const auto& [row, weight] : rows) {
            const std::int32_t branch = split.test.branch(oracle.get_value(split.test.column, row));
            agreement += branch != undecided && branch == test.branch(oracle.get_value(test.column, row)) ? weight : 0;
        }
        return agreement;
    };
    const long double non_missing_weight = compute_agreement(split.test);
    const long double left_weight = compute_agreement({.column = split.test.column});
    std::vector<long double> expected_agreements;
    for (std::int32_t column = 0; column < std::ssize(oracle.schema.inputs); ++column) {
        const long double max_agreement = compute_max_agreement(oracle, column, split.test, rows);
        if (column != split.test.column &&
            max_agreement > std::max(left_weight, non_missing_weight - left_weight) + 1e-9) {
            expected_agreements.push_back(max_agreement);
        }
    }
    std::ranges::sort(expected_agreements, std::greater{});
    ASSERT_EQ(split.surrogates.size(), std::min<std::size_t>(expected_agreements.size(), 5));
    for (std::size_t rank = 0; rank < split.surrogates.size(); ++rank) {
        EXPECT_NEAR(compute_agreement(split.surrogates[rank].test), expected_agreements[rank], 1e-6);
        EXPECT_NEAR(split.surrogates[rank].agreement, expected_agreements[rank] / non_missing_weight, 1e-9);
    }
}

/// Checks that `split`, which is null for a leaf, has the maximum gain on `rows`. If `is_exact`, the sums have no
/// rounding error, and a tie must be resolved to the first column and the first cut.
void check_split(const BruteForceSplitter& oracle, const Split* split, const std::vector<WeightedRow>& rows,
                 bool is_exact) {
    const double center = oracle.get_target(rows[0].row);
    if (std::ranges::all_of(
            rows, [&](const WeightedRow& weighted_row) { return oracle.get_target(weighted_row.row) == center; })) {
        EXPECT_EQ(split, nullptr);
        return;
    }
    std::vector<std::vector<long double>> gains_by_column;
    long double max_gain = -1;
    for (std::int32_t column = 0; column < std::ssize(oracle.schema.inputs); ++column) {
        for (const long double gain : gains_by_column.emplace_back(oracle.compute_gains(column, rows))) {
            max_gain = std::max(max_gain, gain);
        }
    }
    ASSERT_EQ(split != nullptr, max_gain >= 0);
    if (split == nullptr) {
        return;
    }
    std::vector<WeightedRow> left_rows;
    std::vector<WeightedRow> assigned_rows;
    std::set<double> left_values;
    for (const WeightedRow& weighted_row : rows) {
        const double x = oracle.get_value(split->test.column, weighted_row.row);
        if (split->test.branch(x) != undecided) {
            assigned_rows.push_back(weighted_row);
        }
        if (split->test.branch(x) == 0) {
            left_rows.push_back(weighted_row);
        }
        if (split->test.branch(x) == 0 && !std::isnan(x)) {
            left_values.insert(x);
        }
    }
    const long double impurity = oracle.compute_impurity(oracle.compute_sums(rows, center));
    const long double tolerance = impurity * (is_exact ? 1e-12 : 1e-8);
    ASSERT_NEAR(oracle.compute_gain(oracle.compute_sums(left_rows, center), oracle.compute_sums(assigned_rows, center),
                                    split->test.column, get_split_direction(oracle, *split)),
                max_gain, 2 * tolerance);
    EXPECT_NEAR(split->gain, max_gain, 1e-8 * impurity);
    const auto is_tied_with_best = [&](long double gain) { return gain >= max_gain - tolerance; };
    if (is_exact) {
        const auto column = std::ranges::find_if(
            gains_by_column, [&](auto& column_gains) { return std::ranges::any_of(column_gains, is_tied_with_best); });
        ASSERT_EQ(split->test.column, column - gains_by_column.begin());
        if (oracle.schema.inputs[split->test.column].kind != Kind::categorical) {
            EXPECT_EQ(left_values.size(), std::ranges::find_if(*column, is_tied_with_best) - column->begin() + 1);
        }
    }
}

std::array<std::vector<WeightedRow>, 2> partition_rows(const BruteForceSplitter& oracle, const Split& split,
                                                       const std::vector<WeightedRow>& rows) {
    std::array<std::vector<WeightedRow>, 2> children;
    std::array<long double, 2> child_weights{};
    std::vector<WeightedRow> unassigned_rows;
    for (const WeightedRow& weighted_row : rows) {
        std::int32_t branch = split.test.branch(oracle.get_value(split.test.column, weighted_row.row));
        for (const Surrogate& surrogate : split.surrogates) {
            branch = branch != undecided
                         ? branch
                         : surrogate.test.branch(oracle.get_value(surrogate.test.column, weighted_row.row));
        }
        branch = branch != undecided ? branch : split.fallback;
        (branch == undecided ? unassigned_rows : children[branch]).push_back(weighted_row);
        child_weights[std::max(branch, 0)] += branch == undecided ? 0 : weighted_row.weight;
    }
    for (const auto& [row, weight] : unassigned_rows) {
        children[0].push_back({row, weight * child_weights[0] / (child_weights[0] + child_weights[1])});
        children[1].push_back({row, weight * child_weights[1] / (child_weights[0] + child_weights[1])});
    }
    return children;
}

class ExactSplitSearch : public ::testing::TestWithParam<Scenario> {};

TEST_P(ExactSplitSearch, EveryNodeMatchesBruteForce) {
    const Scenario& scenario = GetParam();
    const Table table = generate_table(scenario.spec);
    const bool is_weighted = scenario.spec.weight_mode != WeightMode::none;
    Options options{.criterion = scenario.criterion, .missing = scenario.missing, .prune = Prune::none};
    options.min_samples_leaf = scenario.min_leaf_weight;
    options.weight_kind = WeightKind::counts;
    std::vector<double> class_weights;
    for (int label = 0; scenario.has_class_weights && label < scenario.spec.class_count; ++label) {
        options.class_weight["v" + std::to_string(label)] = class_weights.emplace_back(0.3 + label);
    }
    // The target rises with x3, and with x0 and -x5 only in some rows, so the constraints exclude many of the best
    // cuts.
    const std::vector<int> directions =
        scenario.is_monotonic ? std::vector{1, 1, 0, -1, 0, -1, 0, 1} : std::vector<int>(8);
    for (std::size_t column = 0; scenario.is_monotonic && column < directions.size(); ++column) {
        options.monotonic_cst[table.columns()[column].field().name] = directions[column];
    }
    if (scenario.min_leaf_events > 0) {
        options.min_events_leaf = scenario.min_leaf_events;
    }
    options.pos_label = scenario.spec.class_count > 0 ? "v1" : "";
    const Model model = train(table, "y", options, {.weight = is_weighted ? "w" : ""});
    const Tree& tree = std::get<Tree>(model.members[0]);
    ASSERT_GT(tree.nodes.size(), 100);
    EXPECT_EQ(find_constraint_violation(tree, model.schema, options), std::nullopt);
    BruteForceSplitter oracle{table,
                              model.schema,
                              scenario.criterion,
                              class_weights,
                              scenario.min_leaf_weight,
                              scenario.missing == Missing::branch,
                              scenario.min_leaf_events,
                              directions};
    const bool is_exact =
        scenario.spec.weight_mode != WeightMode::fractional && scenario.missing != Missing::fractional;

    std::vector<std::vector<WeightedRow>> rows_by_node(tree.nodes.size());
    std::vector<std::pair<double, double>> bounds_by_node(tree.nodes.size(), {-infinity, infinity});
    for (std::size_t row = 0; row < table.rows(); ++row) {
        rows_by_node[0].push_back({row, is_weighted ? table.columns().back()[row] : 1});
    }
    for (std::size_t node_index = 0; node_index < tree.nodes.size() && !HasFailure(); ++node_index) {
        SCOPED_TRACE(node_index);
        const Node& node = tree.nodes[node_index];
        const std::vector<WeightedRow> rows = std::move(rows_by_node[node_index]);
        const double center = oracle.get_target(rows[0].row);
        oracle.node = {center, bounds_by_node[node_index].first, bounds_by_node[node_index].second};
        const BruteForceSplitter::Sums sums = oracle.compute_sums(rows, center);
        EXPECT_NEAR(node.output.weight, oracle.compute_weight(sums), 1e-6);
        if (!model.schema.classifies()) {
            const double mean = center + sums[1] / sums[0];
            const double prediction = std::clamp(mean, oracle.node.low, oracle.node.high);
            const double deviance = oracle.compute_impurity(sums) + sums[0] * std::pow(mean - prediction, 2);
            EXPECT_NEAR(node.output.mean, prediction, 1e-8 * std::sqrt(deviance / sums[0]) + 4e-16 * std::abs(mean));
            EXPECT_NEAR(node.output.deviance, deviance, (prediction == mean ? 1e-8 : 1e-6) * deviance);
        }
        check_split(oracle, node.is_leaf() ? nullptr : &tree.split_of(node), rows, is_exact);
        if (!node.is_leaf()) {
            if (scenario.missing == Missing::surrogate) {
                check_surrogates(oracle, tree.split_of(node), rows);
            }
            std::ranges::move(partition_rows(oracle, tree.split_of(node), rows), &rows_by_node[node.first_child]);
            const auto child_bounds = std::span(bounds_by_node).subspan(node.first_child, 2);
            std::ranges::fill(child_bounds, bounds_by_node[node_index]);
            if (const int direction = get_split_direction(oracle, tree.split_of(node)); direction != 0) {
                child_bounds[direction > 0 ? 0 : 1].second = child_bounds[direction > 0 ? 1 : 0].first = std::midpoint(
                    oracle.compute_value(oracle.compute_sums(rows_by_node[node.first_child], center)),
                    oracle.compute_value(oracle.compute_sums(rows_by_node[node.first_child + 1], center)));
            }
        }
    }
}

using enum Criterion;
using enum WeightMode;

const std::array scenarios{
    Scenario{"two_classes", {.row_count = 40000}},
    Scenario{"two_classes_entropy", {.row_count = 6000, .missing_rate = 0.1, .weight_mode = integer}, entropy},
    Scenario{
        "class_weights", {.row_count = 6000, .class_count = 3, .missing_rate = 0.2}, gini, Missing::branch, 0, true},
    Scenario{"two_weighted_classes",
             {.row_count = 3000, .missing_rate = 0.2, .weight_mode = fractional},
             gini,
             Missing::branch,
             4,
             true},
    Scenario{"many_classes", {.row_count = 5000, .class_count = 25, .missing_rate = 0.1, .weight_mode = fractional}},
    Scenario{"many_classes_entropy",
             {.row_count = 5000, .class_count = 7, .missing_rate = 0.1},
             entropy,
             Missing::branch,
             9},
    Scenario{"regression", {.row_count = 6000, .class_count = 0, .missing_rate = 0.1}, squared_error},
    Scenario{"regression_with_outliers",
             {.row_count = 6000, .class_count = 0, .weight_mode = integer, .has_outliers = true},
             squared_error},
    Scenario{"weighted_regression",
             {.row_count = 5000, .class_count = 0, .weight_mode = fractional},
             squared_error,
             Missing::branch,
             20},
    Scenario{"surrogates",
             {.row_count = 5000, .class_count = 3, .missing_rate = 0.2, .weight_mode = integer},
             gini,
             Missing::surrogate,
             3},
    Scenario{"fractional_classification",
             {.row_count = 4000, .class_count = 2, .missing_rate = 0.2},
             entropy,
             Missing::fractional,
             4},
    Scenario{"fractional_regression",
             {.row_count = 4000, .class_count = 0, .missing_rate = 0.2},
             squared_error,
             Missing::fractional,
             8},
    Scenario{"tiny_regression_nodes_with_surrogates",
             {.row_count = 1500, .class_count = 0, .missing_rate = 0.3},
             squared_error,
             Missing::surrogate},
    Scenario{.name = "monotonic",
             .spec = {.row_count = 20000, .missing_rate = 0.1},
             .min_leaf_weight = 15,
             .is_monotonic = true},
    Scenario{.name = "monotonic_entropy_with_class_weights_and_events",
             .spec = {.row_count = 5000, .missing_rate = 0.1, .weight_mode = integer},
             .criterion = entropy,
             .has_class_weights = true,
             .is_monotonic = true,
             .min_leaf_events = 6},
    Scenario{.name = "monotonic_regression",
             .spec = {.row_count = 5000, .class_count = 0, .missing_rate = 0.1, .weight_mode = fractional},
             .criterion = squared_error,
             .is_monotonic = true},
    Scenario{.name = "events_among_many_classes",
             .spec = {.row_count = 3000, .class_count = 20, .missing_rate = 0.1},
             .min_leaf_events = 2},
    Scenario{.name = "events_with_surrogates",
             .spec = {.row_count = 3000, .missing_rate = 0.1},
             .missing = Missing::surrogate,
             .min_leaf_events = 8},
};

INSTANTIATE_TEST_SUITE_P(CartSplitter, ExactSplitSearch, ::testing::ValuesIn(scenarios),
                         [](const auto& param_info) { return param_info.param.name; });

}  // namespace
}  // namespace clearwood::testing
