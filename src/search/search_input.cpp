#include "search/search_input.hpp"

#include "data/row_dependence.hpp"

#include <algorithm>
#include <cmath>

namespace clearwood {
namespace {

constexpr int automatic_fold_count = 5;
constexpr std::size_t max_evaluated_fold_count = 10;
/// No further fold is evaluated once this many rows are held out.
constexpr double sufficient_held_out_rows = 10'000;

}  // namespace

SearchInput::SearchInput(const Backend& training_backend, const SubtreeTask& root_task, GrowthParams growth_params,
                         const Options& training_options)
    : backend(training_backend),
      root(root_task),
      params(std::move(growth_params)),
      options(training_options),
      samples(root.row_set->samples.begin(), root.row_set->samples.end()) {
    // The cap depends on the row count only if that is large, so that weights and repeated rows are searched alike.
    max_leaf_count = std::clamp<std::size_t>(std::max(options.max_leaf_nodes.value_or(default_lookahead_leaf_count), 0),
                                             1, std::max(samples.size(), 256UZ));
    const NodeStatistics& statistics = root.statistics;
    if (get_class_count() == 0) {
        target_center = make_node_output(statistics).mean;
        const double range = std::max(statistics.max_target - target_center, target_center - statistics.min_target);
        target_scale = range > 0 ? range : 1;
        double second_moment = 0;
        double fourth_moment = 0;
        for (const Sample& sample : samples) {
            const double target =
                targets.emplace_back((get_dataset().targets[sample.row] - target_center) / target_scale);
            second_moment += sample.weight / statistics.get_weight() * target * target;
            fourth_moment += sample.weight / statistics.get_weight() * target * target * target * target;
        }
        target_kurtosis = fourth_moment > 0 ? fourth_moment / second_moment / second_moment : 0;
    }
    const double total_weight = statistics.get_weight();
    double sum_of_squared_fractions = 0;
    for (std::uint32_t index = 0; Sample& sample : samples) {
        sample.row = index++;
        sum_of_squared_fractions += (sample.weight / total_weight) * (sample.weight / total_weight);
    }
    if (const RowDependence* dependence = get_dataset().row_dependence.get()) {
        is_count_table = dependence->structure == RowDependence::Structure::count_table;
        design_effect = dependence->design_effect;
    }
    effective_row_count = is_count_table ? total_weight : std::round(1 / sum_of_squared_fractions);
}

std::vector<TrainTestSamples> SearchInput::make_folds() const {
    Options fold_options = options;
    if (has_automatic_folds(options)) {
        fold_options.cv = automatic_fold_count;
    }
    const std::span<const Sample> root_samples = root.row_set->samples;
    const FoldAssignment assignment(root_samples, get_dataset().row_dependence.get(), fold_options);
    const double value_per_row =
        get_class_count() > 0 ? count_effective_rows(root.statistics.sums) / root.statistics.get_weight() : 1;

    std::vector<TrainTestSamples> folds;
    double held_out_rows = 0;
    for (std::size_t index = 0; index < assignment.size() && folds.size() < max_evaluated_fold_count &&
                                held_out_rows < sufficient_held_out_rows;
         ++index) {
        TrainTestSamples fold = assignment[index];
        for (Samples* subset : {&fold.train, &fold.test}) {
            for (std::uint32_t position = 0; Sample& sample : *subset) {
                while (root_samples[position].row != sample.row) {
                    ++position;
                }
                sample.row = position;
            }
        }
        if (!fold.train.empty() && !fold.test.empty()) {
            held_out_rows += value_per_row * static_cast<double>(fold.test.size());
            folds.push_back(std::move(fold));
        }
    }
    return folds;
}

}  // namespace clearwood
