#include "prune/soft_thresholds.hpp"

#include "binning/argsort.hpp"
#include "model/leaf_prediction.hpp"
#include "prune/error_counts.hpp"

#include <algorithm>

namespace clearwood {
namespace {

/// Fits the soft threshold of a node's cut to the node's samples.
class SoftThresholdFitter {
public:
    SoftThresholdFitter(const Tree& tree, const Dataset& dataset)
        : tree_(tree), dataset_(dataset), subtree_errors_(tree.nodes.size()) {
        std::ranges::transform(tree.nodes, subtree_errors_.begin(), [&](const Node& node) {
            return count_errors(node.output.counts, predict_label(compute_probabilities(node.output)), {});
        });
        subtree_errors_ = sum_over_leaves(tree, std::move(subtree_errors_));
    }

    SoftThreshold fit_threshold(std::int32_t index, std::span<const Sample> samples) {
        const Node& node = tree_.nodes[index];
        const Test& test = tree_.split_of(node).test;
        sorter_.sort(dataset_.inputs[test.column], samples);
        const auto non_missing_count = static_cast<std::ptrdiff_t>(sorter_.non_missing_count());
        double weight = 0;
        std::ptrdiff_t left_count = 0;
        for (std::ptrdiff_t rank = 0; rank < non_missing_count; ++rank) {
            weight += samples[sorter_[rank]].weight;
            left_count += sorter_.get_value(rank) <= test.cuts[0] ? 1 : 0;
        }
        const double standard_error =
            std::sqrt(subtree_errors_[index] * std::max(weight - subtree_errors_[index], 0.0) / (weight + 0.001));

        // Scans away from the cut, one distinct value at a time, until `opposite_child` makes significantly more errors
        // than `current_child` on the samples scanned. Returns the last value before that.
        const auto find_bound = [&](std::ptrdiff_t rank, std::ptrdiff_t step, std::int32_t current_child,
                                    std::int32_t opposite_child) {
            const auto is_in_range = [&] { return rank >= 0 && rank < non_missing_count; };
            double bound = test.cuts[0];
            for (double current_errors = 0, opposite_errors = 0;
                 is_in_range() && std::isfinite(sorter_.get_value(rank));) {
                const double value = sorter_.get_value(rank);
                for (; is_in_range() && sorter_.get_value(rank) == value; rank += step) {
                    current_errors += compute_sample_error(current_child, samples[sorter_[rank]]);
                    opposite_errors += compute_sample_error(opposite_child, samples[sorter_[rank]]);
                }
                if (opposite_errors > 2 * current_errors + 1 || opposite_errors - current_errors > standard_error) {
                    break;
                }
                bound = value;
            }
            return bound;
        };
        const std::int32_t left_child = node.first_child;
        return {find_bound(left_count - 1, -1, left_child, left_child + 1),
                find_bound(left_count, 1, left_child + 1, left_child)};
    }

private:
    [[nodiscard]] std::size_t predict_label(std::span<const double> probabilities) const {
        return choose_label(probabilities, dataset_.costs);
    }

    /// Returns the weight of `sample` if the subtree at `root_index`, with hard thresholds, misclassifies it; else 0.
    double compute_sample_error(std::int32_t root_index, const Sample& sample) {
        probabilities_.assign(dataset_.schema.classes(), 0);
        for (stack_.assign({{root_index, 1}}); !stack_.empty();) {
            const auto [index, fraction] = stack_.back();
            stack_.pop_back();
            const Node& node = tree_.nodes[index];
            if (node.is_leaf()) {
                for (std::size_t label = 0; label < probabilities_.size(); ++label) {
                    probabilities_[label] += fraction * node.output.probability(label);
                }
                continue;
            }
            const std::int32_t branch = find_branch(tree_.split_of(node), dataset_.schema, [&](std::int32_t column) {
                return dataset_.inputs[column][sample.row];
            });
            if (branch != undecided) {
                stack_.emplace_back(node.first_child + branch, fraction);
                continue;
            }
            for (std::int32_t child = node.first_child;
                 const double branch_fraction : compute_branch_fractions(tree_, node)) {
                stack_.emplace_back(child++, fraction * branch_fraction);
            }
        }
        return predict_label(probabilities_) == sample.label ? 0 : sample.weight;
    }

    const Tree& tree_;
    const Dataset& dataset_;
    std::vector<double> subtree_errors_;  // By node: the training errors of its leaves.
    ArgSorter sorter_;
    std::vector<double> probabilities_;
    std::vector<std::pair<std::int32_t, double>> stack_;
};

}  // namespace

void fit_soft_thresholds(Tree& tree, const RowPartitioner& partitioner, std::span<const Sample> samples) {
    SoftThresholdFitter fitter(tree, partitioner.dataset);
    partitioner.traverse_tree(tree, samples, [&](std::int32_t index, std::span<const Sample> node_samples) {
        if (const Node& node = tree.nodes[index]; !node.is_leaf()) {
            Split& split = tree.splits[node.split];
            if (split.test.cuts.size() == 1 && !partitioner.dataset.schema.inputs[split.test.column].has_levels()) {
                const SoftThreshold soft_threshold = fitter.fit_threshold(index, node_samples);
                split.band =
                    soft_threshold.low < soft_threshold.high && std::isfinite(soft_threshold.high - soft_threshold.low)
                        ? std::optional(soft_threshold)
                        : std::nullopt;
            }
        }
        return true;
    });
}

}  // namespace clearwood
