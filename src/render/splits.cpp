#include "core/format.hpp"
#include "core/json_writer.hpp"
#include "core/number_format.hpp"
#include "core/text.hpp"
#include "core/text_table.hpp"
#include "model/condition_format.hpp"
#include "model/significance_format.hpp"
#include "render/json_members.hpp"

#include <clearwood/option_table.hpp>
#include <clearwood/splits.hpp>

namespace clearwood {
namespace {

struct MetricColumn {
    std::string_view name;
    std::string_view title;
    double ColumnSplitMetrics::* value;
};

std::vector<MetricColumn> select_metric_columns(const Splits& node_splits) {
    if (!node_splits.target.has_levels()) {
        return {{"variance_reduction", "variance reduction", &ColumnSplitMetrics::variance_reduction},
                {"variance_reduction_binary", "best binary", &ColumnSplitMetrics::variance_reduction_binary},
                {"sd_reduction", "standard deviation reduction", &ColumnSplitMetrics::sd_reduction}};
    }
    return {{"entropy", "entropy", &ColumnSplitMetrics::entropy},
            {"gain", "gain", &ColumnSplitMetrics::gain},
            {"split_info", "split info", &ColumnSplitMetrics::split_info},
            {"gain_ratio", "gain ratio", &ColumnSplitMetrics::gain_ratio},
            {"gini", "Gini index", &ColumnSplitMetrics::gini},
            {"gini_binary", "best binary", &ColumnSplitMetrics::gini_binary}};
}

std::string format_four_decimals(double value) {
    return format_text("{:.4f}", value + 0.0);  // Adding zero turns -0.0 into 0.0.
}

std::string format_node_summary(const Splits& node_splits) {
    std::string filter;
    for (const std::string& condition : node_splits.where) {
        append_with_separator(filter, " and ", escape_control_characters(condition));
    }
    const std::string statistics =
        node_splits.target.has_levels()
            ? format_text("entropy {} bits, Gini index {}", format_four_decimals(node_splits.entropy),
                          format_four_decimals(node_splits.gini))
            : format_text("mean {}, variance {}, sd {}", format_mean(node_splits.rows.mean, node_splits.rows),
                          format_significant(node_splits.rows.deviance / node_splits.rows.weight, 6),
                          format_significant(compute_standard_deviation(node_splits.rows), 6));
    return format_text("{} of {}{}: {}\n", format_count_noun(node_splits.rows.weight, "row", "rows"),
                       quote_string(node_splits.target.name), filter.empty() ? "" : " where " + filter, statistics);
}

std::string format_split_metrics(const Splits& node_splits) {
    const bool is_classification = node_splits.target.has_levels();
    const std::vector<MetricColumn> metrics = select_metric_columns(node_splits);
    TextTable table{{"column"}};
    for (const MetricColumn& metric : metrics) {
        table[0].emplace_back(metric.title);
    }
    table[0].insert(table[0].end(), {is_classification ? "χ²" : "F", "df", "p"});
    for (const ColumnSplitMetrics& column : node_splits.columns) {
        std::vector<std::string>& row = table.emplace_back(1, column.name);
        for (const MetricColumn& metric : metrics) {
            row.push_back(is_classification ? format_four_decimals(column.*metric.value)
                                            : format_significant(column.*metric.value, 6));
        }
        const Significance& test = column.test;
        row.insert(row.end(), {test.value > 1e300 ? "∞" : format_four_decimals(test.value),
                               format_significant(test.df) +
                                   (is_classification ? "" : ", " + format_significant(test.residual_df)),
                               test.log_p > std::log(0.001) ? format_four_decimals(std::exp(test.log_p))
                                                            : format_from_log(test.log_p, 3)});
    }
    return "Split statistics, with one branch per level or two at the best cut, and one for missing values "
           "(unadjusted p):\n" +
           format_text_table(std::move(table));
}

std::string format_branch_statistics(const Splits& node_splits, std::size_t max_branches) {
    const bool is_classification = node_splits.target.has_levels();
    TextTable table{{"", "rows"}};
    std::ranges::copy(is_classification ? node_splits.target.levels : std::vector<std::string>{"mean"},
                      std::back_inserter(table[0]));
    table[0].emplace_back(is_classification ? "entropy" : "sd");
    const auto add_branch = [&](const ColumnSplitMetrics::Branch& branch) {
        std::vector<std::string> row{branch.condition, format_count(branch.rows.weight)};
        std::ranges::transform(branch.rows.counts, std::back_inserter(row), format_count);
        if (!is_classification) {
            row.push_back(format_mean(branch.rows.mean, node_splits.rows));
        }
        row.push_back(is_classification ? format_four_decimals(branch.entropy)
                                        : format_significant(compute_standard_deviation(branch.rows)));
        table.push_back(std::move(row));
    };
    add_branch({"all", node_splits.rows, node_splits.entropy});
    for (const ColumnSplitMetrics& column : node_splits.columns) {
        const std::size_t visible_count = std::min(max_branches, column.branches.size());
        table.resize(table.size() + (visible_count > 0 ? 1 : 0));
        std::ranges::for_each(std::span(column.branches).first(visible_count), add_branch);
        if (const auto hidden_count = static_cast<double>(column.branches.size() - visible_count); hidden_count > 0) {
            table.push_back({"… " + format_count_noun(hidden_count, "more branch", "more branches")});
        }
    }
    return "Branch statistics:\n" + format_text_table(std::move(table));
}

std::string format_learner_choices(const Splits& node_splits) {
    TextTable table;
    for (const LearnerChoice& choice : node_splits.choices) {
        table.push_back({std::string(info_of(choice.learner).title), choice.column.empty() ? "no split" : choice.column,
                         choice.branches.empty() ? choice.reason : choice.reason + ": " + choice.branches});
    }
    return "Split selected by each learner, before pruning, with its own bins, penalties and missing values:\n" +
           format_text_table(std::move(table), 3);
}

void write_node_output(JsonWriter& json, const Output& output) {
    json.write_key("rows").write_number(output.weight);
    if (output.counts.empty()) {
        write_json_members(json, {{"mean", output.mean}, {"sd", compute_standard_deviation(output)}});
    } else {
        json.write_key("counts").write_number_array(output.counts);
    }
}

}  // namespace

std::string to_text(const Splits& node_splits, std::size_t max_branches) {
    return format_node_summary(node_splits) + '\n' + format_split_metrics(node_splits) + '\n' +
           format_branch_statistics(node_splits, max_branches) + '\n' + format_learner_choices(node_splits);
}

std::string to_json(const Splits& node_splits) {
    const bool is_classification = node_splits.target.has_levels();
    JsonWriter json;
    const auto write_string = [&](const std::string& text) { json.write_string(text); };
    json.open('{').start_line().write_key("target").write_string(node_splits.target.name);
    json.start_line().write_key("classes").write_array(node_splits.target.levels, write_string);
    write_node_output(json.start_line().write_key("where").write_array(node_splits.where, write_string).start_line(),
                      node_splits.rows);
    write_json_members(json.start_line(), {{"entropy", node_splits.entropy}, {"gini", node_splits.gini}});
    json.start_line().write_key("columns");
    json.write_multiline_array(node_splits.columns, [&](const ColumnSplitMetrics& column) {
        json.open('{').write_key("name").write_string(column.name);
        for (const MetricColumn& metric : select_metric_columns(node_splits)) {
            json.write_key(metric.name).write_number(column.*metric.value);
        }
        write_json_members(json, {{is_classification ? "chi_square" : "f", column.test.value}, {"df", column.test.df}});
        write_json_members(json, {{"p_value", std::exp(column.test.log_p)}, {"log_p", column.test.log_p}});
        json.write_key("branches").write_multiline_array(column.branches, [&](const auto& branch) {
            write_node_output(json.open('{').write_key("condition").write_string(branch.condition), branch.rows);
            json.write_key("entropy").write_number(branch.entropy).close('}');
        });
        json.close('}');
    });
    json.start_line().write_key("choices").write_multiline_array(node_splits.choices, [&](const LearnerChoice& choice) {
        json.open('{').write_key("learner").write_string(info_of(choice.learner).name).write_key("column");
        choice.column.empty() ? json.write_literal("null") : json.write_string(choice.column);
        write_json_members(json, {{"branches", choice.branches}, {"reason", choice.reason}}).close('}');
    });
    json.start_line().write_key("notes").write_multiline_array(node_splits.notes, write_string);
    return json.start_line().close('}').finish();
}

}  // namespace clearwood
