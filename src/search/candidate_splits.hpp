#pragma once

#include "search/rollout.hpp"

namespace clearwood {

/// Returns the splits that a pass tries at the root of `best_tree`, except those whose rollout would repeat an earlier
/// one. `scanner` must have scanned that root, and `best_tree` must outlive the candidates.
[[nodiscard]] std::vector<RolloutCandidate> propose_candidates(std::span<const SearchTreeNode> best_tree,
                                                               const SplitScanner& scanner, SearchRandom random);

}  // namespace clearwood
