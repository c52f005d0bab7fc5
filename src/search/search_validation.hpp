#pragma once

#include "search/distillation.hpp"

namespace clearwood {

/// What cross-validation selects for the final search.
struct ValidationResult {
    bool prefers_distillation = false;
    bool prunes_folds = false;  ///< Whether the selected penalty removes leaves from the tree of any fold.
    double leaf_penalty = 0;    ///< For `SearchGraph::select_budget`.
    /// The held-out losses at the selected penalties, as fractions of that of a single leaf; NaN if not evaluated.
    double plain_loss = blank;
    double distilled_loss = blank;
};

/// Cross-validates quick searches at a range of leaf penalties: on the training rows alone if `tries_plain` is set, and
/// with `distilled_rows` if that is not null. `noise_fraction` is that of `SearchObjective`.
[[nodiscard]] ValidationResult validate_search(const SearchInput& input, const SearchTable& table,
                                               std::span<const TrainTestSamples> folds, bool tries_plain,
                                               const DistilledRows* distilled_rows, double noise_fraction,
                                               const Monitor& monitor);

}  // namespace clearwood
