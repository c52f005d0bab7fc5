#pragma once

#include "search/search_objective.hpp"
#include "search/teacher_forest.hpp"

namespace clearwood {

/// Synthetic rows labelled by a random forest.
class DistilledRows {
public:
    /// `input` must outlive this object. `folds` must not be empty.
    DistilledRows(const SearchInput& input, std::span<const TrainTestSamples> folds, const Monitor& monitor);

    [[nodiscard]] const SyntheticRows& get_rows() const { return rows_; }
    /// Returns every synthetic row, with the predictions of the whole forest.
    [[nodiscard]] SoftTargets get_targets() const { return {indices_, predictions_, row_weight_}; }
    /// Returns some rows whose base is a training row of `fold`, with the predictions of that fold's trees.
    [[nodiscard]] SoftTargets get_fold_targets(std::size_t fold) const;
    [[nodiscard]] const TeacherPredictions& get_teacher() const { return teacher_; }
    /// Returns the training rows' fraction of the weight of the training and synthetic rows.
    [[nodiscard]] double compute_training_fraction() const;

    /// Sets each node's prediction from its training and synthetic rows together. `tree` must have the statistics of
    /// the training rows, without class weights.
    void smooth_node_values(Tree& tree) const;

private:
    const SearchInput& input_;
    SyntheticRows rows_;
    TeacherPredictions teacher_;
    std::vector<std::uint32_t> indices_;
    std::vector<float> predictions_;  ///< The mean over the folds.
    std::vector<std::vector<std::uint32_t>> indices_by_fold_;
    double row_weight_;
};

}  // namespace clearwood
