#pragma once

#include "data/dataset.hpp"
#include "split/sparse_sums.hpp"

#include <clearwood/model.hpp>

#include <span>
#include <vector>

namespace clearwood {

/// Returns, by true class, the mean cost of predicting another class. The result is empty if there are no costs.
[[nodiscard]] std::vector<double> compute_mean_costs(const Dataset& dataset);

/// Returns the weight of each class during growth: its class weight times its mean misclassification cost (Breiman's
/// altered priors). The result is empty if there are neither class weights nor costs.
[[nodiscard]] std::vector<double> compute_altered_priors(const Dataset& dataset);

/// What a classification node predicts as a leaf, in a form whose size does not depend on the number of classes.
struct LeafPrediction {
    SparseSums counts;  ///< Their weighted frequencies are the probabilities: the node's counts, unless it is clipped.
    double adjusted_weight = 0;  ///< The sum of `counts`, with the class scales applied.
    double sum_of_squares = 0;   ///< Of the probabilities.
    std::size_t label = 0;       ///< The predicted class, under `PruneLoss::error`.
};

/// The loss that cost-complexity pruning minimizes: squared error, Brier score or misclassification cost.
class PruningLoss {
public:
    PruningLoss(const Dataset& dataset, PruneLoss kind);

    /// Returns the loss for held-out rows, in which the rows of a rare class have a limited weight. The few rows of
    /// such a class cannot be predicted from each other, and at full weight their loss would outweigh every split
    /// between the other classes. `class_counts` is the sample weight by class; it is ignored for regression.
    [[nodiscard]] PruningLoss make_holdout_loss(std::span<const double> class_counts) const;

    /// Returns the weight of a node's samples, with the class scales applied.
    [[nodiscard]] double compute_adjusted_weight(const Output& output) const;
    /// Returns R(t), the training loss of a node as a leaf. Here and below, the counts of `output` may be packed.
    [[nodiscard]] double compute_risk(const Output& output) const;

    /// Stores in `prediction` what a classification node predicts as a leaf.
    void predict_leaf(const Output& output, LeafPrediction& prediction) const;
    /// Returns the loss of `prediction` per unit of sample weight, for rows of class `true_label`.
    [[nodiscard]] double compute_class_loss(const LeafPrediction& prediction, std::size_t true_label) const;
    /// Returns the loss of `prediction` for rows with the class counts `counts`.
    [[nodiscard]] double compute_loss(const LeafPrediction& prediction, const SparseSums& counts) const;

private:
    [[nodiscard]] double get_class_scale(std::size_t label) const {
        return class_scales_.empty() ? 1 : class_scales_[label];
    }
    [[nodiscard]] double get_loss_scale(std::size_t label) const {
        return loss_scales_.empty() ? 1 : loss_scales_[label];
    }
    [[nodiscard]] double compute_probability(const LeafPrediction& prediction, std::size_t label, double count) const {
        return prediction.adjusted_weight > 0 ? count * get_class_scale(label) / prediction.adjusted_weight : 0;
    }

    PruneLoss kind_;
    std::size_t class_count_;
    std::vector<double> class_scales_;  ///< By class: the factor on its count in a prediction.
    std::vector<double> loss_scales_;   ///< By class: the factor on the loss of its rows.
    std::span<const double> class_weights_;
    std::span<const double> costs_;
};

/// Returns `counts`, multiplied by `class_weights` if that is not empty, normalized to sum to 1.
[[nodiscard]] std::vector<double> compute_class_probabilities(std::span<const double> counts,
                                                              std::span<const double> class_weights);

/// Returns the class that the counts of `output` predict under the class weights and costs of `dataset`.
[[nodiscard]] std::int32_t choose_output_label(const Output& output, const Dataset& dataset);

/// Sets each node's probabilities from its class-weighted counts. Does nothing if `class_weights` is empty.
void apply_class_weights(Tree& tree, std::span<const double> class_weights);

}  // namespace clearwood
