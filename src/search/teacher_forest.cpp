#include "search/teacher_forest.hpp"

#include "core/parallel.hpp"
#include "grow/tree_grower.hpp"
#include "local/local_backend.hpp"
#include "model/conditions.hpp"
#include "search/random_splitter.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace clearwood {
namespace {

constexpr std::size_t max_forest_size = 100;
constexpr std::size_t min_forest_size = 20;
/// Between those limits, the trees of the forest together read about this many cells.
constexpr double forest_cell_count = 1e6;
/// A tree takes a random subset of its fold's training rows if there are more than this.
constexpr double max_forest_tree_rows = 1500;
/// The candidates for the `shrinkage` of `compute_shrunk_values`, in rows.
constexpr std::array shrinkages{0.0, 2.0, 6.0, 15.0, 40.0, 100.0, 250.0, 600.0};
/// That of the signal score is fixed, because a selected one would inflate the score.
constexpr std::size_t signal_shrinkage_index = 3;
constexpr std::uint64_t forest_stream = std::uint64_t{2} << 40U;

/// A tree's outputs, and the leaves of the rows that it predicts.
struct ForestTree {
    std::vector<float> node_values{};   ///< By node and output.
    std::vector<std::int32_t> parents;  ///< By node, as is `row_counts`.
    std::vector<float> row_counts{};
    std::vector<std::int32_t> synthetic_leaves;
    std::vector<std::int32_t> test_leaves;  ///< Of its fold's test rows.
};

/// Grows one tree on `samples`, without class weights or constraints.
Tree grow_forest_tree(const SearchInput& input, const Backend& backend, const Samples& samples, std::size_t tree_index,
                      ProgressTracker& progress) {
    SearchRandom random(static_cast<std::uint64_t>(input.options.random_state), forest_stream + tree_index);
    const double row_fraction = max_forest_tree_rows / static_cast<double>(samples.size());
    Samples subset;
    for (const Sample& sample : samples) {
        if (random.draw_fraction() < row_fraction) {
            subset.push_back({input.root.row_set->samples[sample.row].row, sample.label, sample.weight});
        }
    }
    const RandomSplitter splitter({.impurity = input.params.impurity}, random.draw_bits());
    return grow_tree(make_root_task(backend, make_row_set(std::move(subset))), backend, splitter, progress).tree;
}

ForestTree make_forest_tree(const SearchInput& input, const Tree& tree, const ValueColumns& synthetic_values,
                            const ValueColumns& test_values) {
    const Model schema_model{.schema = input.backend.schema()};
    const TreePredictor predictor(tree, schema_model);
    ForestTree result{.parents = compute_parent_indices(tree),
                      .synthetic_leaves = find_leaves(predictor, synthetic_values),
                      .test_leaves = find_leaves(predictor, test_values)};
    for (const Node& node : tree.nodes) {
        for (std::size_t output = 0; output < input.get_output_count(); ++output) {
            result.node_values.push_back(static_cast<float>(
                input.get_class_count() > 0 ? node.output.probability(output)
                                            : (node.output.mean - input.target_center) / input.target_scale));
        }
        result.row_counts.push_back(static_cast<float>(node.output.weight / input.get_mean_weight()));
    }
    return result;
}

/// Hierarchical shrinkage (Agarwal et al., 2022): the step from a node of n rows to its child is multiplied by
/// n / (n + `shrinkage`).
std::vector<float> compute_shrunk_values(const ForestTree& tree, std::size_t stride, double shrinkage) {
    std::vector<float> values = tree.node_values;
    for (std::size_t node = 1; node < tree.parents.size(); ++node) {
        const std::size_t parent = tree.parents[node];
        const float factor = tree.row_counts[parent] / (tree.row_counts[parent] + static_cast<float>(shrinkage));
        for (std::size_t output = 0; output < stride; ++output) {
            const float step = tree.node_values[node * stride + output] - tree.node_values[parent * stride + output];
            values[node * stride + output] = values[parent * stride + output] + factor * step;
        }
    }
    return values;
}

/// Returns the mean over `trees` of the outputs of each row in the member `leaves`.
std::vector<float> average_trees(std::span<const ForestTree> trees, std::vector<std::int32_t> ForestTree::* leaves,
                                 std::size_t stride, double shrinkage) {
    std::vector<float> means((trees.front().*leaves).size() * stride);
    for (const ForestTree& tree : trees) {
        const std::vector<float> values = compute_shrunk_values(tree, stride, shrinkage);
        for (auto mean = means.begin(); const std::size_t leaf : tree.*leaves) {
            for (std::size_t output = 0; output < stride; ++output) {
                *mean++ += values[leaf * stride + output];
            }
        }
    }
    std::ranges::for_each(means, [&](float& sum) { sum /= static_cast<float>(trees.size()); });
    return means;
}

/// Sums over held-out rows.
struct HeldOutSums {
    double squared_error = 0;
    double constant_squared_error = 0;  ///< That of each fold's mean target.
    double covariance = 0;              ///< Of the targets and the predictions, which are centered within each fold.
    double covariance_variance = 0;

