#include "prune/holdout_evaluation.hpp"

#include "core/parallel.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace clearwood {
namespace {

using SampleLeaf = RoutingResult::SampleLeaf;

/// Returns the element-wise sum of `compute_sums` over `evaluations`, divided by `total_weight`. The folds are added in
/// order, so the result does not depend on the thread count.
std::vector<double> compute_pooled_means(std::span<const HoldoutEvaluation> evaluations, double total_weight,
                                         FunctionRef<std::vector<double>(const HoldoutEvaluation&)> compute_sums) {
    std::vector<std::vector<double>> sums_by_fold(evaluations.size());
    parallel_for(evaluations.size(), [&](std::size_t fold) { sums_by_fold[fold] = compute_sums(evaluations[fold]); });
    std::vector<double> means(sums_by_fold[0].size());
    for (const std::vector<double>& fold_sums : sums_by_fold) {
        std::ranges::transform(means, fold_sums, means.begin(), std::plus{});
    }
    std::ranges::for_each(means, [total_weight](double& sum) { sum /= total_weight; });
    return means;
}

}  // namespace

HoldoutEvaluation::HoldoutEvaluation(const Tree& tree, std::span<const double> node_alphas, const PruningLoss& loss,
                                     const Backend& backend, const RowSetHandle& holdout_rows)
    : loss_(&loss) {
    const NodeStatistics statistics = make_root_task(backend, holdout_rows).statistics;
    // `statistics.encoding` is not fitted to a constant target, so its center is set here.
    encoding_ = statistics.min_target == statistics.max_target ? StatisticsEncoding{.center = statistics.min_target}
                                                               : statistics.encoding;
    total_weight_ = statistics.get_weight();
    RoutingResult routing = backend.route_rows(tree, {holdout_rows, encoding_}, Quantizer(total_weight_));

    // By tree node: its index in `nodes_`. A node inherits its parent's index, and retains it if the alphas are equal.
    std::vector<std::int32_t> path_indices(tree.nodes.size(), -1);
    nodes_.reserve(tree.nodes.size());
    for (std::size_t index = 0; index < tree.nodes.size(); ++index) {
        if (routing.sums[index].elements.empty()) {
            continue;
        }
        const Node& node = tree.nodes[index];
        std::int32_t& path_index = path_indices[index];
        if (path_index < 0 || node_alphas[index] < nodes_[path_index].alpha) {
            nodes_.push_back({path_index, node_alphas[index], std::move(routing.sums[index]), node.output.mean});
            path_index = static_cast<std::int32_t>(nodes_.size()) - 1;
            loss.predict_leaf(node.output, nodes_.back().prediction);
        }
        if (!node.is_leaf()) {
            std::fill_n(&path_indices[node.first_child], tree.split_of(node).arity, path_index);
        }
    }
    sample_leaves_ = std::move(routing.sample_leaves);
    std::ranges::for_each(sample_leaves_,
                          [&](SampleLeaf& sample_leaf) { sample_leaf.leaf = path_indices[sample_leaf.leaf]; });
}

double HoldoutEvaluation::compute_squared_error(const PathNode& node, double prediction) const {
    const SparseSums& sums = node.holdout_sums;
    const double offset = prediction - encoding_.center;
    return sums[square_channel] - offset * (2 * sums[sum_channel] - offset * sums[weight_channel]);
}

double HoldoutEvaluation::compute_squared_difference(const PathNode& node, const PathNode& ancestor,
                                                     bool is_paired) const {
    if (encoding_.class_count == 0) {  // (y − a)² − (y − b)² = 2·(b − a)·(y − (a + b)/2)
        const double prediction_difference = ancestor.mean - node.mean;
        return 4 * prediction_difference * prediction_difference *
               compute_squared_error(node, std::midpoint(ancestor.mean, node.mean));
    }
    double sum = 0;
    for (const auto [label, weight] : node.holdout_sums.elements) {
        const double loss_difference = loss_->compute_class_loss(ancestor.prediction, label) -
                                       (is_paired ? loss_->compute_class_loss(node.prediction, label) : 0);
        sum += weight * loss_difference * loss_difference;
    }
    return sum;
}

std::int32_t HoldoutEvaluation::find_leaf_at_alpha(std::int32_t node, double alpha) const {
    while (nodes_[node].parent >= 0 && nodes_[nodes_[node].parent].alpha <= alpha) {
        node = nodes_[node].parent;
    }
    return node;
}

std::vector<double> HoldoutEvaluation::accumulate_by_alpha(std::span<const double> node_values,
                                                           std::span<const double> alphas) const {
    // Each node is a leaf over a contiguous range of `alphas`, so a difference array gives the sums in one pass.
    std::vector<double> deltas(alphas.size() + 1);
    std::vector<std::size_t> end_indices(nodes_.size());  // By node: the first index in `alphas` at which it is split.
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
        end_indices[node] = std::ranges::upper_bound(alphas, nodes_[node].alpha, std::greater{}) - alphas.begin();
        const std::size_t begin_index = nodes_[node].parent < 0 ? 0 : end_indices[nodes_[node].parent];
        if (begin_index < end_indices[node]) {
            deltas[begin_index] += node_values[node];
            deltas[end_indices[node]] -= node_values[node];
        }
    }
    deltas.pop_back();
    std::partial_sum(deltas.begin(), deltas.end(), deltas.begin());
    return deltas;
}

