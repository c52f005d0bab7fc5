#include "model/read_json.hpp"

#include "model/disclosure.hpp"
#include "model/significance_format.hpp"
#include "model/write_json.hpp"

#include <clearwood/model_file.hpp>
#include <clearwood/option_table.hpp>

#include <ranges>
#include <unordered_map>

namespace clearwood {
namespace {

Field read_field(JsonObject object) {
    Field field{.name = std::string(object["name"].as_string())};
    const std::string_view kind = object["kind"].as_string();
    constexpr std::array kinds{Kind::numeric, Kind::categorical, Kind::ordinal, Kind::date};
    const auto* match = std::ranges::find(kinds, kind, [](Kind candidate) { return name_of(candidate); });
    if (match == kinds.end()) {
        throw_data_error("unknown column kind {}, expected numeric, categorical, ordinal or date", quote_string(kind));
    }
    field.kind = *match;
    if (field.has_levels()) {
        field.levels = object["levels"].as_strings();
    }
    if (const auto decimal = object.find("decimal")) {
        field.notation.decimal = decimal->as_string().size() == 1 ? decimal->as_string().front() : '?';
    }
    object.read("date_format", field.notation.date_format);
    if (const auto unit = object.find("unit")) {
        field.notation.unit = unit->is_null() ? std::nullopt : std::optional<std::string>(unit->as_string());
    }
    object.read("na_values", field.missing_codes.strings);
    object.read("na_numbers", field.missing_codes.numbers);
    if (const auto ranges = object.find("na_ranges")) {
        field.missing_codes.ranges = ranges->read_array([](JsonObject item) {
            std::pair range(-infinity, infinity);
            item.read("low", range.first);
            item.read("high", range.second);
            item.check_no_unknown_fields();
            return range;
        });
    }
    object.check_no_unknown_fields();
    return field;
}

/// Version 1 records no units, and names the columns of an array x0, x1...
void migrate_version_1(Schema& schema) {
    schema.has_feature_names = false;
    for (auto [index, field] : std::views::enumerate(schema.inputs)) {
        schema.has_feature_names |= field.name != format_text("x{}", index);
        if (field.kind == Kind::numeric) {
            field.notation.unit.reset();
        }
    }
}

OptionValue read_option(JsonValue value, OptionType type) {
    if (value.is_null()) {
        return {};
    }
    if (value.is<bool>()) {
        return value.as_bool();
    }
    if (value.is<std::int64_t>()) {
        return value.as<std::int64_t>("an integer");
    }
    if (value.is<std::string_view>()) {
        return std::string(value.as_string());
    }
    if (value.is<simdjson::dom::object>()) {
        ClassWeights weights;
        for (const auto [label, weight] : value.as<simdjson::dom::object>("an object")) {
            weights.emplace(label, JsonValue(weight, label).as_double());
        }
        return weights;
    }
    if (type == OptionType::columns) {
        return value.read_array([](JsonValue name) { return std::string(name.as_string()); });
    }
    if (value.is<simdjson::dom::array>()) {
        const auto costs = value.read_array([](JsonObject cost) {
            Costs::value_type entry(Costs::key_type(cost["true"].as_string(), cost["predicted"].as_string()),
                                    cost["cost"].as_double());
            cost.check_no_unknown_fields();
            return entry;
        });
        return Costs(costs.begin(), costs.end());
    }
    return value.as_double();
}

Options read_options(JsonValue value) {
    Options options;
    for (const auto [name, option_value] : value.as<simdjson::dom::object>("an object")) {
        const OptionInfo& option = find_option(name);
        set_option(options, option, read_option({option_value, name}, option.type));
    }
    return options;
}

Significance read_significance(JsonObject object) {
    const auto* name = std::ranges::find(statistic_names, object["statistic"].as_string());
    if (name == statistic_names.end()) {
        throw_data_error("unknown statistic {}, expected pearson, likelihood_ratio, row_effects or f",
                         quote_string(object["statistic"].as_string()));
    }
    Significance significance{.statistic = static_cast<Significance::Statistic>(name - statistic_names.begin()),
                              .value = object["value"].as_double(),
                              .df = object["df"].as_double(),
                              .log_p = object["log_p"].as_double()};
    object.read("residual_df", significance.residual_df);
    object.check_no_unknown_fields();
    return significance;
}

PruningStep read_pruning_step(JsonObject object) {
    const PruningStep step{.leaves = static_cast<std::size_t>(object["leaves"].as_index()),
                           .alpha = object["ccp_alpha"].as_double(),
                           .training_loss = object["training_loss"].as_double(),
                           .held_out_loss = object["held_out_loss"].as_double(),
                           .standard_error = object["standard_error"].as_double(),
                           .chosen = object["chosen"].as_bool()};
    object.check_no_unknown_fields();
    return step;
}

/// Deserializes members, mapping the names of columns, levels and classes to indices.
class MemberReader {
public:
    explicit MemberReader(const Schema& schema)
        : schema_(schema), class_indices_(make_index_map(schema.target.levels)) {
        for (const Field& field : schema.inputs) {
            column_indices_.emplace(field.name, level_indices_.size());
            level_indices_.push_back(make_index_map(field.levels));
        }
    }

