#pragma once

#include "data/dataset.hpp"

#include <clearwood/campaign.hpp>
#include <clearwood/evaluate.hpp>

#include <array>

namespace clearwood {

/// The members of `CampaignResult`, by their names in JSON.
inline constexpr std::array<std::pair<std::string_view, double CampaignResult::*>, 6> campaign_result_fields{
    {{"rows", &CampaignResult::rows},
     {"events", &CampaignResult::events},
     {"cost", &CampaignResult::cost},
     {"revenue", &CampaignResult::revenue},
     {"profit", &CampaignResult::profit},
     {"expected_profit", &CampaignResult::expected_profit}}};

/// Returns nullopt if no member of `options` is set. `evaluation` must have the `gains` and `positive` of `dataset`.
/// Throws a usage error if `options` is invalid, or if `model` is not a single tree.
[[nodiscard]] std::optional<Campaign> plan_campaign(const Model& model, const Evaluation& evaluation,
                                                    const Dataset& dataset, const CampaignOptions& options);

}  // namespace clearwood
