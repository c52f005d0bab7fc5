#pragma once

// The profit of acting on the rows of each leaf, and the best leaves within a budget. `evaluate` computes them.

#include <clearwood/table.hpp>

#include <cstdint>
#include <optional>
#include <vector>

namespace clearwood {

/// The economics of a campaign. All amounts are in one currency, and are finite and non-negative.
struct CampaignOptions {
    /// Revenue per event or, in regression, per unit of the target. If it is unset, there is no campaign.
    std::optional<double> revenue{};
    std::optional<double> cost{};    ///< Cost per selected row; 0 if unset.
    std::optional<double> budget{};  ///< Maximum total cost on the evaluated rows; unlimited if unset.
};

/// The result of selecting some of the evaluated rows. Rows count by their weights, each in the one leaf by which
/// `ExportOptions::nodes` selects it.
struct CampaignResult {
    double rows = 0;     ///< Total weight of the rows.
    double events = 0;   ///< Total weight of their events or, in regression, the sum of their targets.
    double cost = 0;     ///< `rows` times the cost per row.
    double revenue = 0;  ///< `events` times the revenue per event.
    double profit = 0;   ///< `revenue - cost`.
    /// The profit if each leaf had its event rate or mean of training. It does not depend on the evaluated targets.
    double expected_profit = 0;
};

/// One leaf of a campaign.
struct CampaignLeaf {
    std::int32_t number = 0;  ///< Node number.
    /// The event rate or mean in training; with `priors` or smoothing, the model's prediction of it.
    double expected_rate = blank;
    CampaignResult result{};   ///< The result of selecting this leaf alone.
    bool is_selected = false;  ///< Whether it is one of `Campaign::nodes`.
};

/// The set of whole leaves that maximizes the expected profit within the budget. The evaluated targets have no effect
/// on the selection, so on rows that did not train the model, `selected.profit` is an unbiased estimate.
struct Campaign {
    CampaignOptions options{};           ///< The options that it was computed with.
    std::vector<CampaignLeaf> leaves{};  ///< Parallel to `Evaluation::gains`.
    std::vector<std::int32_t> nodes{};   ///< Numbers of the selected leaves, ascending, for the SQL export.
    CampaignResult selected{};           ///< The result of the selected leaves.
    CampaignResult all{};                ///< The result of selecting every row.
    /// 0 if the selection is optimal. If the search reached its work limit, the most expected profit that it may lack.
    double optimality_gap = 0;
};

}  // namespace clearwood
