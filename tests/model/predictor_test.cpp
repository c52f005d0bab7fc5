#include "model/routing.hpp"

#include <clearwood/clearwood.hpp>

#include <gmock/gmock.h>

#include <random>

namespace clearwood {
namespace {

using testing::ElementsAre;

/// Returns a tree that predicts 1 if `x <= 0.5`, else 3 if `code` is "7", else 4. `z` is a surrogate for `x`.
Model make_small_model() {
    Tree tree{.nodes = std::vector<Node>(5)};
    for (std::size_t index = 0; index < tree.nodes.size(); ++index) {
        tree.nodes[index].output = {.weight = 1, .mean = static_cast<double>(index)};
    }
    tree.nodes[0].split = 0;
    tree.nodes[0].first_child = 1;
    tree.nodes[2].split = 1;
    tree.nodes[2].first_child = 3;
    tree.splits = {{.test = {.column = 0, .cuts = {0.5}},
                    .surrogates = {{{.column = 2, .cuts = {0.5}}, 0.75, 0.5}},
                    .fallback = 0,
                    .gain = 4},
                   {.test = {.column = 1, .levels = {0, 1}}, .fallback = 1, .gain = 2}};
    const Field code_field{.name = "code", .kind = Kind::categorical, .levels = {"7", "8"}};
    return {.schema = {{{.name = "x"}, code_field, {.name = "z"}}, {.name = "y"}}, .members = {tree}};
}

TEST(Predictor, StridedParallelAndSingleRowPredictionsMatchRouting) {
    constexpr std::size_t row_count = 10'001;
    std::mt19937 rng(1);
    std::vector<float> matrix(2 * row_count);
    std::ranges::generate(matrix, [&] { return rng() % 5 == 0 ? NAN : static_cast<float>(rng() % 5) / 4; });
    std::vector<std::int32_t> codes(row_count);
    std::ranges::generate(codes, [&] { return static_cast<std::int32_t>(rng() % 3) - 1; });

    const Predictor predictor(make_small_model());
    const Table table({Column({.name = "z"}, StridedView<float>{&matrix[1], 2}, row_count),
                       Column::coded(predictor.model().schema.inputs[1], codes),
                       Column({.name = "x"}, StridedView<float>{matrix.data(), 2}, row_count)});
    const Predictions predictions = predictor.predict(table);
    EXPECT_EQ(predictions.numbers, predictor.predict(table, 1).numbers);

    const Tree& tree = std::get<Tree>(predictor.model().members.front());
    for (std::size_t row = 0; row < row_count; ++row) {
        const std::vector<double> values{matrix[2 * row], table.column("code")[row], matrix[2 * row + 1]};
        std::int32_t node_index = 0;
        while (!tree.nodes[node_index].is_leaf()) {
            const Node& node = tree.nodes[node_index];
            node_index = node.first_child + find_branch(tree.split_of(node), predictor.model().schema,
                                                        [&](std::int32_t column) { return values[column]; });
        }
        double prediction = 0;
        predictor.predict_row(values, {.numbers = {&prediction, 1}});
        ASSERT_EQ(predictions.leaves[row], node_index);
        ASSERT_EQ(predictions.numbers[row], node_index);
        ASSERT_EQ(prediction, node_index);
    }
}

TEST(Predictor, SplitsOnManyLevelsMatchRouting) {
    constexpr std::int32_t level_count = 200;
    std::mt19937 rng(1);
    Model model = make_small_model();
    Tree& tree = std::get<Tree>(model.members.front());
    model.schema.inputs[1].levels.resize(level_count);
    for (Split& split : tree.splits) {
        split.test = {.column = 1};
        for (std::int32_t level = 0; level < level_count; level += 1 + static_cast<std::int32_t>(rng() % 2)) {
            split.test.levels.push_back(level);
            split.test.branches.push_back(static_cast<std::int32_t>(rng() % 2));
        }
    }
    const Predictor predictor(model);
    for (std::int32_t code = -1; code < level_count + 2; ++code) {
        const std::vector<double> values{0, code < 0 ? blank : code, static_cast<double>(rng() % 2)};
        const auto find_node_branch = [&](std::size_t split) {
            return find_branch(tree.splits[split], model.schema, [&](std::int32_t column) { return values[column]; });
        };
        double prediction = 0;
        predictor.predict_row(values, {.numbers = {&prediction, 1}});
        ASSERT_EQ(prediction, find_node_branch(0) == 0 ? 1 : 3 + find_node_branch(1));
    }
}

TEST(Predictor, MatricesGiveTheSamePredictionsAsSeparateColumns) {
    constexpr std::size_t row_count = 700;
    std::mt19937 rng(1);
    std::vector<float> floats(3 * row_count);
    std::ranges::generate(floats, [&] { return rng() % 9 == 0 ? NAN : static_cast<float>(rng() % 100) / 7; });
    const std::vector<double> doubles(floats.begin(), floats.end());
    const auto make_table = [&](const auto& first_matrix, const auto& second_matrix) {
        return Table({Column({.name = "a"}, StridedView{first_matrix.data(), 3}, row_count),
                      Column({.name = "b"}, StridedView{&second_matrix[1], 3}, row_count),
                      Column({.name = "y"}, StridedView{&second_matrix[2], 3}, row_count)});
    };
    const Table mixed_table = make_table(floats, doubles);
    for (const Options& options :
         {Options{.prune = Prune::none}, Options{.missing = Missing::fractional, .prune = Prune::none},
          Options{.learner = Learner::m5, .prune = Prune::none}}) {
        const Model model = train(mixed_table, "y", options);
        const std::vector<double> expected = predict(model, mixed_table).numbers;
        EXPECT_EQ(predict(model, make_table(floats, floats)).numbers, expected);
        EXPECT_EQ(predict(model, make_table(doubles, doubles)).numbers, expected);
    }
}

TEST(Predictor, MatchesNumericValuesToCategoricalLevels) {
    const Table table({Column::numeric("x", {1, 1, 1}), Column::numeric("code", {7, 8, 9}),
                       Column::categorical("z", std::vector<std::string>(3))});
    const Predictions predictions = predict(make_small_model(), table);
    EXPECT_THAT(predictions.numbers, ElementsAre(3, 4, 4));
    EXPECT_THAT(predictions.unseen, ElementsAre(testing::FieldsAre("code", 1, "9")));
}

TEST(Predictor, ThrowsOnColumnKindOrBufferSizeMismatch) {
    const Predictor predictor(make_small_model());
    const Table date_table({Column::date("x", {1}), Column::numeric("code", {7}), Column::numeric("z", {1})});
    EXPECT_THROW((void)predictor.predict(date_table), Error);
    std::vector<double> numbers(2);
    EXPECT_THROW(predictor.predict_row(std::vector<double>(3), {.numbers = numbers}), Error);
    EXPECT_THROW(predictor.predict_row(numbers, {}), Error);
}

TEST(Importance, WeightsSurrogatesByAdjustedAgreement) {
    EXPECT_THAT(importance(make_small_model()), ElementsAre(0.5, 0.25, 0.25));
}

TEST(ModelFile, RoundTripsOptionsExceptThreadCount) {
    Model model = make_small_model();
    model.options = {.max_depth = 3, .ccp_alpha = 0.1 + 0.2, .class_weight = {{"a", 2}}, .random_state = INT64_MAX};
    model.options.costs[{"a", "b"}] = 1.5;
    EXPECT_EQ(from_json(to_json(model)), model);
    const std::string expected_json = to_json(model);
    model.options.n_jobs = 1;
    EXPECT_EQ(to_json(model), expected_json);
}

}  // namespace
}  // namespace clearwood
