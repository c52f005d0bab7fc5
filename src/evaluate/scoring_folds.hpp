#pragma once

#include "grow/backend.hpp"

namespace clearwood {

/// Returns the folds on which a learner is scored, over all samples of `backend`. `requested_options` must outlive
/// them.
///
/// Stratification gives each training set the class frequencies of its test set. If sampling noise can decide which
/// class is the largest, that leaks the test labels: a single leaf scores 55% on 60 random labels. These folds are
/// therefore stratified only if one class clearly dominates, or if the largest classes are equal, as by design.
[[nodiscard]] FoldRowSets assign_scoring_folds(const Backend& backend, const Options& requested_options);

}  // namespace clearwood
