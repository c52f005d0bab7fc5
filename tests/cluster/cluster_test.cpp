#include "cluster/train.hpp"

#include "cluster/worker.hpp"
#include "generated.hpp"

#include <clearwood/error.hpp>
#include <clearwood/model_file.hpp>

#include <gmock/gmock.h>

#include <numeric>

namespace clearwood::testing {
namespace {

/// Returns `rows` of `table`, in that order. As in a partition that is read separately, a categorical column has only
/// the levels that occur in `rows`.
Table select_rows(const Table& table, std::span<const std::size_t> rows) {
    std::vector<Column> columns;
    for (const Column& column : table.columns()) {
        const Field& field = column.field();
        std::vector<double> values;
        std::vector<std::string> strings;
        for (const std::size_t row : rows) {
            values.push_back(column[row]);
            strings.push_back(
                field.has_levels() && column[row] >= 0 ? field.levels[static_cast<std::size_t>(column[row])] : "");
        }
        columns.push_back(field.kind == Kind::categorical ? Column::categorical(field.name, strings)
                          : field.has_levels()
                              ? make_coded_column(field.name, field.kind, static_cast<int>(field.levels.size()), values)
                          : field.kind == Kind::date ? Column::date(field.name, values)
                                                     : Column::numeric(field.name, values));
    }
    return Table(columns);
}

/// Simulates three workers in this process. The memory limit is low so that small tables reach every code path.
class FakeTransport final : public cluster::Transport {
public:
    /// Partitions `table` at random row indices; a repeated index makes one partition empty. `failure_rate` is the
    /// probability that a shard is lost before a request, and that a shard processes a request twice.
    FakeTransport(const Table& table, unsigned seed, double failure_rate) : rng_(seed), should_fail_(failure_rate) {
        std::vector<std::size_t> rows(table.rows());
        std::iota(rows.begin(), rows.end(), 0);
        std::vector<std::size_t> partition_ends{table.rows(), std::min<std::size_t>(table.rows(), 1)};
        std::generate_n(std::back_inserter(partition_ends), 4, [&] { return rng_() % (table.rows() + 1); });
        partition_ends.push_back(partition_ends.back());
        std::ranges::sort(partition_ends);
        for (std::size_t begin = 0; const std::size_t end : partition_ends) {
            partitions_.push_back(select_rows(table, std::span(rows).subspan(begin, end - begin)));
            begin = end;
        }
    }

    std::size_t shuffle_count = 0;

    [[nodiscard]] ClusterResources get_resources() const override { return {worker_count, 1'200'000}; }

    Notes load_shards(const std::vector<Field>& /*model_fields*/) override {
        shards_.resize(partitions_.size());
        for (std::size_t shard_index = 0; shard_index < partitions_.size(); ++shard_index) {
            recreate_shard(shard_index);
        }
        return {};
    }

    std::vector<std::string> broadcast_request(std::string_view request) override {
        const auto responses = process_request(request);
        return {responses[2][0],
                cluster::merge_responses(std::vector<std::string_view>{responses[1][0], responses[0][0]})};
    }

    std::vector<std::string> shuffle_and_run(std::string_view request, std::span<const std::string> tasks) override {
        ++shuffle_count;
        const auto responses = process_request(request);
        std::vector<std::string> results;
        for (std::size_t task_index = 0; task_index < tasks.size(); ++task_index) {
            const std::vector<std::string_view> task_responses{responses[0][task_index], responses[1][task_index],
                                                               responses[2][task_index]};
            results.push_back(cluster::reduce_and_run_task(tasks[task_index], task_responses));
        }
        return results;
    }

private:
    static constexpr std::size_t worker_count = 3;

    void recreate_shard(std::size_t shard_index) {
        shards_[shard_index] = std::make_unique<cluster::Shard>(partitions_[shard_index], shard_index);
    }

    std::vector<std::vector<std::string>> process_request(std::string_view request) {
        if (should_fail_(rng_)) {
            recreate_shard(rng_() % shards_.size());
        }
        std::vector<std::vector<std::string>> responses;
        for (std::size_t worker = 0; worker < worker_count; ++worker) {
            cluster::RequestHandler handler(request);
            for (std::size_t shard_index = worker; shard_index < shards_.size(); shard_index += worker_count) {
                if (should_fail_(rng_)) {  // Simulates a retried task.
                    cluster::RequestHandler(request).process_shard(*shards_[shard_index]);
                }
                handler.process_shard(*shards_[shard_index]);
            }
            responses.push_back(handler.take_responses());
        }
        return responses;
    }

