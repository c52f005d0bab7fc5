#include "evaluate/campaign.hpp"

#include "core/errors.hpp"
#include "core/option_spelling.hpp"
#include "evaluate/knapsack.hpp"
#include "grow/row_partitioner.hpp"
#include "model/output_statistics.hpp"
#include "model/routing.hpp"

namespace clearwood {
namespace {

void validate_campaign(const Model& model, const CampaignOptions& options) {
    for (const auto& [name, amount] :
         {std::pair{"revenue", options.revenue}, {"cost", options.cost}, {"budget", options.budget}}) {
        if (amount && !(std::isfinite(*amount) && *amount >= 0)) {
            throw_usage_error("{} must be a finite number >= 0, got {}", format_option(name), *amount);
        }
        if (amount && !options.revenue) {
            throw_usage_error("{} requires {}, the revenue per {}", format_option(name), format_option("revenue"),
                              model.schema.classifies() ? "event" : "unit of the target");
        }
    }
    if (options.budget && options.cost.value_or(0) == 0) {
        throw_usage_error("{} requires a positive {}, the cost per row", format_option("budget"),
                          format_option("cost"));
    }
    if (model.members.size() > 1 || !std::holds_alternative<Tree>(model.members.front())) {
        throw_usage_error("{} requires a single tree, whose leaves are disjoint, but this model is {}",
                          format_option("revenue"), model.members.size() > 1 ? "an ensemble" : "a rule set");
    }
}

/// Class weights distort the probabilities on purpose, so the training frequency is used unless priors or smoothing
/// make the probability a better estimate of the population's rate.
double get_expected_rate(const Model& model, const GainsRow& row, std::size_t event_class) {
    const auto& tree = std::get<Tree>(model.members.front());
    const Output& output = tree.nodes[row.number].output;
    if (!model.schema.classifies()) {
        return output.mean;
    }
    const bool has_class_weights = model.options.balanced || !model.options.class_weight.empty();
    const bool uses_probability =
        !model.options.priors.empty() || (!has_class_weights && (tree.is_smoothed || output.weight == 0));
    return uses_probability ? output.probability(event_class) : row.training_rate;
}

/// Returns the statistics of each leaf, by node index. A row cannot be contacted in part, so it counts in one leaf.
std::vector<Output> compute_whole_row_outputs(const Model& model, const Dataset& dataset) {
    const Tree tree = remove_fractional_routing(std::get<Tree>(model.members.front()));
    std::vector<Output> outputs(tree.nodes.size(), compute_output(dataset, {}));
    RowPartitioner{dataset, {}}.traverse_tree(tree, dataset.samples,
                                              [&](std::int32_t node, std::span<const Sample> samples) {
                                                  if (tree.nodes[node].is_leaf()) {
                                                      outputs[node] = compute_output(dataset, samples);
                                                  }
                                                  return true;
                                              });
    return outputs;
}

void accumulate_result(CampaignResult& total, const CampaignResult& result) {
    for (const auto& [name, member] : campaign_result_fields) {
        total.*member += result.*member;
    }
}

}  // namespace

std::optional<Campaign> plan_campaign(const Model& model, const Evaluation& evaluation, const Dataset& dataset,
                                      const CampaignOptions& options) {
    if (!options.revenue && !options.cost && !options.budget) {
        return std::nullopt;
    }
    validate_campaign(model, options);
    const double revenue = options.revenue.value_or(0);
    const double cost = options.cost.value_or(0);
    Campaign campaign{.options = options};
    std::vector<KnapsackItem> items;
    const std::vector<Output> outputs = compute_whole_row_outputs(model, dataset);
    for (const GainsRow& row : evaluation.gains) {
        const Output& output = outputs[row.number];
        const double rows = output.weight;
        const double events = model.schema.classifies() ? output.counts[evaluation.positive] : rows * output.mean;
        const double expected_rate = get_expected_rate(model, row, evaluation.positive);
        // A leaf at the break-even rate, up to rounding, is not profitable. Nor is one without an expected rate.
        const double margin = std::isnan(expected_rate) ? -cost : revenue * expected_rate - cost;
        const bool is_profitable = margin > 1e-12 * cost;
        campaign.leaves.push_back({.number = row.number,
                                   .expected_rate = expected_rate,
                                   .result = {.rows = rows,
                                              .events = events,
                                              .cost = cost * rows,
                                              .revenue = revenue * events,
                                              .profit = revenue * events - cost * rows,
                                              .expected_profit = margin * rows},
                                   .is_selected = is_profitable});
        items.push_back({rows, is_profitable ? margin * rows : 0});
        accumulate_result(campaign.all, campaign.leaves.back().result);
    }
    if (!std::isfinite(campaign.all.profit) || !std::isfinite(campaign.all.expected_profit)) {
        throw_usage_error("the profit overflows with {} {} and {} {}; use a larger unit of currency",
                          format_option("revenue"), revenue, format_option("cost"), cost);
    }
    if (options.budget) {
        const KnapsackSolution solution = solve_knapsack(items, *options.budget / cost);
        campaign.optimality_gap = solution.gap;
        for (std::size_t index = 0; index < items.size(); ++index) {
            campaign.leaves[index].is_selected = solution.is_selected[index];
        }
    }
    for (const CampaignLeaf& leaf : campaign.leaves) {
        if (leaf.is_selected) {
            campaign.nodes.push_back(leaf.number);
            accumulate_result(campaign.selected, leaf.result);
        }
    }
    std::ranges::sort(campaign.nodes);
    return campaign;
}

}  // namespace clearwood
