#include "core/errors.hpp"
#include "core/function_ref.hpp"
#include "core/number_format.hpp"
#include "core/option_spelling.hpp"
#include "export/formats.hpp"
#include "export/pmml_elements.hpp"
#include "model/leaf_prediction.hpp"

#include <ranges>
#include <set>

namespace clearwood {
namespace {

using FieldNames = std::vector<std::string>;

/// The purpose of a model element, which determines its target and output fields.
struct SegmentRole {
    bool is_top_level = false;        ///< The element is the root model of the document.
    bool is_numeric = false;          ///< The element is a regression model, even inside a classifier.
    std::string prediction_field{};   ///< The field from which later models in a chain read the prediction.
    std::string probability_field{};  ///< The field with the probability of that prediction.
    FieldNames class_fields{};        ///< The fields with the probability of each class.
    FieldNames total_fields{};        ///< For voting rules, the fields with the total vote of each class.
};

class PmmlWriter {
public:
    explicit PmmlWriter(const Model& model) : model_(model), schema_(model.schema) {
        for (const std::int32_t column : get_used_input_indices(model)) {
            input_names_.push_back(schema_.inputs[column].name);
            if (!schema_.inputs[column].missing_codes.ranges.empty()) {
                names_with_ranges_.insert(input_names_.back());
            }
        }
    }

    std::string format_document() {
        xml_.open_element("PMML", {{"xmlns", "http://www.dmg.org/PMML-4_4"}, {"version", "4.4"}});
        xml_.open_element("Header").write_element("Application", {{"name", "Clearwood"}}).close_element();
        write_data_dictionary(xml_, model_);
        const auto* rule_set = std::get_if<RuleSet>(&model_.members.front());
        const bool has_vote =
            model_.members.size() > 1 || (rule_set != nullptr && rule_set->combine == RuleSet::Combine::all);
        if (model_.threshold && has_vote) {  // Otherwise the class of each leaf or rule already reflects it.
            write_threshold_chain(*model_.threshold);
        } else if (model_.members.size() == 1) {
            write_member(0, {.is_top_level = true});
        } else if (schema_.classifies()) {
            write_ensemble_vote({.is_top_level = true});
        } else {
            open_segmentation("average", {.is_top_level = true});
            for (std::size_t member_index = 0; member_index < model_.members.size(); ++member_index) {
                write_segment({}, [&] { write_member(member_index, {}); });
            }
            xml_.close_element(2);
        }
        return xml_.close_element().finish();
    }

private:
    [[nodiscard]] std::string make_field_name(std::string name) const {
        return make_unique_name(std::move(name), schema_);
    }

    [[nodiscard]] bool is_classification(const SegmentRole& role) const {
        return schema_.classifies() && !role.is_numeric;
    }

    /// Returns the names `stem`_1, `stem`_2 and so on, one per class.
    [[nodiscard]] FieldNames make_class_fields(std::string_view stem) const {
        FieldNames names;
        for (std::size_t label = 0; label < schema_.classes(); ++label) {
            names.push_back(make_field_name(format_text("{}_{}", stem, label + 1)));
        }
        return names;
    }

    /// A segment defines its `class_fields`. The root model copies them, if it has any, from one of its segments.
    void write_probability_outputs(const SegmentRole& role) {
        for (std::size_t label = 0; label < (role.is_top_level ? schema_.classes() : role.class_fields.size());
             ++label) {
            const std::string& class_name = schema_.target.levels[label];
            const std::string name = role.is_top_level ? make_field_name(format_text("probability({})", class_name))
                                                       : role.class_fields[label];
            if (role.is_top_level && !role.class_fields.empty()) {
                open_field(xml_, "OutputField", name, PmmlType::number, "transformedValue");
                write_field_reference(xml_, role.class_fields[label]);
            } else {
                open_field(xml_, "OutputField", name, PmmlType::number, "probability", class_name);
            }
            xml_.close_element();
        }
    }

