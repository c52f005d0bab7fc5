#include "render/campaign.hpp"

#include "core/format.hpp"
#include "core/number_format.hpp"
#include "core/option_spelling.hpp"
#include "core/text.hpp"
#include "core/text_table.hpp"
#include "evaluate/campaign.hpp"
#include "model/condition_format.hpp"
#include "model/output_statistics.hpp"

namespace clearwood {
namespace {

/// Examples: `-1,250`, `12.5`.
std::string format_amount(double amount) {
    return (amount < 0 ? "-" : "") + format_count(std::abs(amount));
}

std::string format_campaign_heading(const Evaluation& evaluation, const Campaign& campaign, const Model& model) {
    const auto& [revenue, cost, budget] = campaign.options;
    const bool is_classification = model.schema.classifies();
    return format_text("Campaign{}: revenue {} per {}, cost {} per row{}\n",
                       is_classification ? " for " + quote_string(evaluation.classes[evaluation.positive]) : "",
                       format_shortest(revenue.value_or(0)),
                       is_classification ? "event" : "unit of " + quote_string(model.schema.target.name),
                       format_shortest(cost.value_or(0)), budget ? ", budget " + format_shortest(*budget) : "");
}

std::string format_campaign_table(const Campaign& campaign, const Model& model, std::size_t max_rows) {
    const bool is_classification = model.schema.classifies();
    const auto format_rate = [&](double rate) {
        return std::isnan(rate)    ? ""
               : is_classification ? format_percent(rate)
                                   : format_mean(rate, get_root_output(model.members.front()));
    };
    const char* rate_title = is_classification ? "event rate" : "mean";
    TextTable table{{"leaf", "rows", is_classification ? "events" : "sum", rate_title, "cost", "revenue", "profit",
                     is_classification ? "expected rate" : "expected mean", "expected profit"}};
    const auto add_row = [&](std::string name, const CampaignResult& result, double expected_rate) {
        table.push_back({std::move(name), format_count(result.rows), format_amount(result.events),
                         format_rate(result.rows > 0 ? result.events / result.rows : blank), format_amount(result.cost),
                         format_amount(result.revenue), format_amount(result.profit), format_rate(expected_rate),
                         format_amount(result.expected_profit)});
    };
    std::vector<CampaignLeaf> leaves = campaign.leaves;
    std::ranges::stable_partition(leaves, &CampaignLeaf::is_selected);
    for (const CampaignLeaf& leaf : std::span(leaves).first(std::min(max_rows, leaves.size()))) {
        add_row(format_text("{}{}", leaf.is_selected ? "✓ " : "", leaf.number), leaf.result, leaf.expected_rate);
    }
    if (max_rows < leaves.size()) {
        table.push_back({format_text("… {} more", format_count(static_cast<double>(leaves.size() - max_rows)))});
    }
    add_row("✓ selected", campaign.selected, blank);
    add_row("all rows", campaign.all, blank);
    return format_aligned_columns(table, "rrrrrrrrr", 2);
}

std::string format_campaign_selection(const Campaign& campaign) {
    if (campaign.nodes.empty()) {
        const bool has_profitable_leaf = std::ranges::any_of(campaign.leaves, [](const CampaignLeaf& leaf) {
            return leaf.result.expected_profit > 1e-12 * leaf.result.cost;
        });
        return has_profitable_leaf ? "No leaf is selected: each profitable leaf costs more than the budget.\n"
                                   : "No leaf is selected: none is expected to be profitable.\n";
    }
    std::string nodes;
    for (const std::int32_t number : campaign.nodes) {
        append_with_separator(nodes, ",", std::to_string(number));
    }
    const std::string gap_note =
        campaign.optimality_gap > 0
            ? format_text("The search reached its work limit: the maximum expected profit is at most {} higher.\n",
                          format_amount(campaign.optimality_gap))
            : "";
    return format_text("{}To select these leaves' rows, export to SQL with {} {}\n", gap_note, format_option("nodes"),
                       nodes);
}

JsonWriter& write_campaign_result(JsonWriter& json, const CampaignResult& result) {
    for (const auto& [name, member] : campaign_result_fields) {
        json.write_key(name).write_number(result.*member);
    }
    return json;
}

}  // namespace

std::string format_campaign(const Evaluation& evaluation, const Model& model, std::size_t max_rows) {
    if (!evaluation.campaign) {
        return "";
    }
    const Campaign& campaign = *evaluation.campaign;
    return format_text(
        "\n{}{}\nThe selection maximizes the expected profit{}. Expected {} come from training.\n"
        "Rows, cost, revenue and profit are measured on the {}.\n{}",
        format_campaign_heading(evaluation, campaign, model), format_campaign_table(campaign, model, max_rows),
        campaign.options.budget ? " within the budget" : "", model.schema.classifies() ? "rates" : "means",
        format_count_noun(static_cast<double>(evaluation.rows), "evaluated row", "evaluated rows"),
        format_campaign_selection(campaign));
}

void write_campaign(JsonWriter& json, const Evaluation& evaluation) {
    if (!evaluation.campaign) {
        return;
    }
    const Campaign& campaign = *evaluation.campaign;
    json.start_line().write_key("campaign").open('{');
    json.start_line().write_key("revenue").write_number(campaign.options.revenue.value_or(0));
    json.write_key("cost").write_number(campaign.options.cost.value_or(0));
    json.write_key("budget").write_number(campaign.options.budget.value_or(blank));
    json.start_line().write_key("nodes").write_number_array(campaign.nodes);
    json.write_key("optimality_gap").write_number(campaign.optimality_gap);
    write_campaign_result(json.start_line().write_key("selected").open('{'), campaign.selected).close('}');
    write_campaign_result(json.start_line().write_key("all").open('{'), campaign.all).close('}');
    json.start_line().write_key("leaves").write_multiline_array(campaign.leaves, [&](const CampaignLeaf& leaf) {
        write_campaign_result(json.open('{').write_key("leaf").write_number(leaf.number), leaf.result);
        json.write_key("expected_rate").write_number(leaf.expected_rate);
        json.write_key("selected").write_literal(leaf.is_selected ? "true" : "false").close('}');
    });
    json.start_line().close('}');
}

std::string format_campaign_csv_header(const Evaluation& evaluation) {
    if (!evaluation.campaign) {
        return "";
    }
    std::string text;
    for (const auto& [name, member] : campaign_result_fields) {
        // The gains table has its own `rows`, in which a row may count in several leaves.
        text.append(member == &CampaignResult::rows ? ",campaign_" : ",").append(name);
    }
    return text + ",selected";
}

std::string format_campaign_csv_fields(const Evaluation& evaluation, std::size_t index) {
    if (!evaluation.campaign) {
        return "";
    }
    const CampaignLeaf& leaf = evaluation.campaign->leaves[index];
    std::string text;
    for (const auto& [name, member] : campaign_result_fields) {
        text.append(",").append(format_shortest(leaf.result.*member));
    }
    return text + (leaf.is_selected ? ",true" : ",false");
}

}  // namespace clearwood
