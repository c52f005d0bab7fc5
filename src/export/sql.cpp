#include "core/errors.hpp"
#include "core/option_spelling.hpp"
#include "core/text.hpp"
#include "export/class_labels.hpp"
#include "export/formats.hpp"
#include "export/sql_selection.hpp"
#include "export/sql_source.hpp"
#include "export/sql_tree.hpp"
#include "model/leaf_prediction.hpp"

#include <map>
#include <ranges>

namespace clearwood {
namespace {

using SqlExpressions = std::vector<std::string>;

constexpr std::size_t max_sql_column_count = 1600;  ///< PostgreSQL's limit; SQLite and DuckDB allow more.

/// If the inputs' conversions may be inlined, a filter on the query can use the table's indexes. But each reference to
/// an input then repeats its conversion, which makes a large query slow to plan and to run.
constexpr std::size_t max_inlined_reference_count = 32;

/// Each stage is a common table expression that selects from the previous one. A value that is used more than once
/// becomes a column of a stage.
enum class Stage : std::uint8_t { sums, probabilities, costs, labels, votes, vote_probabilities, vote_costs };

class SqlQueryWriter {
public:
    SqlQueryWriter(const Model& model, const ExportOptions& options)
        : model_(model), options_(options), dialect_(find_sql_dialect(options.dialect)), sql_(model.schema, dialect_) {
        for (const Member& member : model.members) {
            ir_members_.push_back(lower_to_ir(member, model));
        }
        for (const std::string& label : model.schema.target.levels) {
            class_literals_.push_back(options.integer_labels ? std::to_string(parse_integer_label(label))
                                                             : dialect_.format_string_literal(label));
            class_index_literals_.push_back(std::to_string(class_index_literals_.size()));
        }
    }

    std::string format_query() {
        const MemberOutputs model_outputs = class_literals_.empty()   ? format_regression()
                                            : ir_members_.size() == 1 ? format_single_classifier()
                                                                      : format_ensemble_vote();
        // If there are stages, only the first can read the input table.
        const auto forward_from_table = [&](std::string value) {
            return stages_.empty() ? value : add_stage_column(Stage::sums, std::move(value));
        };
        SqlExpressions select_list;
        for (const std::string& column : options_.keep) {
            select_list.push_back(forward_from_table("t." + format_kept_column_alias(select_list.size())) + " AS " +
                                  dialect_.quote_identifier(column));
        }
        select_list.push_back(model_outputs.prediction + " AS prediction");
        for (std::size_t label = 0; options_.probabilities && label < class_literals_.size(); ++label) {
            select_list.push_back(sql_.cast_to_double(model_outputs.probabilities[label]) + " AS " +
                                  dialect_.quote_identifier("p_" + model_.schema.target.levels[label]));
        }
        if (options_.leaf) {
            const auto format_node_index = [](std::int32_t index) { return std::to_string(index); };
            select_list.push_back(
                forward_from_table(format_case_expression(ir_members_.front(), sql_, format_node_index)) + " AS leaf");
        }
        reject_kept_output_names();
        if (std::max(stage_column_count_, select_list.size()) > max_sql_column_count) {
            throw_usage_error(
                "cannot export to SQL: the query needs {} columns, but the database limit is {}; reduce {} or the "
                "number of classes, or export to C or Python",
                std::max(stage_column_count_, select_list.size()), max_sql_column_count, format_option("trials"));
        }
        return assemble_query(select_list);
    }

private:
    struct MemberOutputs {
        std::string prediction{};
        SqlExpressions probabilities{};
    };

    /// An engine would rename the second of two columns with one name, so that the name would denote the kept column.
    void reject_kept_output_names() const {
        for (const std::string& name : options_.keep) {
            const bool is_probability =
                name.starts_with("p_") && std::ranges::contains(model_.schema.target.levels, name.substr(2));
            if (fold_case(name) == "prediction" || (options_.leaf && fold_case(name) == "leaf") ||
                (options_.probabilities && is_probability)) {
                throw_usage_error("the output would have two columns named {}; remove it from {}", quote_string(name),
                                  format_option("keep"));
            }
        }
    }

