#pragma once

#include "grow/backend.hpp"
#include "prune/weakest_link.hpp"

namespace clearwood {

/// Evaluates the nested subtrees of one tree on held-out rows. It holds a reference to `loss`, but none to the tree.
/// Losses are computed from exact per-node sums, so they do not depend on how the rows are distributed.
///
/// A parameter `alphas` is in descending order, and the result has one element for the optimal subtree at each alpha.
class HoldoutEvaluation {
public:
    HoldoutEvaluation(const Tree& tree, std::span<const double> node_alphas, const PruningLoss& loss,
                      const Backend& backend, const RowSetHandle& holdout_rows);

    [[nodiscard]] double get_total_weight() const { return total_weight_; }

    /// Returns Σ weight × loss over the held-out rows.
    [[nodiscard]] std::vector<double> compute_losses(std::span<const double> alphas) const;

    /// Returns Σ weight × d². If `is_paired`, d is a row's loss minus its loss at the last alpha; otherwise d is the
    /// loss itself. Regression is always paired.
    [[nodiscard]] std::vector<double> compute_squared_differences(std::span<const double> alphas, bool is_paired) const;

    /// Appends the held-out rows and their predictions at `alpha` to `findings`; nothing for a distributed backend.
    void append_predictions(double alpha, std::span<const double> class_weights, Findings& findings) const;

private:
    /// A tree node that held-out rows reach and that is a leaf at some alpha. Below, "node" is an index in `nodes_`.
    struct PathNode {
        std::int32_t parent;  // The node that replaces this one once alpha reaches the parent's; −1 at the root.
        double alpha;
        SparseSums holdout_sums;
        double mean;                  // Regression only.
        LeafPrediction prediction{};  // Classification only.
    };

    /// Returns Σ weight × (target − `prediction`)² over the rows of `node`.
    [[nodiscard]] double compute_squared_error(const PathNode& node, double prediction) const;
    /// Returns Σ weight × d² over the rows of `node`, where d is a row's loss at `ancestor`, minus its loss at `node`
    /// if `is_paired`.
    [[nodiscard]] double compute_squared_difference(const PathNode& node, const PathNode& ancestor,
                                                    bool is_paired) const;
    [[nodiscard]] std::int32_t find_leaf_at_alpha(std::int32_t node, double alpha) const;
    /// Returns, for each alpha, the sum of `node_values` over the leaves of the optimal subtree.
    [[nodiscard]] std::vector<double> accumulate_by_alpha(std::span<const double> node_values,
                                                          std::span<const double> alphas) const;

    const PruningLoss* loss_;
    StatisticsEncoding encoding_;
    double total_weight_ = 0;
    std::vector<PathNode> nodes_;
    std::vector<RoutingResult::SampleLeaf> sample_leaves_;  // Sorted by row; `leaf` is the deepest node reached.
};

enum class StandardErrorRule : std::uint8_t {
    none,      ///< Selects the tree of minimum loss.
    paired,    ///< Selects the smallest tree within one standard error of its per-row difference from that tree.
    unpaired,  ///< Selects the smallest tree within one standard error of the minimum loss (Breiman's 1-SE rule).
};

/// Stores the held-out losses and standard errors in `steps`, and returns the index of the step that `rule` selects
/// among the first `allowed_step_count`. `variance_scale` multiplies the variances, as a design effect does.
std::size_t select_pruning_step(std::span<PruningStep> steps, std::size_t allowed_step_count,
                                std::span<const HoldoutEvaluation> evaluations, StandardErrorRule rule,
                                double variance_scale);

/// Returns, for each step, the geometric mean of the ends of the alpha interval in which its tree is optimal.
[[nodiscard]] std::vector<double> compute_geometric_alphas(std::span<const PruningStep> steps);

}  // namespace clearwood