    /// The tie-breaking offsets in `offset_field` would decide a tie between members. So unless the default rule
    /// applies, the probability is computed from the totals.
    void write_exact_vote(const SegmentRole& role, const std::string& offset_field) {
        const auto write_aggregate = [&](std::string_view function) {
            open_functions(xml_, {function});
            for (const std::string& name : role.total_fields) {
                write_field_reference(xml_, name);
            }
            xml_.close_element();
        };
        open_field(xml_, "OutputField", role.probability_field, PmmlType::number, "transformedValue");
        open_functions(xml_, {"if", "greaterThan"});
        write_aggregate("sum");
        write_constant(xml_, 0).close_element();
        open_functions(xml_, {"/"});
        write_aggregate("max");
        write_aggregate("sum");
        write_field_reference(xml_.close_element(), offset_field).close_element(2);
    }

    void write_outputs(std::string_view element, const SegmentRole& role) {
        const auto write_output_field = [&](const std::string& name, PmmlType type, std::string_view feature) {
            open_field(xml_, "OutputField", name, type, feature);
            xml_.close_element();
        };
        if (!role.is_top_level && role.prediction_field.empty()) {
            return;
        }
        xml_.open_element("Output");
        write_output_field(role.is_top_level ? make_field_name("prediction") : role.prediction_field,
                           is_classification(role) ? PmmlType::string : PmmlType::number, "predictedValue");
        if (!role.probability_field.empty() && !role.total_fields.empty()) {
            const std::string offset_field = make_field_name(role.probability_field + "_with_offset");
            write_output_field(offset_field, PmmlType::number, "probability");
            write_exact_vote(role, offset_field);
        } else if (!role.probability_field.empty()) {
            write_output_field(role.probability_field, PmmlType::number, "probability");
        }
        if (role.is_top_level && element == "RuleSetModel") {
            write_output_field(make_field_name("confidence"), PmmlType::number, "confidence");
        } else {
            write_probability_outputs(role);
        }
        if (role.is_top_level && element != "MiningModel") {
            write_output_field(make_field_name("leaf"), PmmlType::string, "entityId");
        }
        xml_.close_element();
    }

    void open_model(std::string_view element, const SegmentRole& role, const FieldNames& fields,
                    std::string_view normalization = {}) {
        xml_.open_element(element, {{"functionName", is_classification(role) ? "classification" : "regression"},
                                    {"normalizationMethod", normalization, !normalization.empty()}});
        xml_.open_element("MiningSchema");
        // A MiningSchema must not be empty, so a model that does not predict the target lists it as supplementary.
        xml_.write_element(
            "MiningField",
            {{"name", schema_.target.name},
             {"usageType", is_classification(role) == schema_.classifies() ? "target" : "supplementary"}});
        for (const std::string& name : fields) {
            xml_.write_element(
                "MiningField",
                {{"name", name}, {"invalidValueTreatment", "asMissing", names_with_ranges_.contains(name)}});
        }
        xml_.close_element();
        write_outputs(element, role);
    }

    void open_segmentation(std::string_view method, const SegmentRole& role) {
        open_model("MiningModel", role, input_names_);
        xml_.open_element("Segmentation", {{"multipleModelMethod", method}});
    }

    void write_segment(const Predicate& predicate, FunctionRef<void()> write_model) {
        write_predicate(xml_.open_element("Segment"), predicate, schema_);
        write_model();
        xml_.close_element();
    }

    void write_tree(const IrMember& ir_member, std::int32_t root_index, const SegmentRole& role) {
        open_model("TreeModel", role, ir_member.nodes[root_index].is_leaf() ? FieldNames{} : input_names_);
        write_nodes(xml_, ir_member, root_index, schema_);
        xml_.close_element();
    }

    void write_regression_model(const IrNode& leaf) {
        const Equation equation =
            leaf.equation != nullptr ? *leaf.equation : Equation{.intercept = leaf.values.front()};
        open_model("RegressionModel", {.is_numeric = true}, equation.terms.empty() ? FieldNames{} : input_names_);
        write_equation(xml_, equation, schema_);
        xml_.close_element();
    }

    /// Writes one segment per leaf, guarded by the predicates on its path. `ir_member` must have single-leaf routing.
    void write_linear_leaves(const IrMember& ir_member, const SegmentRole& role) {
        open_segmentation("selectFirst", role);
        for (std::vector<std::pair<std::int32_t, Predicate>> stack{{ir_member.root_index, {}}}; !stack.empty();) {
            const auto [index, path] = std::move(stack.back());
            stack.pop_back();
            const IrNode& node = ir_member.nodes[index];
            if (node.is_leaf()) {
                write_segment(path, [&] { write_regression_model(node); });
            }
            for (const IrEdge& edge : std::views::reverse(node.edges)) {
                stack.emplace_back(edge.child_index,
                                   &edge == &node.edges.back() ? path : make_conjunction({path, edge.predicate}));
            }
        }
        xml_.close_element(2);
    }

