#pragma once

#include "grow/node_split_report.hpp"
#include "learn/quantile_discretizer.hpp"

#include <memory>

namespace clearwood {

/// Reports how a learner would split any subset of a dataset's rows. The discretization, the default size limits and
/// the test of small children are those that the learner would use for the whole dataset.
class SplitInspector {
public:
    /// `backend` must outlive the inspector. With `needs_reasons`, the report of a leaf says why it is not split.
    /// `fitted_tree` may relax that test; if it is null and the test applies, a tree is fitted.
    SplitInspector(const Backend& backend, const Options& options, const Tree* fitted_tree, bool needs_reasons = false);

    /// A lighter child must differ significantly from its parent; 0 if there is no such test.
    [[nodiscard]] double get_small_child_weight() const { return splitter_ ? splitter_->small_child_weight : 0; }

    /// The splits are on the original columns. A learner that grows no tree has none. Thread-safe.
    [[nodiscard]] NodeSplitReport inspect_node(std::span<const Sample> samples, const NodeContext& context = {}) const;

    /// The statistic that the learner ranks `column_split` by, such as `gain ratio 0.156`.
    [[nodiscard]] std::string format_score(const NodeSplitReport::ColumnSplit& column_split, double node_weight) const {
        return splitter_->format_score(column_split.split, column_split.score, node_weight);
    }

private:
    const Backend* backend_;
    Options options_;
    std::optional<QuantileDiscretizer> discretizer_;
    std::unique_ptr<Splitter> splitter_;
};

}  // namespace clearwood
