#include "search/lookahead_search.hpp"

#include "data/repeated_rows.hpp"
#include "prune/loss.hpp"
#include "search/decode_tree.hpp"

#include <ranges>
#include <set>

namespace clearwood {
namespace {

constexpr std::size_t max_distilled_row_count = 5000;
constexpr std::size_t max_distilled_column_count = 500;
constexpr std::size_t max_distilled_class_count = 64;
constexpr std::size_t max_plain_pass_count = 24;
constexpr std::size_t max_distilled_pass_count = 3;
/// No further pass starts after this many additions for each leaf of the budget, or of the default one if that is
/// larger.
constexpr double max_work_per_leaf = 1e7;
/// The limit after a forest and its validation have taken their part of the time.
constexpr double max_work_per_leaf_after_forest = 5e6;
/// Regularization is dropped if it raises the held-out loss by this fraction of a single leaf's.
constexpr double max_regularization_loss = 0.05;

void run_search_passes(TreeSearch& search, std::size_t max_pass_count, double work_per_leaf, LookaheadResult& result,
                       ProgressTracker& progress) {
    const SearchState& root = search.get_graph().get_root();
    const auto record_loss = [&] {
        const double root_loss = root.losses.front().objective;
        result.pass_losses.push_back(root_loss > 0 ? root.losses.back().objective / root_loss : 0);
    };
    record_loss();
    search.screen_interactions();
    const double max_work =
        work_per_leaf * static_cast<double>(std::max<std::size_t>(search.get_objective().input.max_leaf_count,
                                                                  default_lookahead_leaf_count));
    for (std::size_t pass = 0;
         pass < max_pass_count && (pass == 0 || static_cast<double>(search.count_work()) < max_work); ++pass) {
        search.run_pass();
        record_loss();
        progress.advance(1 / static_cast<double>(max_pass_count));
    }
}

/// Returns true if the inputs have few distinct rows, or many copies of each. A forest then only repeats their means.
/// It counts the rows of the whole table, so that the folds that score a model decide as that model does.
bool has_few_distinct_rows(const SearchInput& input) {
    constexpr double min_distinct_row_count = 30;
    constexpr double max_copies_per_row = 10;
    const Dataset& dataset = input.get_dataset();
    const std::set distinct_rows(std::from_range,
                                 hash_rows(dataset.inputs, std::span(dataset.samples) | std::views::take(10'000)));
    return static_cast<double>(distinct_rows.size()) <
           std::max(min_distinct_row_count, input.effective_row_count / max_copies_per_row);
}

}  // namespace

bool is_worth_distilling(const SearchInput& input) {
    return std::max(static_cast<double>(input.samples.size()), input.effective_row_count) <= max_distilled_row_count &&
           input.get_column_count() <= max_distilled_column_count &&
           input.get_class_count() <= max_distilled_class_count;
}

LookaheadResult run_lookahead_search(const SearchInput& input, const LookaheadPlan& plan, const Monitor& monitor) {
    ProgressTracker progress(monitor, 1);
    SearchTable table(input, monitor);
    LookaheadResult result;
    const bool has_forest = plan.allows_distillation && !(plan.allows_plain && has_few_distinct_rows(input));
    const bool needs_folds =
        (has_forest || plan.selects_size) && input.max_leaf_count > 1 && !input.root.statistics.is_pure();
    const std::vector<TrainTestSamples> folds = needs_folds ? input.make_folds() : std::vector<TrainTestSamples>();
    std::optional<DistilledRows> distilled_rows;
    double noise_fraction = 0;
    if (!folds.empty() && has_forest) {
        distilled_rows.emplace(input, folds, monitor);
        table.append_rows(distilled_rows->get_rows().source_rows);
        noise_fraction = plan.selects_size ? distilled_rows->get_teacher().unexplained_fraction : 0;
        if (plan.selects_size || plan.allows_plain) {
            result.validation =
                validate_search(input, table, folds, plan.allows_plain, &*distilled_rows, noise_fraction, monitor);
            noise_fraction =
                std::fmin(noise_fraction, std::fmin(result.validation->plain_loss, result.validation->distilled_loss));
        }
        if (result.validation && !result.validation->prefers_distillation) {
            distilled_rows.reset();
        }
    } else if (!folds.empty()) {
        // The first validation measures the noise. If every leaf pays even without regularization, it is the only one.
        result.validation =
            validate_search(input, table, folds, /*tries_plain=*/true, nullptr, noise_fraction, monitor);
        noise_fraction = std::fmin(result.validation->plain_loss, 1);
        if (result.validation->prunes_folds && noise_fraction > max_unregularized_noise_fraction) {
            const ValidationResult regularized =
                validate_search(input, table, folds, /*tries_plain=*/true, nullptr, noise_fraction, monitor);
            if (regularized.plain_loss <= noise_fraction + max_regularization_loss) {
                result.validation = regularized;
            } else {  // The signal is in small leaves.
                noise_fraction = 0;
            }
        }
    }

    TreeSearch search(table,
                      SearchObjective(input, input.samples,
                                      distilled_rows ? distilled_rows->get_targets() : SoftTargets{}, noise_fraction),
                      monitor);
    run_search_passes(search, distilled_rows ? max_distilled_pass_count : max_plain_pass_count,
                      has_forest ? max_work_per_leaf_after_forest : max_work_per_leaf, result, progress);
    const SearchGraph& graph = search.get_graph();
    std::size_t budget = graph.select_budget(0);
    if (plan.selects_size && result.validation) {
        const std::size_t selected_budget = graph.select_budget(result.validation->leaf_penalty);
        result.was_pruned = selected_budget < std::exchange(budget, selected_budget);
    }
    result.tree = decode_best_tree(table, search, budget);
    apply_class_weights(result.tree, input.get_dataset().class_weights);
    if (distilled_rows && !result.tree.splits.empty()) {
        distilled_rows->smooth_node_values(result.tree);
    }
    progress.advance(1);
    return result;
}

}  // namespace clearwood