    [[nodiscard]] Member read_member(JsonObject object) const {
        const std::optional<JsonValue> nodes = object.find("nodes");
        Member member = nodes ? Member(read_tree(*nodes)) : Member(read_rule_set(object));
        if (Tree* tree = std::get_if<Tree>(&member)) {
            object.read("smoothed", tree->is_smoothed);
        }
        object.check_no_unknown_fields();
        return member;
    }

private:
    using IndexMap = std::unordered_map<std::string_view, std::int32_t>;

    static IndexMap make_index_map(const std::vector<std::string>& names) {
        IndexMap index_by_name;
        for (std::int32_t index = 0; index < std::ssize(names); ++index) {
            index_by_name.emplace(names[index], index);
        }
        return index_by_name;
    }

    static std::int32_t get_index(JsonValue name, const IndexMap& index_by_name, std::string_view description) {
        const auto entry = index_by_name.find(name.as_string());
        if (entry == index_by_name.end()) {
            throw_data_error("unknown {} {}", description, quote_string(name.as_string()));
        }
        return entry->second;
    }

    /// Returns a `Test`, `Term` or `Condition` with only `column` and `levels` set.
    template <class Item>
    Item read_column_and_levels(JsonObject& object) const {
        Item item{.column = get_index(object["column"], column_indices_, "input column")};
        if (const auto levels = object.find("levels")) {
            item.levels = levels->read_array(
                [&](JsonValue level) { return get_index(level, level_indices_[item.column], "level"); });
        }
        return item;
    }

    Test read_test(JsonObject& object) const {
        auto test = read_column_and_levels<Test>(object);
        object.read("cuts", test.cuts);
        object.read("branches", test.branches);
        object.read("missing", test.missing);
        return test;
    }

    [[nodiscard]] Split read_split(JsonObject object) const {
        Split split{.test = read_test(object)};
        object.read("arity", split.arity);
        object.read("fallback", split.fallback);
        object.read("gain", split.gain);
        if (const auto significance = object.find("significance")) {
            split.significance = read_significance(*significance);
        }
        if (std::optional<JsonObject> band = object.find("band")) {
            split.band = {(*band)["low"].as_double(), (*band)["high"].as_double()};
            band->check_no_unknown_fields();
        }
        if (const auto surrogates = object.find("surrogates")) {
            split.surrogates = surrogates->read_array([&](JsonObject item) {
                Surrogate surrogate{read_test(item), item["agreement"].as_double(), item["adjusted"].as_double()};
                item.check_no_unknown_fields();
                return surrogate;
            });
        }
        object.check_no_unknown_fields();
        return split;
    }

    Output read_output(JsonObject& object) const {
        Output output{.weight = object["weight"].as_double()};
        object.read("counts", output.counts);
        object.read("probabilities", output.probabilities);
        object.read("mean", output.mean);
        object.read("deviance", output.deviance);
        if (!schema_.classifies()) {
            output.mean = object["mean"].as_double();
        }
        return output;
    }

    [[nodiscard]] Equation read_equation(JsonObject object) const {
        Equation equation{.intercept = object["intercept"].as_double()};
        equation.terms = object["terms"].read_array([&](JsonObject item) {
            auto term = read_column_and_levels<Term>(item);
            term.coefficient = item["coefficient"].as_double();
            term.fill = item["fill"].as_double();
            item.read("explained", term.explained);
            item.check_no_unknown_fields();
            return term;
        });
        object.read("low", equation.low);
        object.read("high", equation.high);
        object.check_no_unknown_fields();
        return equation;
    }