    static Predicate make_any_rule_predicate(const IrMember& ir_member) {
        return make_disjunction(
            {std::from_range, std::views::transform(ir_member.get_rule_edges(), &IrEdge::predicate)});
    }

    void write_averaged_rules(const IrMember& ir_member, const SegmentRole& role) {
        open_segmentation("selectFirst", role);
        write_segment(make_any_rule_predicate(ir_member), [&] {
            open_segmentation("average", {});
            for (const IrEdge& edge : ir_member.get_rule_edges()) {
                write_segment(edge.predicate, [&] { write_regression_model(ir_member.nodes[edge.child_index]); });
            }
            xml_.close_element(2);
        });
        write_segment({}, [&] { write_regression_model(ir_member.nodes.front()); });
        xml_.close_element(2);
    }

    /// Closes a RegressionModel that normalizes the per-class votes in `total_fields` to probabilities. PMML does not
    /// specify tie-breaking, so each class has an intercept `tie_tolerance` greater than that of the next class.
    void close_vote_model(const FieldNames& total_fields) {
        if (!model_.costs.empty()) {
            throw_usage_error(
                "PMML cannot apply {0} to an ensemble or to voting rules; retrain without {0}, or export to another "
                "format",
                format_option("costs"));
        }
        for (std::size_t label = 0; label < total_fields.size(); ++label) {
            const double tie_breaker = tie_tolerance * static_cast<double>(total_fields.size() - 1 - label);
            xml_.open_element("RegressionTable", {{"intercept", format_shortest(tie_breaker)},
                                                  {"targetCategory", schema_.target.levels[label]}});
            xml_.write_element("NumericPredictor", {{"name", total_fields[label]}, {"coefficient", "1"}})
                .close_element();
        }
        xml_.close_element();
    }

    // The weightedSum criterion of a RuleSetModel defines neither probabilities nor tie-breaking, so the votes are
    // summed in a model chain.
    void write_voting_rules(const IrMember& ir_member, std::size_t member_index, SegmentRole role) {
        role.total_fields = make_class_fields(format_text("member_{}_total", member_index + 1));
        const FieldNames& total_fields = role.total_fields;
        open_segmentation("modelChain", role);
        for (std::size_t label = 0; label < total_fields.size(); ++label) {
            write_segment({}, [&] {
                open_segmentation("sum", {.is_numeric = true, .prediction_field = total_fields[label]});
                write_segment({}, [&] { write_regression_model({.values = {0}}); });
                for (const IrEdge& edge : ir_member.get_rule_edges()) {
                    if (const double vote = edge.fraction * ir_member.nodes[edge.child_index].values[label]; vote > 0) {
                        write_segment(edge.predicate, [&] { write_regression_model({.values = {vote}}); });
                    }
                }
                xml_.close_element(2);
            });
        }
        // A chain returns the result of its last matching segment, so the default rule comes first.
        write_segment({}, [&] { write_tree(ir_member, 0, {}); });
        write_segment(make_any_rule_predicate(ir_member), [&] {
            open_model("RegressionModel", {}, total_fields, "simplemax");
            close_vote_model(total_fields);
        });
        xml_.close_element(2);
    }

    void write_member(std::size_t member_index, const SegmentRole& role) {
        const IrMember ir_member = lower_to_ir(model_.members[member_index], model_);
        if (ir_member.kind == IrMember::IrKind::weighted_tree) {
            throw_usage_error(
                "PMML cannot exactly represent this model, which routes rows fractionally among branches; retrain with "
                "the option {}, or export to another format",
                model_.options.learner == Learner::cart ? format_option("missing", "branch") : format_option("rules"));
        }
        if (ir_member.kind == IrMember::IrKind::voting_rules) {
            schema_.classifies() ? write_voting_rules(ir_member, member_index, role)
                                 : write_averaged_rules(ir_member, role);
        } else if (std::ranges::any_of(ir_member.nodes, [](const IrNode& node) { return node.equation != nullptr; })) {
            write_linear_leaves(ir_member, role);
        } else if (ir_member.kind == IrMember::IrKind::rule_list && schema_.classifies() && role.is_top_level) {
            open_model("RuleSetModel", role, input_names_);
            write_rule_list(xml_, ir_member, schema_);
            xml_.close_element();
        } else {
            write_tree(ir_member, ir_member.root_index, role);
        }
    }

