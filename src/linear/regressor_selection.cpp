#include "linear/regressor_selection.hpp"

#include "core/parallel.hpp"
#include "data/row_dependence.hpp"
#include "linear/equation.hpp"
#include "model/equation.hpp"

#include <numeric>
#include <ranges>

namespace clearwood {
namespace {

/// With at most this many candidates, and nearly independent rows, all regressors are used.
constexpr std::size_t max_unscreened_regressors = 20;
constexpr double max_unscreened_design_effect = 1.5;
/// The time of a node's regression is cubic in the number of regressors.
constexpr std::size_t max_regressors = 128;

/// Returns the column of each split that explains more than the best of its node's candidate splits would on noise.
/// The columns are sorted by decreasing explained sum of squares and may repeat.
std::vector<std::int32_t> find_significant_split_columns(const Tree& tree, std::size_t column_count,
                                                         double design_effect) {
    std::vector<double> explained_squares(column_count);
    std::vector<std::int32_t> significant_columns;
    for (const Node& node : tree.nodes) {
        if (node.is_leaf()) {
            continue;
        }
        const Split& split = tree.split_of(node);
        const Output& output = node.output;
        double explained = output.deviance;
        for (const Node& child : std::span(tree.nodes).subspan(node.first_child, split.arity)) {
            explained -= child.output.deviance;
        }
        const double noise_threshold = 2 * std::log(static_cast<double>(column_count) * output.weight) +
                                       static_cast<double>(split.test.levels.size());
        if (explained / output.deviance * output.weight / design_effect > noise_threshold) {
            significant_columns.push_back(split.test.column);
            explained_squares[split.test.column] += explained;
        }
    }
    std::ranges::stable_sort(significant_columns, std::greater{},
                             [&](std::int32_t column) { return explained_squares[column]; });
    return significant_columns;
}

/// Returns the indices of the nonzero coefficients of `fit`.
std::vector<std::size_t> list_terms(const LinearFit& fit) {
    return {std::from_range, std::views::filter(std::views::iota(0UZ, fit.coefficients.size()),
                                                [&](std::size_t term) { return fit.coefficients[term] != 0; })};
}

/// Returns true if `samples` are sorted by `dates`, and serial correlation explains the target's trend in them.
/// Equations would then fit local drifts, and extrapolate them to later dates. `regressors` are those of `dates`.
bool has_spurious_trend(const Dataset& dataset, std::span<const Sample> samples, const Column& dates,
                        std::span<const Regressor> regressors) {
    const auto get_date = [&](const Sample& sample) { return dates[sample.row]; };
    if (regressors.empty() || !(std::ranges::is_sorted(samples, std::less{}, get_date) ||
                                std::ranges::is_sorted(samples, std::greater{}, get_date))) {
        return false;
    }
    const Moments moments = compute_moments(dataset, regressors, samples);
    const double squared_error = fit_least_squares(moments).squared_error;
    double squared_steps = 0;
    for (const auto& [previous, sample] : std::views::pairwise(samples)) {
        squared_steps += sample.weight * std::pow(dataset.targets[sample.row] - dataset.targets[previous.row], 2);
    }
    // The Durbin-Watson statistic is 2·(1 − ρ), and autocorrelation ρ inflates a slope's variance by (1 + ρ) / (1 − ρ).
    const double design_effect = 4 * squared_error / squared_steps - 1;
    const double squared_t = (moments.cross_products.back() / squared_error - 1) * static_cast<double>(samples.size());
    return design_effect > 2 && squared_t / design_effect < 9;
}

}  // namespace

RegressorSelector::RegressorSelector(const Dataset& dataset, std::span<const Sample> samples)
    : dataset_(dataset), samples_(samples), regressors_by_column_(dataset.inputs.size()) {
    parallel_for(regressors_by_column_.size(), [&](std::size_t column) {
        regressors_by_column_[column] = make_regressors(dataset, samples, static_cast<std::int32_t>(column));
        if (const Column& input = dataset.inputs[column];
            input.field().kind == Kind::date &&
            has_spurious_trend(dataset, samples, input, regressors_by_column_[column])) {
            regressors_by_column_[column].clear();
        }
    });
    std::ranges::for_each(regressors_by_column_,
                          [&](const std::vector<Regressor>& regressors) { candidate_count_ += regressors.size(); });
    preselected_regressors_ = collect_regressors(rank_columns());
    const bool has_many_candidates = candidate_count_ > max_unscreened_regressors;
    const double design_effect = get_key_design_effect(dataset);
    if (!has_many_candidates && design_effect <= max_unscreened_design_effect) {
        return;
    }
    Moments moments = moments_.emplace(compute_moments(dataset, preselected_regressors_, samples));
    moments.weight /= design_effect;
    for (const std::size_t term : has_many_candidates ? select_significant_terms(moments, candidate_count_)
                                                      : list_terms(fit_least_squares(moments))) {
        significant_columns_.push_back(preselected_regressors_[term].term.column);
    }
}

std::vector<std::int32_t> RegressorSelector::rank_columns() const {
    std::vector<double> explained_squares(regressors_by_column_.size());
    parallel_for(candidate_count_ > max_regressors ? explained_squares.size() : 0, [&](std::size_t column) {
        const Moments moments = compute_moments(dataset_, regressors_by_column_[column], samples_);
        explained_squares[column] = moments.cross_products.back() - fit_least_squares(moments).squared_error;
    });
    std::vector<std::int32_t> columns(explained_squares.size());
    std::iota(columns.begin(), columns.end(), 0);
    std::ranges::stable_sort(columns, std::greater{}, [&](std::int32_t column) { return explained_squares[column]; });
    return columns;
}

std::vector<Regressor> RegressorSelector::collect_regressors(std::span<const std::int32_t> columns) const {
    std::vector<Regressor> regressors;
    std::vector<bool> is_seen(regressors_by_column_.size());
    for (const std::int32_t column : columns) {
        if (!is_seen[column] && regressors.size() + regressors_by_column_[column].size() <= max_regressors) {
            regressors.append_range(regressors_by_column_[column]);
        }
        is_seen[column] = true;
    }
    std::ranges::stable_sort(regressors, {}, [](const Regressor& regressor) { return regressor.term.column; });
    return regressors;
}

std::vector<Regressor> RegressorSelector::select_regressors(const Tree& tree) const {
    if (!moments_) {
        return preselected_regressors_;
    }
    std::vector<std::int32_t> columns = significant_columns_;
    columns.append_range(
        find_significant_split_columns(tree, regressors_by_column_.size(), get_key_design_effect(dataset_)));
    return collect_regressors(columns);
}

std::vector<double> RegressorSelector::compute_residuals(std::optional<int> max_term_count) const {
    const std::vector<Regressor> regressors = select_regressors({});
    const Moments moments = moments_ && regressors.size() == preselected_regressors_.size()
                                ? *moments_
                                : compute_moments(dataset_, regressors, samples_);
    LinearFit fit = fit_least_squares(moments);
    if (max_term_count && fit.count_terms() > *max_term_count) {
        fit = fit_term_subset(moments, *max_term_count);
    }
    const Equation equation = make_equation(fit, regressors, moments, moments, {});
    std::vector<double> residuals = dataset_.targets;
    parallel_for_blocks(samples_.size(), 1024, [&](std::size_t begin, std::size_t end) {
        for (const double prediction : evaluate_equation(equation, dataset_, samples_.subspan(begin, end - begin))) {
            residuals[samples_[begin++].row] -= prediction;
        }
    });
    return residuals;
}

}  // namespace clearwood
