#include "binning/bin_mapper.hpp"
#include "binning/bin_table.hpp"
#include "core/parallel.hpp"
#include "generated.hpp"
#include "grow/tree_grower.hpp"
#include "learn/c45.hpp"
#include "learn/c50_splitter.hpp"
#include "learn/cart.hpp"
#include "learn/prepare.hpp"
#include "local/local_backend.hpp"
#include "model/compact_tree.hpp"
#include "split/subset.hpp"

#include <clearwood/model_file.hpp>
#include <clearwood/train.hpp>

#include <gtest/gtest.h>
#include <hwy/targets.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <ranges>

namespace clearwood::testing {
namespace {

/// Selects the binary split of maximum gain.
class TestSplitter final : public Splitter {
public:
    using Splitter::Splitter;

    [[nodiscard]] std::optional<SplitCandidate> find_best_split(
        const SearchContext& context, const ColumnStatistics& column_statistics) const override {
        const auto find_split =
            context.get_field(column_statistics.column).kind == Kind::categorical ? find_best_subset : find_best_cut;
        auto candidate = find_split(context.criterion, column_statistics, get_constraints(context, column_statistics));
        if (candidate && needs_distinct_counts) {  // The penalty makes the tree depend on the distinct count.
            candidate->score -= std::log2(column_statistics.group_count + column_statistics.inner_cut_count) * 3;
        }
        return candidate;
    }
};

Tree grow_compact_tree(const Dataset& dataset, const Splitter& splitter, const PerformanceParams& performance_params,
                       std::span<const BinMapper> bin_mappers = {}) {
    const Monitor monitor;
    ProgressTracker progress(monitor, 1);
    LocalBackend backend(dataset, monitor, performance_params);
    if (!bin_mappers.empty()) {
        backend.build_binned_matrix(bin_mappers, {});
    }
    return compact_tree(
        grow_tree(make_root_task(backend, make_root_row_set(dataset.samples)), backend, splitter, progress).tree);
}

Table select_rows(const Table& table, const std::vector<std::size_t>& rows, bool keep_weights) {
    std::vector<Column> columns;
    for (const Column& column : table.columns()) {
        const Field& field = column.field();
        std::vector<double> values(rows.size());
        std::ranges::transform(rows, values.begin(), [&](std::size_t row) { return column[row]; });
        if (field.has_levels()) {
            columns.push_back(make_coded_column(field.name, field.kind, static_cast<int>(field.levels.size()), values));
        } else if (field.name != "w" || keep_weights) {
            columns.push_back(Column::numeric(field.name, values));
        }
    }
    return Table(columns);
}

TEST(Invariance, HistogramSearchMatchesSortedSearch) {
    unsigned seed = 0;
    for (const Impurity impurity : {Impurity::gini, Impurity::entropy, Impurity::variance, Impurity::deviation}) {
        for (const Missing missing : {Missing::branch, Missing::surrogate, Missing::fractional}) {
            SCOPED_TRACE(++seed);
            const bool is_classification = impurity == Impurity::gini || impurity == Impurity::entropy;
            const Table table =
                generate_table({.row_count = 2500,
                                .class_count = is_classification ? 2 + static_cast<int>(seed % 2) * 4 : 0,
                                .missing_rate = 0.1,
                                .weight_mode = WeightMode::fractional,
                                .level_count = seed % 4 == 0 ? 400 : 15,
                                .has_outliers = seed % 2 == 0,
                                .seed = seed});
            Notes notes;
            const Dataset dataset = prepare_dataset(table, "y", {}, {.weight = "w"}, notes);
            const TestSplitter splitter({.impurity = impurity,
                                         .missing_policy = missing,
                                         .max_surrogates = missing == Missing::surrogate ? 3 : 0,
                                         .min_leaf_weight = 3,
                                         .needs_all_candidates = missing == Missing::fractional,
                                         .needs_distinct_counts = missing == Missing::fractional});
            const auto grow_with_params = [&](PerformanceParams performance_params) {
                return grow_compact_tree(dataset, splitter, performance_params);
            };
            const Tree expected = grow_with_params({.max_small_node_rows = 2500});
            EXPECT_GT(expected.nodes.size(), 100);
            EXPECT_TRUE(expected == grow_with_params({.max_small_node_rows = 8}));
            EXPECT_TRUE(expected == grow_with_params({.max_small_node_rows = 50, .sorts_large_nodes = true}));
            EXPECT_TRUE(expected == grow_with_params({.max_small_node_rows = 100, .min_sub_binning_rows = 200}));
            EXPECT_TRUE(expected == grow_with_params({.max_small_node_rows = 16, .max_task_rows = 2500}));
            EXPECT_TRUE(expected == grow_with_params({.max_small_node_rows = 300, .max_histogram_bytes = 20000}));
        }
    }
}

TEST(Invariance, SmallChildTestDoesNotDependOnTheSearch) {
    unsigned seed = 0;
    for (const auto& [impurity, class_count] :
         {std::pair(Impurity::gini, 2), {Impurity::entropy, 2}, {Impurity::gini, 5}, {Impurity::variance, 0}}) {
        for (const Missing missing : {Missing::branch, Missing::surrogate, Missing::fractional}) {
            SCOPED_TRACE(++seed);
            const Table table =
                generate_table({.row_count = 4000,
                                .class_count = class_count,
                                .missing_rate = 0.1,
                                .weight_mode = seed % 2 == 0 ? WeightMode::fractional : WeightMode::integer,
                                .has_outliers = seed % 2 == 0,
                                .seed = seed});
            Notes notes;
            const Dataset dataset = prepare_dataset(table, "y", {}, {.weight = "w"}, notes);
            CartSplitter splitter({.impurity = impurity, .missing_policy = missing, .min_leaf_weight = 1},
                                  dataset.schema, {});
            const Tree untested = grow_compact_tree(dataset, splitter, {.max_small_node_rows = 4000});
            splitter.small_child_weight = 150;
            splitter.small_child_bits.assign(dataset.inputs.size(), 8);
            const Tree expected = grow_compact_tree(dataset, splitter, {.max_small_node_rows = 4000});
            EXPECT_LT(2 * expected.nodes.size(), untested.nodes.size());
            EXPECT_TRUE(std::ranges::any_of(expected.nodes, [](const Node& node) { return node.output.weight < 150; }));
            EXPECT_TRUE(expected == grow_compact_tree(dataset, splitter, {.max_small_node_rows = 8}));
            EXPECT_TRUE(expected ==
                        grow_compact_tree(dataset, splitter, {.max_small_node_rows = 50, .min_sub_binning_rows = 200}));
        }
    }
}

TEST(Invariance, GainBoundsExcludeNoBestCut) {
    unsigned seed = 0;
    for (const auto& [impurity, class_count] :
         {std::pair(Impurity::gini, 2), {Impurity::gini, 7}, {Impurity::variance, 0}, {Impurity::deviation, 0}}) {
        for (const WeightMode weight_mode : {WeightMode::none, WeightMode::integer, WeightMode::fractional}) {
            SCOPED_TRACE(++seed);
            const Table table = generate_table({.row_count = 6000,
                                                .class_count = class_count,
                                                .missing_rate = seed % 2 * 0.2,
                                                .weight_mode = weight_mode,
                                                .has_outliers = seed % 4 == 0,
                                                .seed = seed});
            Notes notes;
            const Dataset dataset = prepare_dataset(table, "y", {}, {.weight = table.find("w") ? "w" : ""}, notes);
            for (const double min_leaf_weight : {0, 7}) {
                TestSplitter splitter({.impurity = impurity, .min_leaf_weight = min_leaf_weight});
                const Tree sorted_tree = grow_compact_tree(dataset, splitter, {.max_small_node_rows = 6000});
                EXPECT_TRUE(sorted_tree == grow_compact_tree(dataset, splitter, {.min_sub_binning_rows = 2000}));
                splitter.needs_all_candidates = true;  // A sorted search of every column uses no bound.
                EXPECT_TRUE(sorted_tree == grow_compact_tree(dataset, splitter, {.max_small_node_rows = 6000}));
            }
        }
    }
}

TEST(Invariance, ConstrainedHistogramSearchMatchesSortedSearch) {
    for (unsigned seed = 0; seed < 6; ++seed) {
        SCOPED_TRACE(seed);
        const Impurity impurity = std::array{Impurity::gini, Impurity::entropy, Impurity::variance}.at(seed % 3);
        const bool is_classification = impurity != Impurity::variance;
        const Table table = generate_table({.row_count = 4000,
                                            .class_count = is_classification ? 2 : 0,
                                            .missing_rate = 0.1,
                                            .weight_mode = seed < 3 ? WeightMode::fractional : WeightMode::integer,
                                            .level_count = 15,
                                            .has_outliers = seed >= 3,
                                            .seed = seed});
        Notes notes;
        const Dataset dataset = prepare_dataset(table, "y", {}, {.weight = "w"}, notes);
        GrowthParams params{.impurity = impurity, .monotonic_directions = {1, 1, 0, -1, 0, -1, 0, 1}};
        if (is_classification) {
            params.event_class = 1;
            params.min_leaf_events = seed < 3 ? 0 : 10;
            params.class_weights = params.probability_weights = {1, 1.0 + seed};
        }
        const TestSplitter splitter(params);
        const Tree expected = grow_compact_tree(dataset, splitter, {.max_small_node_rows = 4000});
        EXPECT_GT(expected.nodes.size(), 50);
        EXPECT_TRUE(expected == grow_compact_tree(dataset, splitter, {.max_small_node_rows = 8}));
        EXPECT_TRUE(expected ==
                    grow_compact_tree(dataset, splitter, {.max_small_node_rows = 100, .min_sub_binning_rows = 200}));
        hwy::DisableTargets(HWY_AVX3_DL | HWY_AVX3 | HWY_AVX2);
        EXPECT_TRUE(expected == grow_compact_tree(dataset, splitter, {}));
        hwy::DisableTargets(0);
    }
}

TEST(Invariance, CutPrefilterMatchesHistogramSearch) {
    const Table table = generate_table(
        {.row_count = 1500, .class_count = 40, .missing_rate = 0.1, .weight_mode = WeightMode::fractional});
    Notes notes;
    const Dataset dataset = prepare_dataset(table, "y", {}, {.weight = "w"}, notes);
    std::vector<double> class_weights(40);
    std::iota(class_weights.begin(), class_weights.end(), 0);
    for (const Impurity impurity : {Impurity::gini, Impurity::entropy}) {
        for (const Missing missing : {Missing::branch, Missing::fractional}) {
            const TestSplitter splitter(
                {.impurity = impurity,
                 .class_weights = missing == Missing::branch ? class_weights : std::vector<double>(),
                 .missing_policy = missing,
                 .min_leaf_weight = 3,
                 .needs_all_candidates = missing == Missing::fractional,
                 .needs_distinct_counts = missing == Missing::fractional});
            const Tree expected = grow_compact_tree(dataset, splitter, {.max_small_node_rows = 1500});
            // With `max_histogram_bytes = 800`, no node with many classes is presorted.
            for (const bool sorts_large_nodes : {false, true}) {
                EXPECT_TRUE(expected == grow_compact_tree(dataset, splitter,
                                                          {.max_small_node_rows = 8,
                                                           .max_histogram_bytes = 800,
                                                           .sorts_large_nodes = sorts_large_nodes}));
            }
        }
    }
}

TEST(Invariance, RankDictionarySearchMatchesSortedSearch) {
    const Table table = generate_table({.row_count = 16000, .missing_rate = 0.1, .level_count = 400});
    std::vector<Column> columns = table.columns();
    const std::array special_values{0.0, -0.0, blank, -blank, infinity, -infinity, 1e-320, 1.0};
    std::vector<double> values(table.rows());
    for (std::size_t row = 0; row < values.size(); ++row) {
        values[row] = special_values.at(row % 7 + static_cast<std::size_t>(columns.back()[row]));
    }
    columns.push_back(Column::numeric("odd", values));
    Notes notes;
    const Dataset dataset = prepare_dataset(Table(columns), "y", {}, {}, notes);
    const Monitor monitor;
    const BinnedMatrix binned_matrix(dataset, ProgressTracker(monitor, 1));
    EXPECT_EQ(binned_matrix.get_dictionary(0), nullptr);
    EXPECT_NE(binned_matrix.get_dictionary(3), nullptr);
    EXPECT_NE(binned_matrix.get_dictionary(6), nullptr);
    EXPECT_EQ(binned_matrix.get_bin_ranges().back().min_values, (std::vector{-infinity, 0.0, 1e-320, 1.0, infinity}));
    for (const bool needs_distinct_counts : {false, true}) {
        const TestSplitter splitter({.min_leaf_weight = 10,
                                     .needs_all_candidates = needs_distinct_counts,
                                     .needs_distinct_counts = needs_distinct_counts});
        EXPECT_TRUE(grow_compact_tree(dataset, splitter, {.max_small_node_rows = 16000}) ==
                    grow_compact_tree(dataset, splitter, {.max_small_node_rows = 100}));
    }
}

TEST(Invariance, SubBinPruningMatchesSortedSearch) {
    for (const int class_count : {0, 2}) {
        // The target comes from a different seed, so it is independent of the inputs and many cuts have similar gains.
        std::vector<Column> columns = generate_table({.row_count = 40000, .missing_rate = 0.1}).columns();
        columns.back() = generate_table({.row_count = 40000, .class_count = class_count, .seed = 2}).columns().back();
        Notes notes;
        const Dataset dataset = prepare_dataset(Table(columns), "y", {}, {}, notes);
        const TestSplitter splitter(
            {.impurity = class_count > 0 ? Impurity::gini : Impurity::variance, .max_depth = 8});
        EXPECT_TRUE(grow_compact_tree(dataset, splitter, {.max_small_node_rows = 40000}) ==
                    grow_compact_tree(dataset, splitter, {}));
    }
}

TEST(Invariance, GainRatioTreesOnSubBinsMatchSortedSearch) {
    constexpr std::size_t row_count = 40000;
    std::mt19937 rng(1);
    std::vector<std::vector<double>> values(4);
    for (std::size_t row = 0; row < row_count; ++row) {
        values[0].push_back(static_cast<double>(rng()));
        values[1].push_back(row % 9 == 0 ? blank : static_cast<double>(rng() % row_count));  // A third are repeats.
        values[2].push_back(static_cast<double>(rng()));
        values[3].push_back((rng() % 100 < 45) == (values[1].back() < 9000) &&
                            (row % 7 != 0 || values[0].back() < 1e9));
    }
    const Table table({Column::numeric("weak", values[0]), Column::numeric("repeated", values[1]),
                       Column::numeric("noise", values[2]), Column::numeric("y", values[3])});
    Notes notes;
    const Options options{.task = Task::classification};
    const Dataset dataset = prepare_dataset(table, "y", options, {}, notes);
    const GrowthParams params =
        make_gain_ratio_growth_params(dataset, compute_statistics(dataset.samples, {}, {.class_count = 2}), options);
    const auto expect_equal_trees = [&](const Splitter& splitter) {
        const Tree tree = grow_compact_tree(dataset, splitter, {.max_small_node_rows = row_count});
        EXPECT_GT(tree.splits.size(), 2);
        EXPECT_TRUE(tree == grow_compact_tree(dataset, splitter, {.max_small_node_rows = 100}));
        EXPECT_TRUE(tree ==
                    grow_compact_tree(dataset, splitter, {.max_small_node_rows = 100, .min_sub_binning_rows = 1}));
    };
    expect_equal_trees(C45Splitter(params, dataset.schema, options));
    expect_equal_trees(C50Splitter(params, dataset.schema, options));
}

TEST(Invariance, BinTablesGiveTheTreesOfBinMappers) {
    constexpr std::size_t row_count = 70000;
    constexpr std::array extremes{blank, -blank, infinity, -infinity, 0.0, -0.0, 1e300, -1e-300};
    std::mt19937 rng(1);
    std::normal_distribution normal;
    std::vector<std::vector<double>> values(4);
    for (std::size_t row = 0; row < row_count; ++row) {
        values[0].push_back(row % 50 == 0 ? extremes[row / 50 % extremes.size()] : normal(rng));
        values[1].push_back(1.7e9 + static_cast<double>(rng() % 10'000'000));
        values[2].push_back(std::exp(normal(rng)));
        values[3].push_back((values[0].back() + normal(rng) > 0) == (values[2].back() < 9));
    }
    Notes notes;
    const Options options{.task = Task::classification, .max_depth = 7};
    const Dataset dataset =
        prepare_dataset(Table({Column::numeric("extreme", values[0]), Column::numeric("offset", values[1]),
                               Column::numeric("skewed", values[2]), Column::numeric("y", values[3])}),
                        "y", options, {}, notes);
    std::vector<BinMapper> bin_mappers;
    for (const Column& column : dataset.inputs) {
        bin_mappers.emplace_back(column, sample_rows_evenly(row_count, 1000));
        const std::optional<BinTable> table = BinTable::fit(column);
        if (!table) {
            FAIL() << column.field().name;
        }
        const BinRanges ranges = table->compute_bin_ranges();
        std::vector<std::uint8_t> bins(row_count);
        table->compute_bin_indices(column, 0, bins);
        for (const auto [row, bin] : std::views::enumerate(bins)) {
            ASSERT_TRUE(bin == ranges.size()
                            ? std::isnan(column[row])
                            : ranges.min_values[bin] <= column[row] && column[row] <= ranges.max_values[bin]);
        }
    }
    const auto expect_equal_trees = [&](const Splitter& splitter) {
        EXPECT_TRUE(grow_compact_tree(dataset, splitter, {}) == grow_compact_tree(dataset, splitter, {}, bin_mappers));
    };
    expect_equal_trees(TestSplitter({.max_depth = 7}));
    expect_equal_trees(C50Splitter(
        make_gain_ratio_growth_params(dataset, compute_statistics(dataset.samples, {}, {.class_count = 2}), options),
        dataset.schema, options));
}

TEST(Invariance, ModelFileIsIndependentOfThreadCountAndSimdTarget) {
    for (const int class_count : {0, 2, 5}) {
        const Table table = generate_table({.row_count = 70000,
                                            .class_count = class_count,
                                            .missing_rate = 0.1,
                                            .weight_mode = WeightMode::fractional});
        const auto train_to_json = [&](int thread_count) {
            Options options{.criterion = class_count > 0 ? Criterion::entropy : Criterion::squared_error, .cv = 2};
            options.min_samples_leaf = 30;
            options.n_jobs = thread_count;
            return to_json(train(table, "y", options, {.weight = "w"}));
        };
        const std::string expected = train_to_json(1);
        EXPECT_TRUE(train_to_json(4) == expected);
        hwy::DisableTargets(HWY_AVX3_DL | HWY_AVX3 | HWY_AVX2);
        EXPECT_TRUE(train_to_json(2) == expected);
        hwy::DisableTargets(0);
    }
}

TEST(Invariance, DefaultModelsAreEqualOnOneAndSixteenThreads) {
    const tbb::global_control allow_oversubscription(tbb::global_control::max_allowed_parallelism, 16);
    for (const Learner learner : {Learner::cart, Learner::c50, Learner::chaid, Learner::m5}) {
        const Table table =
            generate_table({.row_count = 12000, .class_count = learner == Learner::m5 ? 0 : 3, .missing_rate = 0.05});
        const Model model = tbb::task_arena(16).execute([&] { return train(table, "y", {.learner = learner}); });
        EXPECT_TRUE(to_json(model) == to_json(train(table, "y", {.learner = learner, .n_jobs = 1})));
    }
}

TEST(Invariance, ThreadLimitAppliesInsideALargerArena) {
    const tbb::global_control allow_oversubscription(tbb::global_control::max_allowed_parallelism, 16);
    std::vector<std::size_t> thread_counts(1000);
    tbb::task_arena(16).execute([&] {
        const ThreadLimit thread_limit(2);
        parallel_for(thread_counts.size(), [&](std::size_t index) { thread_counts[index] = get_thread_count(); });
    });
    EXPECT_LE(std::ranges::max(thread_counts), 2);
}

TEST(Invariance, ModelIsIndependentOfRowOrder) {
    for (const int class_count : {0, 3}) {
        const Table table =
            generate_table({.class_count = class_count, .missing_rate = 0.1, .weight_mode = WeightMode::fractional});
        std::vector<std::size_t> rows(table.rows());
        std::iota(rows.rbegin(), rows.rend(), 0);
        const auto train_unpruned = [](const Table& input_table) {
            return train(input_table, "y", {.prune = Prune::none}, {.weight = "w"});
        };
        EXPECT_TRUE(train_unpruned(table) == train_unpruned(select_rows(table, rows, true)));
    }
}

TEST(Invariance, IntegerWeightsMatchRepeatedRowsAfterPruning) {
    const Table table = generate_table({.class_count = 3, .missing_rate = 0.1, .weight_mode = WeightMode::integer});
    std::vector<std::size_t> repeated_rows;
    Options weighted_options{.folds = std::vector<Fold>(4)};
    Options repeated_options = weighted_options;
    for (std::uint32_t row = 0; row < table.rows(); ++row) {
        const auto assign_fold = [&](Options& options, std::size_t row_index) {
            for (std::size_t fold = 0; fold < 4; ++fold) {
                (row % 4 == fold ? options.folds[fold].test : options.folds[fold].train).push_back(row_index);
            }
        };
        assign_fold(weighted_options, row);
        for (int repetition = 0; repetition < table.columns().back()[row]; ++repetition) {
            assign_fold(repeated_options, repeated_rows.size());
            repeated_rows.push_back(row);
        }
    }
    const Model model = train(table, "y", weighted_options, {.weight = "w"});
    EXPECT_GT(std::get<Tree>(model.members[0]).nodes.size(), 5);
    EXPECT_TRUE(model.members == train(select_rows(table, repeated_rows, false), "y", repeated_options).members);
}

}  // namespace
}  // namespace clearwood::testing