    std::string add_stage_column(Stage stage, std::string value) {
        std::string name = format_text("v{}", ++stage_column_count_);
        // Each stage but the first also selects all columns of the previous one.
        SqlExpressions& columns = stages_.try_emplace(stage, stage == Stage::sums ? 0 : 1, "t.*").first->second;
        columns.push_back(std::move(value) + " AS " + name);
        return name;
    }

    std::string format_leaf_value(const IrMember& ir_member, std::int32_t index, std::size_t label) {
        const IrNode& leaf = ir_member.nodes[index];
        return leaf.equation != nullptr ? sql_.format_linear_expression(*leaf.equation)
                                        : sql_.format_number(leaf.values[label]);
    }

    /// Formats the sum of weight * value over the matching rules.
    std::string format_weighted_rule_sum(const IrMember& ir_member, LeafValueFormatter format_value) {
        SqlExpressions terms{sql_.format_number(0)};
        for (const IrEdge& edge : ir_member.get_rule_edges()) {
            if (const std::string value = format_value(edge.child_index); value != terms.front()) {
                const std::string weight = sql_.format_number(edge.fraction);
                terms.push_back(sql_.format_conditional(
                    sql_.format_predicate(edge.predicate),
                    value == sql_.format_number(1) ? weight : format_text("{} * ({})", weight, value), terms.front()));
            }
        }
        return join_operands(std::move(terms), "\n    + ");
    }

    /// Adds stage columns for the probabilities or the regression value of `ir_member`. Returns their names and, for
    /// voting rules, the condition that any rule matches.
    std::pair<SqlExpressions, std::string> add_member_value_columns(const IrMember& ir_member) {
        SqlExpressions values;
        const bool is_voting = ir_member.kind == IrMember::IrKind::voting_rules;
        for (std::size_t label = 0; label < std::max<std::size_t>(class_literals_.size(), 1); ++label) {
            if (ir_member.kind == IrMember::IrKind::weighted_tree && label > 0 && label + 1 == class_literals_.size()) {
                // The last probability is the complement of the others, which avoids one long sum.
                const std::string remainder =
                    format_text("{} - ({})", sql_.format_number(1), join_operands(values, " + "));
                values.push_back(
                    add_stage_column(Stage::probabilities,
                                     sql_.format_conditional(remainder + " > 0", remainder, sql_.format_number(0))));
                break;
            }
            const auto format_value = [&](std::int32_t index) { return format_leaf_value(ir_member, index, label); };
            values.push_back(add_stage_column(Stage::sums, is_voting ? format_weighted_rule_sum(ir_member, format_value)
                                                           : ir_member.has_single_leaf_routing()
                                                               ? format_case_expression(ir_member, sql_, format_value)
                                                               : format_weighted_sum(ir_member, sql_, format_value)));
        }
        if (!is_voting) {
            return {values, ""};
        }
        const auto format_one = [&](std::int32_t) { return sql_.format_number(1); };
        const std::string total = class_literals_.empty()
                                      ? add_stage_column(Stage::sums, format_weighted_rule_sum(ir_member, format_one))
                                      : '(' + join_operands(values, " + ") + ')';
        for (std::size_t label = 0; label < values.size(); ++label) {
            const std::string default_value = format_leaf_value(ir_member, 0, label);
            values[label] = add_stage_column(
                Stage::probabilities,
                sql_.format_conditional(
                    total + " > 0", values[label] + " / " + total,
                    class_literals_.empty() ? add_stage_column(Stage::sums, default_value) : default_value));
        }
        return {values, total + " > 0"};
    }