    [[nodiscard]] Tree read_tree(JsonValue nodes) const {
        Tree tree;
        tree.splits.reserve(nodes.as<simdjson::dom::array>("an array").size() / 2);
        std::int32_t node_count = 0;
        const auto read_node = [&](JsonObject object) {
            if (const std::int32_t index = object["node"].as_index(); index != node_count++) {
                throw_data_error("field \"node\" is {}, expected its array index {}", index, node_count - 1);
            }
            Node node{.output = read_output(object)};
            if (const auto value = object.find("split")) {
                node.first_child = object["first_child"].as_index();
                node.split = static_cast<std::int32_t>(tree.splits.size());
                tree.splits.push_back(read_split(*value));
            }
            if (const auto value = object.find("equation")) {
                node.equation = static_cast<std::int32_t>(tree.equations.size());
                tree.equations.push_back(read_equation(*value));
            }
            object.check_no_unknown_fields();
            return node;
        };
        tree.nodes = nodes.read_array(read_node, "node", 0);
        return tree;
    }

    [[nodiscard]] Condition read_condition(JsonObject object) const {
        auto condition = read_column_and_levels<Condition>(object);
        object.read("above", condition.low);
        object.read("at_most", condition.high);
        object.read("known", condition.known);
        object.read("missing", condition.missing);
        object.read("unseen", condition.unseen);
        object.read("missing_by_default", condition.missing_by_default);
        object.check_no_unknown_fields();
        return condition;
    }

    [[nodiscard]] Rule read_rule(JsonObject object) const {
        Rule rule{.output = read_output(object)};
        if (const auto conditions = object.find("conditions")) {
            rule.conditions = conditions->read_array([&](JsonValue item) { return read_condition(item); });
        }
        if (schema_.classifies()) {
            rule.label = get_index(object["class"], class_indices_, "class");
        }
        object.read("vote", rule.vote);
        if (const auto value = object.find("equation")) {
            rule.equation = read_equation(*value);
        }
        object.check_no_unknown_fields();
        return rule;
    }

    RuleSet read_rule_set(JsonObject& object) const {
        RuleSet rule_set{.rules = object["rules"].read_array([&](JsonValue item) { return read_rule(item); }, "rule"),
                         .otherwise = read_rule(object["otherwise"])};
        const std::string_view combine = object["combine"].as_string();
        if (combine != "first" && combine != "all") {
            throw_data_error(R"(field "combine" is {}, expected "first" or "all")", quote_string(combine));
        }
        rule_set.combine = combine == "first" ? RuleSet::Combine::first : RuleSet::Combine::all;
        JsonObject overall = object["overall"];
        rule_set.overall = read_output(overall);
        overall.check_no_unknown_fields();
        return rule_set;
    }

    const Schema& schema_;
    IndexMap class_indices_;
    IndexMap column_indices_;
    std::vector<IndexMap> level_indices_;
};

}  // namespace

Model read_model(JsonObject object) {
    const std::int32_t version = object["version"].as_index();
    if (object["format"].as_string() != model_format_name || version < 1 || version > model_format_version) {
        throw_data_error("unsupported format {} version {}, expected {} version 1 to {}",
                         quote_string(object["format"].as_string()), version, quote_string(model_format_name),
                         model_format_version);
    }
    Model model{.schema = Schema{object["inputs"].read_array(read_field, "input"), read_field(object["target"])},
                .options = read_options(object["options"])};
    object.read("feature_names", model.schema.feature_names);
    object.read("has_feature_names", model.schema.has_feature_names);
    object.read("label_type", model.schema.label_type);
    if (std::optional<JsonObject> columns = object.find("training_columns")) {
        for (const auto& [key, name] : training_column_fields) {
            columns->read(key, model.schema.*name);
        }
        columns->check_no_unknown_fields();
    }
    if (version == 1) {
        migrate_version_1(model.schema);
    }
    object.read("costs", model.costs);
    if (const auto value = object.find("threshold")) {
        JsonObject threshold = *value;
        const std::size_t label =
            NameIndex(model.schema.target.levels).at(std::string(threshold["class"].as_string()), "class");
        model.threshold = {static_cast<std::int32_t>(label), threshold["probability"].as_double()};
        threshold.check_no_unknown_fields();
    }
    const MemberReader reader(model.schema);
    model.members =
        object["members"].read_array([&](JsonValue member) { return reader.read_member(member); }, "member");
    if (const auto steps = object.find("pruning")) {
        model.pruning = steps->read_array(read_pruning_step, "pruning step");
    }
    object.read("edits", model.edits);
    object.check_no_unknown_fields();
    validate(model);
    if (version == 1) {
        drop_unused_levels(model);
        validate(model);  // An equation at an internal node does not count as a use, but may list levels.
    }
    return model;
}

}  // namespace clearwood