    void add_fold(const SearchInput& input, const TrainTestSamples& fold, std::span<const float> predictions) {
        const std::size_t stride = input.get_output_count();
        const auto get_pair = [&](std::size_t index, std::size_t output) {
            const Sample& sample = fold.test[index];
            return std::pair<double, double>(
                input.get_class_count() > 0 ? static_cast<double>(sample.label == output) : input.targets[sample.row],
                predictions[index * stride + output]);
        };
        std::vector<double> products(fold.test.size());
        for (std::size_t output = 0; output < stride; ++output) {
            double target_mean = 0;
            double prediction_mean = 0;
            for (std::size_t index = 0; index < products.size(); ++index) {
                const auto [target, prediction] = get_pair(index, output);
                squared_error += fold.test[index].weight * (target - prediction) * (target - prediction);
                target_mean += target / static_cast<double>(products.size());
                prediction_mean += prediction / static_cast<double>(products.size());
            }
            for (std::size_t index = 0; index < products.size(); ++index) {
                const auto [target, prediction] = get_pair(index, output);
                constant_squared_error += fold.test[index].weight * (target - target_mean) * (target - target_mean);
                products[index] += (target - target_mean) * (prediction - prediction_mean);
            }
        }
        for (const auto& [sample, product] : std::views::zip(fold.test, products)) {
            // A row of a table of counts may be in both subsets.
            if (!std::ranges::binary_search(fold.train, sample.row, {}, &Sample::row)) {
                covariance += product;
                covariance_variance += product * product;
            }
        }
    }
};

}  // namespace

TeacherPredictions predict_with_forest(const SearchInput& input, std::span<const TrainTestSamples> folds,
                                       const SyntheticRows& rows, const Monitor& monitor) {
    const double cells_per_tree = std::min(static_cast<double>(folds[0].train.size()), max_forest_tree_rows) *
                                  static_cast<double>(std::max(input.get_column_count(), 1UZ));
    const std::size_t trees_per_fold = ceil_div(
        std::clamp(static_cast<std::size_t>(forest_cell_count / cells_per_tree), min_forest_size, max_forest_size),
        folds.size());
    std::vector<ValueColumns> test_values;
    for (const TrainTestSamples& fold : folds) {
        const std::vector test_rows(std::from_range, std::views::transform(fold.test, &Sample::row));
        test_values.push_back(gather_values(input, std::vector(input.get_column_count(), test_rows), test_rows.size()));
    }

    // Trees of this size grow faster from sorted columns than from histograms.
    const LocalBackend backend(input.get_dataset(), monitor, PerformanceParams::make_unbinned());
    const Monitor cancellation_monitor{.cancelled = monitor.cancelled};
    ProgressTracker progress(cancellation_monitor, 1);
    std::vector<ForestTree> trees(trees_per_fold * folds.size());
    parallel_for(trees.size(), [&](std::size_t index) {
        const std::size_t fold = index / trees_per_fold;
        trees[index] = make_forest_tree(input, grow_forest_tree(input, backend, folds[fold].train, index, progress),
                                        rows.values, test_values[fold]);
    });
    const auto predict_fold = [&](std::size_t fold, std::vector<std::int32_t> ForestTree::* leaves, double shrinkage) {
        return average_trees(std::span(trees).subspan(fold * trees_per_fold, trees_per_fold), leaves,
                             input.get_output_count(), shrinkage);
    };

    std::array<HeldOutSums, shrinkages.size()> sums;
    parallel_for(sums.size(), [&](std::size_t index) {
        for (std::size_t fold = 0; fold < folds.size(); ++fold) {
            sums[index].add_fold(input, folds[fold], predict_fold(fold, &ForestTree::test_leaves, shrinkages[index]));
        }
    });
    const auto best = std::ranges::min_element(sums, {}, &HeldOutSums::squared_error);
    const double shrinkage = shrinkages[best - sums.begin()];
    const HeldOutSums& signal = sums[signal_shrinkage_index];
    TeacherPredictions result{
        std::vector<std::vector<float>>(folds.size()),
        signal.covariance > 0 ? signal.covariance / std::sqrt(signal.covariance_variance * input.design_effect) : 0,
        best->constant_squared_error > 0 ? best->squared_error / best->constant_squared_error : 1};
    parallel_for(folds.size(), [&](std::size_t fold) {
        result.predictions_by_fold[fold] = predict_fold(fold, &ForestTree::synthetic_leaves, shrinkage);
        if (input.get_class_count() > 0) {  // The rounded steps to a probability of 0 may end below it.
            std::ranges::replace_if(result.predictions_by_fold[fold], [](float value) { return value < 0; }, 0.0F);
        }
    });
    return result;
}

}  // namespace clearwood