    /// Formats the element of `label_literals` with the minimum expected cost or, without costs, the maximum
    /// probability. The query selects the first class whose score is within the tolerance of all later scores, and so
    /// of the maximum. The event class of `threshold` is selected only if it reaches that threshold.
    [[nodiscard]] std::string format_best_label(const SqlExpressions& probabilities,
                                                const SqlExpressions& label_literals, Stage cost_stage,
                                                const std::optional<DecisionThreshold>& threshold) {
        SqlExpressions scores = probabilities;
        SqlExpressions literals = label_literals;
        std::string when_clauses;
        if (threshold) {
            const std::int32_t event_label = threshold->label;
            when_clauses = format_text("\n    WHEN {} >= {} THEN {}", scores[event_label],
                                       sql_.format_number(compute_cutoff(*threshold)), literals[event_label]);
            scores.erase(scores.begin() + event_label);
            literals.erase(literals.begin() + event_label);
        }
        for (std::size_t label = 0; !model_.costs.empty() && label < probabilities.size(); ++label) {
            SqlExpressions terms;
            for (std::size_t true_label = 0; true_label < probabilities.size(); ++true_label) {
                terms.push_back(probabilities[true_label] + " * " +
                                sql_.format_number(model_.costs[true_label * probabilities.size() + label]));
            }
            scores[label] = add_stage_column(cost_stage, "-(" + join_operands(std::move(terms), " + ") + ')');
        }
        const std::string tolerance = sql_.format_number(compute_tie_tolerance(model_.costs));
        for (std::size_t label = 0; label + 1 < scores.size(); ++label) {
            SqlExpressions comparisons;
            for (const std::string& later_score : std::span(scores).subspan(label + 1)) {
                comparisons.push_back(format_text("{} >= {} - {}", scores[label], later_score, tolerance));
            }
            when_clauses +=
                format_text("\n    WHEN {} THEN {}", join_operands(std::move(comparisons), " AND "), literals[label]);
        }
        return when_clauses.empty() ? literals.front()
                                    : format_text("CASE{}\n    ELSE {}\n  END", when_clauses, literals.back());
    }

    /// Formats the outputs of a member that averages several leaves or rules.
    MemberOutputs format_weighted_classifier(const IrMember& ir_member, const SqlExpressions& label_literals) {
        const auto [probabilities, any_rule_matches] = add_member_value_columns(ir_member);
        const std::string predicted_label = format_best_label(
            probabilities, label_literals, Stage::costs, ir_members_.size() == 1 ? model_.threshold : std::nullopt);
        return {any_rule_matches.empty() ? predicted_label
                                         : sql_.format_conditional(any_rule_matches, predicted_label,
                                                                   label_literals[ir_member.nodes.front().label]),
                probabilities};
    }

    MemberOutputs format_single_classifier() {
        const IrMember& ir_member = ir_members_.front();
        if (!ir_member.has_single_leaf_routing()) {
            return format_weighted_classifier(ir_member, class_literals_);
        }
        MemberOutputs outputs{format_case_expression(
            ir_member, sql_, [&](std::int32_t index) { return class_literals_[ir_member.nodes[index].label]; })};
        for (std::size_t label = 0; options_.probabilities && label < class_literals_.size(); ++label) {
            outputs.probabilities.push_back(format_case_expression(
                ir_member, sql_, [&](std::int32_t index) { return format_leaf_value(ir_member, index, label); }));
        }
        return outputs;
    }

    /// Formats the vote of `ir_member` for each class.
    SqlExpressions format_member_votes(const IrMember& ir_member) {
        if (has_soft_voting(model_)) {
            return add_member_value_columns(ir_member).first;
        }
        SqlExpressions votes;
        if (ir_member.has_single_leaf_routing()) {
            for (std::int32_t label = 0; label < std::ssize(class_literals_); ++label) {
                votes.push_back(add_stage_column(
                    Stage::sums, format_case_expression(ir_member, sql_, [&](std::int32_t index) {
                        const IrNode& leaf = ir_member.nodes[index];
                        return sql_.format_number(leaf.label == label ? std::max(leaf.values[label], min_vote) : 0);
                    })));
            }
            return votes;
        }
        const MemberOutputs outputs = format_weighted_classifier(ir_member, class_index_literals_);
        const std::string predicted_label = add_stage_column(Stage::labels, outputs.prediction);
        const std::string min_vote_literal = sql_.format_number(min_vote);
        for (const std::string& probability : outputs.probabilities) {
            votes.push_back(format_text("CASE WHEN {0} <> {1} THEN 0e0 WHEN {2} > {3} THEN {2} ELSE {3} END",
                                        predicted_label, votes.size(), probability, min_vote_literal));
        }
        return votes;
    }

