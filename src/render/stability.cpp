#include "core/format.hpp"
#include "core/json_writer.hpp"
#include "core/number_format.hpp"
#include "core/text.hpp"
#include "core/text_table.hpp"
#include "render/footnotes.hpp"
#include "render/json_members.hpp"
#include "render/model_title.hpp"

#include <clearwood/stability.hpp>

#include <ranges>

namespace clearwood {
namespace {

/// Formats at most `max_rows` of `items` under `title` and `header`; nothing if there are none.
template <class Item, class FormatItem>
std::string format_stability_section(std::string_view title, std::vector<std::string> header,
                                     std::string_view alignment, const std::vector<Item>& items, std::size_t max_rows,
                                     const FormatItem& format_item) {
    if (items.empty()) {
        return "";
    }
    TextTable table{std::move(header)};
    std::ranges::transform(std::span(items).first(std::min(max_rows, items.size())), std::back_inserter(table),
                           format_item);
    std::string text = format_text("\n{}\n{}", title, format_aligned_columns(table, alignment, 2));
    if (items.size() > max_rows) {
        text += format_text("  … and {} more\n", format_count(static_cast<double>(items.size() - max_rows)));
    }
    return text;
}

std::string format_leaf_intervals(const Stability& stability, const Model& model, std::size_t max_rows) {
    std::vector<LeafStability> leaves = stability.leaves;
    if (leaves.empty()) {
        return "";
    }
    if (leaves.size() > max_rows) {
        std::ranges::stable_sort(leaves, std::greater{}, &LeafStability::rows);
    }
    const bool is_regression = !model.schema.classifies();
    const bool has_class_column = !is_regression && stability.event_class.empty();
    const auto format_value = [&](double value) {
        return is_regression ? format_significant(value) : format_percent(value);
    };
    const auto format_range = [&](double low, double high) {
        return std::isnan(low) ? "" : format_text("{} to {}", format_value(low), format_value(high));
    };
    const auto make_row = [&](std::vector<std::string> cells) {
        if (!has_class_column) {
            cells.erase(cells.begin() + 2);
        }
        return cells;
    };
    const std::string quantity = is_regression      ? "mean"
                                 : has_class_column ? "rate of its class"
                                                    : "rate of " + quote_string(stability.event_class);
    const char* row_kind = std::holds_alternative<Tree>(model.members.front()) ? "leaf" : "rule";
    std::string text = format_stability_section(
        format_text("Each {}'s {}, and the mean predictions for its rows", row_kind, quantity),
        make_row({row_kind, "rows", "class", "observed", "interval", "predicted", "in refits", "conditions"}),
        has_class_column ? "rrlrrrrl" : "rrrrrrl", leaves, max_rows, [&](const LeafStability& leaf) {
            return make_row({std::to_string(leaf.number), format_count(leaf.rows),
                             escape_control_characters(leaf.label), format_value(leaf.observed),
                             format_range(leaf.low, leaf.high), format_value(leaf.predicted),
                             format_range(leaf.refit_low, leaf.refit_high), leaf.conditions});
        });
    for (const std::string_view legend : describe_default_markers(model)) {
        text += format_text("  {}\n", legend);
    }
    return text;
}

}  // namespace

std::string to_text(const Stability& stability, const Model& model, std::size_t max_rows) {
    std::string text = format_text("Refitted on {} of {}. Intervals are {}%.\nSize: {}; in refits, {} to {}.\n",
                                   format_count_noun(stability.n_resamples, "bootstrap sample", "bootstrap samples"),
                                   stability.resampled, format_significant(100 * stability.confidence_level, 6),
                                   format_model_size(model), format_count(stability.leaf_count_low),
                                   format_count(stability.leaf_count_high));
    text += format_stability_section(
        "Columns", {"column", "in model", "in refits", "at root", "importance", "in refits"}, "lrrrrr",
        stability.columns, max_rows, [](const ColumnStability& column) -> std::vector<std::string> {
            return {
                escape_control_characters(column.column),
                column.is_used ? "yes" : "no",
                format_percent(column.frequency),
                std::isnan(column.root_frequency) ? "" : format_percent(column.root_frequency),
                format_percent(column.importance),
                format_text("{} to {}", format_percent(column.importance_low), format_percent(column.importance_high))};
        });
    text += format_stability_section(
        "Thresholds, and the refits that have one within 5% of the rows", {"threshold", "in refits", "nearest"}, "lrr",
        stability.thresholds, max_rows, [](const ThresholdStability& threshold) -> std::vector<std::string> {
            return {threshold.condition, format_percent(threshold.frequency), threshold.interval};
        });
    return text + format_leaf_intervals(stability, model, max_rows);
}

std::string to_json(const Stability& stability) {
    JsonWriter json;
    json.open('{').start_line();
    write_json_members(json, {{"n_resamples", stability.n_resamples},
                              {"confidence_level", stability.confidence_level},
                              {"leaf_count", stability.leaf_count},
                              {"leaf_count_low", stability.leaf_count_low},
                              {"leaf_count_high", stability.leaf_count_high}});
    write_json_members(json.start_line(), {{"resampled", stability.resampled}, {"event_class", stability.event_class}});
    json.start_line().write_key("columns").write_multiline_array(stability.columns, [&](const ColumnStability& column) {
        write_json_members(json.open('{'), {{"column", column.column}, {"is_used", column.is_used}});
        write_json_members(json, {{"frequency", column.frequency},
                                  {"root_frequency", column.root_frequency},
                                  {"importance", column.importance},
                                  {"importance_low", column.importance_low},
                                  {"importance_high", column.importance_high}});
        json.close('}');
    });
    json.start_line().write_key("thresholds");
    json.write_multiline_array(stability.thresholds, [&](const ThresholdStability& threshold) {
        json.open('{').write_key("column").write_string(threshold.column);
        write_json_members(json, {{"threshold", threshold.threshold},
                                  {"frequency", threshold.frequency},
                                  {"low", threshold.low},
                                  {"high", threshold.high}});
        write_json_members(json, {{"condition", threshold.condition}, {"interval", threshold.interval}}).close('}');
    });
    json.start_line().write_key("leaves").write_multiline_array(stability.leaves, [&](const LeafStability& leaf) {
        json.open('{').write_key("number").write_number(leaf.number).write_key("label").write_string(leaf.label);
        write_json_members(json, {{"rows", leaf.rows},
                                  {"observed", leaf.observed},
                                  {"low", leaf.low},
                                  {"high", leaf.high},
                                  {"predicted", leaf.predicted},
                                  {"refit_low", leaf.refit_low},
                                  {"refit_high", leaf.refit_high}});
        json.write_key("conditions").write_string(leaf.conditions).close('}');
    });
    return json.start_line().close('}').finish();
}

}  // namespace clearwood