    std::mt19937 rng_;
    std::bernoulli_distribution should_fail_;
    std::vector<Table> partitions_;
    std::vector<std::unique_ptr<cluster::Shard>> shards_;
};

Table sort_by_column(const Table& table, const std::string& column_name) {
    std::vector<std::size_t> rows(table.rows());
    std::iota(rows.begin(), rows.end(), 0);
    std::ranges::sort(
        rows, {}, [&](std::size_t row) { return std::pair(std::fmin(table.column(column_name)[row], 1e300), row); });
    return select_rows(table, rows);
}

/// Checks that local and distributed training give the same model and notes. `seed` selects the partitions and the
/// failure rate. Returns the number of shuffles.
std::size_t expect_cluster_matches_local(const Table& table, const Options& options, const Extras& extras,
                                         unsigned seed) {
    SCOPED_TRACE(seed);
    Findings expected_findings;
    const Model expected_model = train(table, "y", options, extras, &expected_findings);
    FakeTransport transport(table, seed, seed % 3 == 0 ? 0.02 : 0);
    const TrainResult actual = cluster::train(transport, "y", options, extras).train_result;
    EXPECT_TRUE(to_json(actual.model) == to_json(expected_model));
    EXPECT_EQ(actual.findings.notes, expected_findings.notes);
    return transport.shuffle_count;
}

/// The same on a generated table, whose row order `spec.seed` selects.
std::size_t expect_cluster_matches_local(const DatasetSpec& spec, const Options& options) {
    const Table table = sort_by_column(generate_table(spec), std::array{"x4", "y", "group", "x0"}.at(spec.seed % 4));
    return expect_cluster_matches_local(table, options, {.weight = spec.weight_mode == WeightMode::none ? "" : "w"},
                                        spec.seed);
}

/// Returns `table` with the additional column `column`.
Table append_column(const Table& table, const Column& column) {
    std::vector<Column> columns = table.columns();
    columns.push_back(column);
    return Table(columns);
}

TEST(DistributedTraining, CartMatchesLocalTraining) {
    unsigned seed = 0;
    for (const Missing missing : {Missing::branch, Missing::surrogate, Missing::fractional}) {
        for (const int class_count : {0, 2, 5}) {
            ++seed;
            const DatasetSpec spec{.row_count = 2000,
                                   .class_count = class_count,
                                   .missing_rate = 0.1,
                                   .weight_mode = static_cast<WeightMode>(seed / 2 % 3),
                                   .level_count = seed % 4 == 2 ? 400 : 9,
                                   .has_outliers = seed > 6,
                                   .seed = seed};
            EXPECT_GT(expect_cluster_matches_local(spec, {.missing = missing, .min_samples_leaf = 0.002, .cv = 3}), 0);
            expect_cluster_matches_local(spec, {.missing = missing, .max_depth = 4, .prune = Prune::validation});
        }
    }
    expect_cluster_matches_local({.row_count = 1000, .class_count = 40}, {.cv = 2});  // The counts are packed.
    expect_cluster_matches_local({.class_count = 3, .weight_mode = WeightMode::fractional},
                                 {.criterion = Criterion::entropy,
                                  .max_leaf_nodes = 9,
                                  .prune_loss = PruneLoss::error,
                                  .cv = 2,
                                  .weight_kind = WeightKind::counts,
                                  .balanced = true,
                                  .costs = {{{"v0", "v1"}, 4}}});
}

TEST(DistributedTraining, ConstrainedTreesMatchLocalTraining) {
    const std::map<std::string, int> directions{{"x0", 1}, {"x3", -1}, {"x5", -1}, {"grade", 1}};
    DatasetSpec spec{.missing_rate = 0.1, .weight_mode = WeightMode::fractional, .level_count = 20};
    EXPECT_GT(expect_cluster_matches_local(
                  spec, {.monotonic_cst = directions, .min_events_leaf = 4, .prune = Prune::none, .balanced = true}),
              0);
    expect_cluster_matches_local(spec, {.min_impurity_decrease = 1e-4, .monotonic_cst = directions, .cv = 2});
    expect_cluster_matches_local(spec, {.learner = Learner::chaid, .pos_label = "v1", .min_events_leaf = 40});
    spec.class_count = 0;
    expect_cluster_matches_local(spec,
                                 {.min_impurity_decrease = 1e-5, .monotonic_cst = directions, .prune = Prune::none});
}

TEST(DistributedTraining, C45MatchesLocalTraining) {
    for (unsigned seed = 1; seed <= 12; ++seed) {
        const DatasetSpec spec{.class_count = seed % 2 == 0 ? 2 : 4,
                               .missing_rate = seed % 3 == 1 ? 0 : 0.15,
                               .weight_mode = static_cast<WeightMode>(seed / 3 % 3),
                               .level_count = seed % 5 == 0 ? 300 : 25,
                               .seed = seed};
        expect_cluster_matches_local(
            spec, {.learner = Learner::c45, .confidence = seed > 6 ? 0.01 : 0.25, .balanced = seed % 4 == 0});
    }
    expect_cluster_matches_local({.missing_rate = 0.1}, {.learner = Learner::c45, .prune = Prune::validation});
    expect_cluster_matches_local({.missing_rate = 0.1}, {.learner = Learner::c45, .error_bound = ErrorBound::textbook});
}

TEST(DistributedTraining, Id3AndChaidMatchLocalTraining) {
    for (unsigned seed = 1; seed <= 6; ++seed) {
        DatasetSpec spec{.class_count = 3,
                         .missing_rate = 0.1,
                         .weight_mode = static_cast<WeightMode>(seed % 3),
                         .level_count = seed > 4 ? 300 : 7,
                         .seed = seed};
        expect_cluster_matches_local(spec, {.learner = Learner::id3, .bins = static_cast<int>(3 * seed)});
        spec.class_count = seed % 2 == 0 ? 0 : 3;
        expect_cluster_matches_local(spec, {.learner = Learner::chaid, .max_depth = 5, .exhaustive = seed == 3});
    }
}

TEST(DistributedTraining, LeafLimitMatchesLocalTraining) {
    for (const Learner learner : {Learner::c45, Learner::id3, Learner::chaid}) {
        expect_cluster_matches_local({.class_count = 3, .missing_rate = 0.1},
                                     {.learner = learner, .max_leaf_nodes = 5});
    }
}

TEST(DistributedTraining, SmallTablesMatchLocalTraining) {
    for (const Learner learner : {Learner::cart, Learner::c45, Learner::id3, Learner::chaid}) {
        for (const unsigned row_count : {1, 2, 5, 40, 300}) {
            expect_cluster_matches_local(
                {.row_count = row_count, .missing_rate = 0.1, .weight_mode = WeightMode::integer, .seed = row_count},
                {.learner = learner});
        }
    }
}

TEST(DistributedTraining, DependentRowsMatchLocalTraining) {
    const Table table = sort_by_column(generate_table({.row_count = 1500, .missing_rate = 0.1}), "x0");
    std::vector<std::size_t> repeated_rows;
    std::vector<double> indices;
    for (std::size_t row = 0; row < table.rows(); ++row) {
        repeated_rows.push_back(row % 600 * 2);
        indices.push_back(static_cast<double>(row));
    }
    const Table cells =
        select_rows(Table({table.column("grade"), table.column("y")}), std::span(repeated_rows).first(30));
    struct Case {
        Table table;
        Extras extras;
        std::string time_column;
        NoteCode expected_note;
    };
    for (unsigned seed = 0;
         const auto& [case_table, extras, time_column, expected_note] : std::vector<Case>{
             {table, {.group = "x4"}, "", NoteCode::folds_by_group},
             {select_rows(table, repeated_rows), {}, "", NoteCode::folds_by_group},
             {table, {}, "x4", NoteCode::folds_by_time},
             {append_column(sort_by_column(table, "y"), Column::date("day", indices)), {}, "", NoteCode::folds_by_time},
             {append_column(table, Column::numeric("w", indices)), {.weight = "w"}, "", NoteCode::weights_are_relative},
             {append_column(cells, Column::numeric("w", {&indices[30], &indices[60]})),
              {.weight = "w"},
              "",
              NoteCode::weights_are_counts}}) {
        for (const Prune prune : {Prune::cv, Prune::validation}) {
            const Options options{.max_depth = 4, .prune = prune, .cv = 3, .time_column = time_column};
            expect_cluster_matches_local(case_table, options, extras, ++seed);
            Findings findings;
            std::ignore = train(case_table, "y", options, extras, &findings);
            EXPECT_TRUE(std::ranges::contains(findings.notes, expected_note, &Note::code)) << seed;
        }
    }
}

TEST(DistributedTraining, ThrowsIfTableExceedsWorkerMemory) {
    FakeTransport transport(generate_table({.row_count = 40000}), 1, 0);
    EXPECT_THAT([&] { std::ignore = cluster::train(transport, "y", {}, {}); },
                ::testing::ThrowsMessage<Error>(::testing::HasSubstr("add workers")));
}

}  // namespace
}  // namespace clearwood::testing
