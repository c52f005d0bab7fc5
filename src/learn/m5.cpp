// M5 (Quinlan, 1992): binary splits of maximum standard deviation reduction, a linear model at every node, smoothed
// towards its parent's, and bottom-up pruning on the estimated errors of those models.

#include "learn/m5.hpp"

#include "core/parallel.hpp"
#include "core/splitmix.hpp"
#include "ensemble/committee.hpp"
#include "learn/early_stopping.hpp"
#include "learn/interaction_probe.hpp"
#include "linear/model_tree.hpp"
#include "linear/regressor_selection.hpp"
#include "model/compact_tree.hpp"
#include "model/conditions.hpp"
#include "model/disclosure.hpp"
#include "rules/extract_rules.hpp"

#include <array>
#include <random>

namespace clearwood {
namespace {

/// A leaf needs about 10 rows to improve on its parent's model. The minimum is lower for a small dataset, which could
/// otherwise hardly be split.
double compute_default_m5_leaf_weight(double total_weight, const Options& options) {
    return std::clamp<double>(std::floor(total_weight / 10), options.prune == Prune::none ? 2 : min_rows_per_mean, 10);
}

LeafModelParams make_leaf_model_params(const TrainingContext& context) {
    const Options& options = context.options;
    const NodeStatistics target_statistics =
        compute_statistics(context.root.row_set->samples, context.backend.dataset().targets, {});
    return {.is_linear = options.leaf_model == LeafModel::linear,
            .smoothing_enabled = options.smoothing,
            .pruning_enabled = options.prune != Prune::none,
            // Averaging a committee cancels much of its members' overfitting, so their splits are penalized less.
            .parameters_per_split = options.trials > 1 ? 2.0 : 4.0,
            .bounds = options.bounded
                          ? std::optional(PredictionBounds{options.extrapolation, target_statistics.min_target,
                                                           target_statistics.max_target})
                          : std::nullopt,
            .keep_root_equation = options.rules,
            .max_leaf_count = options.max_leaf_nodes,
            .max_term_count = options.max_terms};
}

/// Fits model trees. Splitting on the target spends splits on a trend that the leaf models would fit anyway. Splitting
/// on the residuals of a global linear regression puts the splits where the target is nonlinear.
class ModelTreeTrainer {
public:
    ModelTreeTrainer(Dataset& dataset, std::span<const Sample> samples, const Backend& backend,
                     const M5Splitter& splitter, const LeafModelParams& leaf_params, ProgressTracker& progress)
        : dataset_(dataset),
          samples_(samples),
          backend_(backend),
          splitter_(splitter),
          leaf_params_(leaf_params),
          progress_(progress) {
        if (leaf_params.is_linear) {
            regressor_selector_.emplace(dataset, samples);
        }
    }

    ModelTree fit_tree(std::span<const Sample> samples, bool splits_on_residuals, const TraceLogger& trace) {
        if (splits_on_residuals && residuals_.empty()) {
            residuals_ = regressor_selector_->compute_residuals(leaf_params_.max_term_count);
        }
        // The backend reads `dataset_.targets`, so the residuals are swapped in while the tree is grown.
        std::vector<double>& split_targets = splits_on_residuals ? residuals_ : dataset_.targets;
        dataset_.targets.swap(split_targets);
        Tree tree = grow_with_trace(make_root_task(backend_, make_root_row_set(samples)), backend_, splitter_,
                                    progress_, trace);
        dataset_.targets.swap(split_targets);
        std::vector<Regressor> regressors =
            regressor_selector_ ? regressor_selector_->select_regressors(tree) : std::vector<Regressor>();
        return fit_model_tree(std::move(tree), std::move(regressors),
                              backend_.make_partitioner(Quantizer(compute_total_weight(samples))), samples,
                              leaf_params_, progress_, trace);
    }

