#include "learn/split_inspector.hpp"

#include "learn/interaction_probe.hpp"
#include "learn/registry.hpp"
#include "learn/small_child_test.hpp"
#include "learn/training_input.hpp"

namespace clearwood {

SplitInspector::SplitInspector(const Backend& backend, const Options& options, const Tree* fitted_tree,
                               bool needs_reasons)
    : backend_(&backend) {
    const LearnerDefinition& learner = get_learner_definition(options.learner);
    if (learner.make_splitter == nullptr) {
        return;
    }
    const SubtreeTask root = make_root_task(backend, make_root_row_set(backend.dataset().samples));
    options_ = resolve_size_limits(options, root.statistics.get_weight());
    if (learner.discretizes_inputs) {
        backend_ = &discretizer_.emplace(backend, root.row_set, options).get_backend();
    }
    GrowthParams params = learner.make_growth_params(backend_->dataset(), root.statistics, options_);
    const Monitor monitor;
    const TrainingContext context{backend, root, nullptr, options_, monitor, nullptr};
    params.early_stopping = EarlyStopping::none;
    adapt_to_signal(params, context);
    if (params.small_child_weight > 0) {
        std::ignore = relax_small_child_test(
            fitted_tree != nullptr ? *fitted_tree : std::get<Tree>(learner.fit(context).front()), context, params);
    }
    params.needs_all_candidates = true;
    params.snaps_cuts = false;
    params.logging_enabled = needs_reasons;
    splitter_ = learner.make_splitter(std::move(params), backend_->schema(), options_);
}

NodeSplitReport SplitInspector::inspect_node(std::span<const Sample> samples, const NodeContext& context) const {
    if (!splitter_) {
        return {};
    }
    NodeSplitReport report = evaluate_node_splits(*backend_, make_root_row_set(samples), context, *splitter_);
    if (discretizer_) {
        for (NodeSplitReport::ColumnSplit& column_split : report.column_splits) {
            discretizer_->restore_cuts(column_split.split.test);
        }
    }
    return report;
}

}  // namespace clearwood