std::vector<double> HoldoutEvaluation::compute_losses(std::span<const double> alphas) const {
    std::vector<double> node_values(nodes_.size());
    std::ranges::transform(nodes_, node_values.begin(), [&](const PathNode& node) {
        return encoding_.class_count == 0 ? compute_squared_error(node, node.mean)
                                          : loss_->compute_loss(node.prediction, node.holdout_sums);
    });
    return accumulate_by_alpha(node_values, alphas);
}

std::vector<double> HoldoutEvaluation::compute_squared_differences(std::span<const double> alphas,
                                                                   bool is_paired) const {
    std::vector<double> node_values(nodes_.size());
    for (std::int32_t node = 0; node < std::ssize(nodes_); ++node) {
        const bool is_leaf = nodes_[node].alpha <= alphas.back() && find_leaf_at_alpha(node, alphas.back()) == node;
        for (std::int32_t ancestor = is_leaf ? node : -1; ancestor >= 0; ancestor = nodes_[ancestor].parent) {
            node_values[ancestor] += compute_squared_difference(nodes_[node], nodes_[ancestor], is_paired);
        }
    }
    return accumulate_by_alpha(node_values, alphas);
}

void HoldoutEvaluation::append_predictions(double alpha, std::span<const double> class_weights,
                                           Findings& findings) const {
    const std::size_t output_count = std::max(encoding_.class_count, 1UZ);
    std::vector<double>& predictions = findings.held_out_predictions;
    const auto append_prediction = [&](std::span<const SampleLeaf> fractions) {
        const auto get_weight = [](const SampleLeaf& fraction) { return fraction.sample.weight; };
        const double row_weight =
            std::ranges::fold_left(std::views::transform(fractions, get_weight), 0.0, std::plus{});
        predictions.resize(predictions.size() + output_count);
        for (const SampleLeaf& fraction : fractions) {
            const PathNode& leaf = nodes_[find_leaf_at_alpha(fraction.leaf, alpha)];
            const std::vector<double> prediction =
                encoding_.class_count == 0
                    ? std::vector{leaf.mean}
                    : compute_class_probabilities(leaf.prediction.counts.to_dense(output_count), class_weights);
            for (const auto [sum, value] : std::views::zip(std::span(predictions).last(output_count), prediction)) {
                sum += get_weight(fraction) / row_weight * value;
            }
        }
        return static_cast<std::uint32_t>(predictions.size() / output_count - 1);
    };
    std::vector<std::optional<std::uint32_t>> index_by_leaf(nodes_.size());
    const auto has_same_row = [](const SampleLeaf& first, const SampleLeaf& second) {
        return first.sample.row == second.sample.row;
    };
    for (const auto fractions : std::views::chunk_by(sample_leaves_, has_same_row)) {
        std::optional<std::uint32_t> unshared_index;
        auto& index =
            fractions.size() == 1 ? index_by_leaf[find_leaf_at_alpha(fractions[0].leaf, alpha)] : unshared_index;
        index = index ? *index : append_prediction(fractions);
        findings.held_out_rows.push_back(fractions[0].sample.row);
        findings.held_out_prediction_indices.push_back(*index);
    }
}

std::size_t select_pruning_step(std::span<PruningStep> steps, std::size_t allowed_step_count,
                                std::span<const HoldoutEvaluation> evaluations, StandardErrorRule rule,
                                double variance_scale) {
    const std::vector<double> alphas = compute_geometric_alphas(steps);
    const double total_weight = std::ranges::fold_left(
        std::views::transform(evaluations, &HoldoutEvaluation::get_total_weight), 0.0, std::plus{});
    const std::vector<double> losses =
        compute_pooled_means(evaluations, total_weight,
                             [&](const HoldoutEvaluation& evaluation) { return evaluation.compute_losses(alphas); });
    const double tolerance = 1e-12 * losses[0];
    const double min_loss = std::ranges::min(std::span(losses).first(allowed_step_count));
    const std::size_t best_step =
        std::ranges::find_if(losses, [&](double loss) { return loss <= min_loss + tolerance; }) - losses.begin();

    const bool is_paired = rule != StandardErrorRule::unpaired;
    const std::vector<double> mean_squares =
        compute_pooled_means(evaluations, total_weight, [&](const HoldoutEvaluation& evaluation) {
            return evaluation.compute_squared_differences(std::span(alphas).first(best_step + 1), is_paired);
        });
    for (std::size_t step = 0; step < steps.size(); ++step) {
        steps[step].held_out_loss = std::max(losses[step], 0.0);
        if (step == best_step && is_paired) {
            steps[step].standard_error = 0;
        } else if (step <= best_step) {
            const double mean = losses[step] - (is_paired ? losses[best_step] : 0);
            steps[step].standard_error =
                std::sqrt(std::max(mean_squares[step] - mean * mean, 0.0) * variance_scale / total_weight);
        }
    }
    for (std::size_t step = 0; rule != StandardErrorRule::none && step < best_step; ++step) {
        if (losses[step] <= losses[best_step] + steps[is_paired ? step : best_step].standard_error + tolerance) {
            return step;
        }
    }
    return best_step;
}

std::vector<double> compute_geometric_alphas(std::span<const PruningStep> steps) {
    std::vector<double> alphas{infinity};
    for (std::size_t step = 1; step < steps.size(); ++step) {
        alphas.push_back(std::sqrt(steps[step - 1].alpha) * std::sqrt(steps[step].alpha));
    }
    return alphas;
}

}  // namespace clearwood