    void write_vote_total(const std::string& name, std::size_t label, const std::vector<SegmentRole>& member_roles) {
        open_field(xml_, "DerivedField", name, PmmlType::number);
        open_functions(xml_, {"sum"});
        for (const SegmentRole& role : member_roles) {
            if (has_soft_voting(model_)) {
                write_field_reference(xml_, role.class_fields[label]);
                continue;
            }
            open_functions(xml_, {"if", "equal"});
            write_field_reference(xml_, role.prediction_field);
            write_constant(xml_, schema_.target.levels[label]).close_element();
            open_functions(xml_, {"max"});
            write_field_reference(xml_, role.probability_field);
            write_constant(xml_, min_vote).close_element();
            write_constant(xml_, 0).close_element();
        }
        xml_.close_element(2);
    }

    void write_ensemble_vote(const SegmentRole& role) {
        open_segmentation("modelChain", role);
        std::vector<SegmentRole> member_roles;
        FieldNames member_fields;
        for (std::size_t member_index = 0; member_index < model_.members.size(); ++member_index) {
            const std::string stem = format_text("member_{}", member_index + 1);
            const SegmentRole& member_role = member_roles.emplace_back(SegmentRole{
                .prediction_field = make_field_name(stem),
                .probability_field = make_field_name(stem + "_vote"),
                .class_fields = has_soft_voting(model_) ? make_class_fields(stem + "_class") : FieldNames{}});
            member_fields.insert(member_fields.end(), {member_role.prediction_field, member_role.probability_field});
            member_fields.append_range(member_role.class_fields);
            write_segment({}, [&] { write_member(member_index, member_role); });
        }
        write_segment({}, [&] {
            open_model("RegressionModel", {}, member_fields, "simplemax");
            xml_.open_element("LocalTransformations");
            const FieldNames total_fields = make_class_fields("total");
            for (std::size_t label = 0; label < total_fields.size(); ++label) {
                write_vote_total(total_fields[label], label, member_roles);
            }
            xml_.close_element();
            close_vote_model(total_fields);
        });
        xml_.close_element(2);
    }

    /// Writes the vote, and then a model that selects the class of maximum score. A score is the class's probability,
    /// but the event class scores 2 if it reaches `threshold`, and otherwise 0.
    void write_threshold_chain(const DecisionThreshold& threshold) {
        const SegmentRole vote_role{.prediction_field = make_field_name("majority_class"),
                                    .class_fields = make_class_fields("class_probability")};
        open_segmentation("modelChain", {.is_top_level = true, .class_fields = vote_role.class_fields});
        write_segment(
            {}, [&] { model_.members.size() == 1 ? write_member(0, vote_role) : write_ensemble_vote(vote_role); });
        write_segment({}, [&] {
            FieldNames score_fields = vote_role.class_fields;
            open_model("RegressionModel", {}, score_fields, "simplemax");
            xml_.open_element("LocalTransformations");
            score_fields[threshold.label] = make_field_name("event_score");
            open_field(xml_, "DerivedField", score_fields[threshold.label], PmmlType::number);
            open_functions(xml_, {"if", "greaterOrEqual"});
            write_field_reference(xml_, vote_role.class_fields[threshold.label]);
            write_constant(xml_, compute_cutoff(threshold)).close_element();
            write_constant(xml_, 2);
            write_constant(xml_, 0).close_element(3);
            close_vote_model(score_fields);
        });
        xml_.close_element(2);
    }

    const Model& model_;
    const Schema& schema_;
    FieldNames input_names_;
    std::set<std::string> names_with_ranges_;  ///< The inputs that have `MissingCodes::ranges`.
    XmlWriter xml_;
};

}  // namespace

std::string to_pmml(const Model& model, const ExportOptions& /*options*/) {
    return PmmlWriter(model).format_document();
}

}  // namespace clearwood