    /// Returns the target tree or the residual tree, whichever has the lower estimated error. A large dataset is
    /// subsampled for the comparison.
    Tree select_target_or_residual_tree(const TraceLogger& trace) {
        constexpr std::size_t max_subsample_size = 4096;
        Samples subsample;
        for (std::size_t index = 0; index < samples_.size(); index += ceil_div(samples_.size(), max_subsample_size)) {
            subsample.push_back(samples_[index]);
        }
        const Monitor null_monitor;
        const TraceLogger null_trace(null_monitor, dataset_.schema);
        std::array model_trees{fit_tree(subsample, false, null_trace), fit_tree(subsample, true, null_trace)};
        const bool splits_on_residuals = model_trees[1].expected_error < model_trees[0].expected_error;
        const auto compute_rmse = [&](const ModelTree& model_tree) {
            return std::sqrt(model_tree.expected_error / compute_total_weight(subsample));
        };
        trace.log(
            "The estimated RMSE is {:.4g} with splits on the target and {:.4g} with splits on the residuals of a "
            "linear regression: splitting on the {}",
            compute_rmse(model_trees[0]), compute_rmse(model_trees[1]), splits_on_residuals ? "residuals" : "target");
        return subsample.size() == samples_.size() && !trace ? std::move(model_trees[splits_on_residuals ? 1 : 0].tree)
                                                             : fit_tree(samples_, splits_on_residuals, trace).tree;
    }

private:
    Dataset& dataset_;
    std::span<const Sample> samples_;
    const Backend& backend_;
    const M5Splitter& splitter_;
    const LeafModelParams& leaf_params_;
    ProgressTracker& progress_;
    std::optional<RegressorSelector> regressor_selector_;
    std::vector<double> residuals_;
};

}  // namespace

std::optional<SplitCandidate> M5Splitter::find_best_split(const SearchContext& context,
                                                          const ColumnStatistics& column_statistics) const {
    std::optional<SplitCandidate> candidate = CartSplitter::find_best_split(context, column_statistics);
    if (candidate && seed_) {
        // The factor is a hash of the node and the column, so it does not depend on the order of the searches.
        std::uint64_t hash = *seed_;
        for (const std::int64_t key :
             {std::llround(context.criterion.weight), 0LL + context.node.depth, 0LL + column_statistics.column}) {
            hash = mix_bits(hash + splitmix_increment + key);
        }
        candidate->score *= static_cast<double>(hash >> 11U) * 0x1p-53;
    }
    return candidate;
}

GrowthParams make_m5_growth_params(const Dataset& /*dataset*/, const NodeStatistics& root, const Options& options) {
    return {.impurity = Impurity::deviation,
            .max_depth = options.max_depth.value_or(GrowthParams{}.max_depth),
            .min_split_weight = options.min_samples_split.value_or(0),
            .min_leaf_weight =
                options.min_samples_leaf.value_or(compute_default_m5_leaf_weight(root.get_weight(), options)),
            // Rules and committees also split on residuals, or at random, so their gains are not comparable with noise.
            .early_stopping = !options.rules && options.trials == 1 && allows_early_stopping(options, root)
                                  ? EarlyStopping::long_runs
                                  : EarlyStopping::none,
            .root_weight = root.get_weight()};
}

void finish_m5_tree(Tree& tree, const TrainingContext& context) {
    const std::span<const Sample> samples = context.root.row_set->samples;
    LeafModelParams params = make_leaf_model_params(context);
    params.pruning_enabled = false;
    params.max_leaf_count.reset();
    std::vector<Regressor> regressors =
        params.is_linear ? RegressorSelector(context.backend.dataset(), samples).select_regressors(tree)
                         : std::vector<Regressor>();
    tree = fit_model_tree(std::move(tree), std::move(regressors),
                          context.backend.make_partitioner(Quantizer(context.get_total_weight())), samples, params,
                          ProgressTracker(context.monitor, 1), context.trace)
               .tree;
    // A node without rows takes its parent's equation, which only the leaves then keep.
    const std::vector<std::int32_t> parents = compute_parent_indices(tree);
    for (std::size_t index = 1; index < tree.nodes.size(); ++index) {
        const Node& parent = tree.nodes[parents[index]];
        if (Node& node = tree.nodes[index]; node.output.weight == 0 && parent.equation >= 0) {
            node.equation = static_cast<std::int32_t>(tree.equations.size());
            tree.equations.push_back(tree.equations[parent.equation]);
        }
    }
    for (Node& node : tree.nodes) {
        node.equation = node.is_leaf() ? node.equation : -1;
    }
    tree = compact_tree(std::move(tree));
}

std::vector<Member> fit_m5(const TrainingContext& context) {
    const Options& options = context.options;
    const std::span<const Sample> samples = context.root.row_set->samples;
    Dataset dataset = context.backend.dataset();  // A copy, because the committee modifies the targets.
    ProgressTracker progress(context.monitor, context.get_total_weight() * options.trials);
    const TraceLogger& trace = context.trace;
    const std::unique_ptr<const Backend> backend = context.backend.make_view(dataset);
    const LeafModelParams leaf_params = make_leaf_model_params(context);
    M5Splitter splitter(make_m5_growth_params(dataset, context.get_tree_root().statistics, options), dataset.schema,
                        options);
    adapt_to_signal(splitter, context);

    // Averaging benefits from diverse members. After the first member, split scores are therefore randomized, and
    // members with an odd index split on the residuals.
    std::mt19937_64 seed_generator(static_cast<std::uint64_t>(options.random_state));
    return fit_committee(dataset, samples, options.trials, [&](int member_index) -> Member {
        if (options.trials > 1) {
            trace.log("Member {} of the committee", member_index + 1);
        }
        if (member_index > 0) {
            splitter.set_random_seed(seed_generator());
        }
        ModelTreeTrainer trainer(dataset, samples, *backend, splitter, leaf_params, progress);
        Tree tree = options.rules && options.trials == 1 && leaf_params.is_linear && leaf_params.pruning_enabled
                        ? trainer.select_target_or_residual_tree(trace)
                        : trainer.fit_tree(samples, leaf_params.is_linear && member_index % 2 == 1, trace).tree;
        if (revoke_early_stopping(tree, context, splitter)) {
            tree = trainer.fit_tree(samples, false, trace).tree;
        }
        if (options.trials == 1) {
            explain_single_leaf(context, tree, *backend, splitter,
                                "no split has a lower estimated error than a single model");
        }
        if (options.rules) {
            return extract_rules(tree, dataset, samples, options, progress, trace);
        }
        return tree;
    });
}

}  // namespace clearwood