    MemberOutputs format_ensemble_vote() {
        std::vector<SqlExpressions> terms(class_literals_.size());
        for (const IrMember& ir_member : ir_members_) {
            SqlExpressions votes = format_member_votes(ir_member);
            for (std::size_t label = 0; label < votes.size(); ++label) {
                terms[label].push_back(std::move(votes[label]));
            }
        }
        SqlExpressions totals;
        for (SqlExpressions& votes : terms) {
            totals.push_back(add_stage_column(Stage::votes, join_operands(std::move(votes), "\n    + ")));
        }
        SqlExpressions probabilities;
        for (const std::string& total : totals) {
            probabilities.push_back(add_stage_column(Stage::vote_probabilities,
                                                     format_text("{} / ({})", total, join_operands(totals, " + "))));
        }
        return {format_best_label(probabilities, class_literals_, Stage::vote_costs, model_.threshold), probabilities};
    }

    MemberOutputs format_regression() {
        if (const IrMember& ir_member = ir_members_.front();
            ir_members_.size() == 1 && ir_member.has_single_leaf_routing()) {
            return {sql_.cast_to_double(format_case_expression(
                ir_member, sql_, [&](std::int32_t index) { return format_leaf_value(ir_member, index, 0); }))};
        }
        SqlExpressions terms;
        for (const IrMember& ir_member : ir_members_) {
            terms.push_back(add_member_value_columns(ir_member).first.front());
        }
        const std::string sum = join_operands(terms, " + ");
        return {sql_.cast_to_double(terms.size() == 1 ? sum : format_text("({}) / {}", sum, terms.size()))};
    }

    [[nodiscard]] std::string assemble_query(const SqlExpressions& select_list) const {
        const bool is_inlined = stages_.empty() && sql_.get_derived_columns().empty() &&
                                sql_.get_input_reference_count() <= max_inlined_reference_count;
        std::string source =
            format_sql_source(options_.nodes.empty() ? format_table_name(options_.table, dialect_)
                                                     : "(\n" + format_row_selection(model_, options_, dialect_) + ')',
                              model_.schema, options_.keep, dialect_, sql_.get_inputs(), is_inlined);
        const auto format_select = [&](const SqlExpressions& columns) {
            return format_text("SELECT\n  {}\nFROM {} AS t\n", join_strings(columns, ",\n  "), source);
        };
        SqlExpressions clauses;
        const auto add_stage = [&](const SqlExpressions& columns) {
            const std::string name = format_text("clearwood_{}", clauses.size() + 1);
            // An engine that inlined the stages would repeat each expression at each of its uses.
            clauses.push_back(
                dialect_.has_materialized_cte
                    ? format_text("{} AS MATERIALIZED (\n{})", name, format_select(columns))
                    : format_text("{} AS (\n{}{})", name, format_select(columns), dialect_.optimization_barrier));
            source = name;
        };
        SqlExpressions derived_columns{"t.*"};
        for (const auto& [value, name] : sql_.get_derived_columns()) {
            derived_columns.push_back(format_text("{} AS {}", value, name));
        }
        if (derived_columns.size() > 1) {
            add_stage(derived_columns);
        }
        for (const SqlExpressions& columns : std::views::values(stages_)) {
            add_stage(columns);
        }
        return (clauses.empty() ? "" : "WITH " + join_strings(clauses) + '\n') + format_select(select_list);
    }

    const Model& model_;
    const ExportOptions& options_;
    const SqlDialect& dialect_;
    SqlExpressionWriter sql_;
    std::vector<IrMember> ir_members_;
    SqlExpressions class_literals_;
    SqlExpressions class_index_literals_;
    std::map<Stage, SqlExpressions> stages_;
    std::size_t stage_column_count_ = 0;
};

}  // namespace

std::string to_sql(const Model& model, const ExportOptions& options) {
    if (options.probabilities && !model.schema.classifies()) {
        throw_usage_error(
            "cannot export class probabilities: a regression model has no probabilities; export without them");
    }
    if (!options.nodes.empty() && options.keep.empty() && !options.probabilities && !options.leaf) {
        return format_row_selection(model, options, find_sql_dialect(options.dialect));
    }
    return SqlQueryWriter(model, options).format_query();
}

}  // namespace clearwood
