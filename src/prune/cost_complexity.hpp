#pragma once

#include "grow/trace.hpp"
#include "prune/bounded_growth.hpp"

#include <clearwood/train.hpp>

namespace clearwood {

/// Specifies how a subtree is selected from the pruning path.
struct CostComplexityParams {
    const Options& options;
    Prune method;
    const Backend* validation_backend;  ///< For `Prune::validation`; if null, training rows are held out.
    const TraceLogger& trace;

    /// Returns the approximate total training weight of all the trees to be grown from `root`.
    [[nodiscard]] double estimate_work(const NodeStatistics& root) const;
};

/// Grows a tree from `root` and prunes it to the size that `params.method` selects, within the limits `ccp_alpha` and
/// `max_leaf_nodes`. Under `Prune::cv`, `grow_unpruned` is also called once per fold. Calls may be concurrent.
/// If `findings` is not null, it receives the pruning path and the held-out predictions.
[[nodiscard]] Tree grow_and_prune(const CostComplexityParams& params, const Backend& backend, const SubtreeTask& root,
                                  GrowUnpruned grow_unpruned, Findings* findings);

}  // namespace clearwood
