#include "evaluate/scoring_folds.hpp"

#include "core/function_ref.hpp"
#include "data/folds.hpp"
#include "data/row_dependence.hpp"
#include "prune/loss.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace clearwood {
namespace {

/// Returns true if two equally large classes of `dataset` are often so by chance: it has only those two, few rows, and
/// no pattern in their order. Stratifying such tables would add 100/rows points to the mean accuracy on random labels.
bool can_be_equal_by_chance(const Dataset& dataset, double class_weight) {
    constexpr double min_designed_class_weight = 50;
    if (dataset.schema.classes() > 2 || class_weight >= min_designed_class_weight || !dataset.weighting.are_counts) {
        return false;
    }
    // The runs test of Wald and Wolfowitz, at three standard deviations.
    const auto row_count = static_cast<double>(dataset.samples.size());
    const auto change_count = std::ranges::count_if(std::views::pairwise(dataset.samples), [](const auto& pair) {
        return std::get<0>(pair).label != std::get<1>(pair).label;
    });
    return std::abs(2 * static_cast<double>(change_count) - row_count) < 3 * std::sqrt(row_count);
}

/// Returns true if the weights of the two largest classes are within a factor of 2, unless they are equal by design.
/// Dependent rows make equality by chance more frequent and its bias larger, so then only class weights count as
/// design.
bool has_uncertain_majority(const Dataset& dataset) {
    if (dataset.schema.classes() < 2) {
        return false;
    }
    const std::vector<double> class_scales = compute_altered_priors(dataset);
    std::vector<double> totals(dataset.schema.classes());
    for (const Sample& sample : dataset.samples) {
        totals[sample.label] += sample.weight * (class_scales.empty() ? 1 : class_scales[sample.label]);
    }
    std::ranges::sort(totals, std::greater{});
    const bool has_dependent_rows = dataset.row_dependence && dataset.row_dependence->keys;
    const bool is_equal_by_design =
        totals[0] <= (1 + 1e-9) * totals[1] &&
        (!class_scales.empty() || (!has_dependent_rows && !can_be_equal_by_chance(dataset, totals[0])));
    return !is_equal_by_design && totals[0] < 2 * totals[1];
}

/// The folds of such a series omit a gap besides their test period, so with ten of them the score would be that of a
/// clearly smaller table.
bool is_short_stationary_series(const Dataset& dataset) {
    constexpr std::size_t max_row_count = 500;
    return dataset.row_dependence && dataset.row_dependence->correlation_length &&
           dataset.samples.size() <= max_row_count;
}

RowSetHandle relabel_samples(std::span<const Sample> samples, FunctionRef<std::uint32_t(std::uint32_t row)> get_label) {
    Samples relabeled(samples.begin(), samples.end());
    std::ranges::for_each(relabeled, [&](Sample& sample) { sample.label = get_label(sample.row); });
    return make_row_set(std::move(relabeled));
}

}  // namespace

FoldRowSets assign_scoring_folds(const Backend& backend, const Options& requested_options) {
    static const Options short_series_options{.cv = 20};
    const Dataset& dataset = backend.dataset();
    const Options& options = has_automatic_folds(requested_options) && is_short_stationary_series(dataset)
                                 ? short_series_options
                                 : requested_options;
    const RowSetHandle rows = make_root_row_set(dataset.samples);
    if (!has_uncertain_majority(dataset)) {
        return backend.assign_folds(rows, options, HoldoutMode::k_fold);
    }
    std::vector<std::uint32_t> label_by_row(dataset.row_count);
    std::ranges::for_each(dataset.samples, [&](const Sample& sample) { label_by_row[sample.row] = sample.label; });
    FoldRowSets folds = backend.assign_folds(relabel_samples(rows->samples, [](std::uint32_t) { return 0U; }), options,
                                             HoldoutMode::k_fold);
    folds.get_fold = [get_unlabeled_fold = std::move(folds.get_fold),
                      labels = std::move(label_by_row)](std::size_t fold) {
        const auto get_label = [&](std::uint32_t row) { return labels[row]; };
        const auto [train_rows, test_rows] = get_unlabeled_fold(fold);
        return FoldRowSets::TrainTestRowSets{relabel_samples(train_rows->samples, get_label),
                                             relabel_samples(test_rows->samples, get_label)};
    };
    return folds;
}

}  // namespace clearwood
