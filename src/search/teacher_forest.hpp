#pragma once

#include "search/synthetic_rows.hpp"

namespace clearwood {

struct TeacherPredictions {
    /// By fold, for every synthetic row: each class's probability, or the mean in the units of `SearchInput::targets`.
    std::vector<std::vector<float>> predictions_by_fold;
    /// The z-score of the covariance between the targets and the held-out predictions. It detects a weak signal far
    /// sooner than a tree's loss does.
    double signal_score = 0;
    double unexplained_fraction = 1;  ///< The held-out squared error, as a fraction of that of a constant.
};

/// Labels `rows` with a random forest. Its trees are divided among `folds`, and each is grown on its fold's training
/// rows, so one forest serves both validation and the final tree. `folds` must not be empty.
[[nodiscard]] TeacherPredictions predict_with_forest(const SearchInput& input, std::span<const TrainTestSamples> folds,
                                                     const SyntheticRows& rows, const Monitor& monitor);

}  // namespace clearwood
