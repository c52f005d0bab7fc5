#include "learn/priors.hpp"

#include "core/errors.hpp"
#include "core/number_format.hpp"
#include "core/option_spelling.hpp"
#include "learn/class_weights.hpp"
#include "learn/constraint_options.hpp"
#include "learn/value_bounds.hpp"
#include "model/conditions.hpp"
#include "model/leaf_prediction.hpp"
#include "model/output_statistics.hpp"
#include "prune/loss.hpp"

#include <cmath>
#include <numeric>
#include <ranges>

namespace clearwood {
namespace {

/// Priors that are rounded, such as three of 0.333, may miss a sum of 1 by this much.
constexpr double prior_sum_tolerance = 0.011;

/// Returns the prior of each class of `schema`, or 0 if `options.priors` omits it.
std::vector<double> get_listed_priors(const Schema& schema, const Options& options) {
    std::vector<double> priors(schema.classes());
    const NameIndex class_names(schema.target.levels);
    for (const auto& [name, prior] : options.priors) {
        if (const std::optional<std::size_t> label = find_class_index(class_names, name)) {
            priors[*label] = prior;
        }
    }
    return priors;
}

/// Returns the weight of `output` in the population, in rows of the class with the highest of `prior_weights`.
double compute_relative_weight(const Output& output, std::span<const double> prior_weights) {
    return std::inner_product(output.counts.begin(), output.counts.end(), prior_weights.begin(), 0.0) /
           std::ranges::max(prior_weights);
}

/// Returns true if over a tenth of the most oversampled class is in leaves that weigh less than one row of the most
/// undersampled class. Such a tree was grown until it separated single rows.
bool has_many_small_leaves(const Tree& tree, std::span<const double> prior_weights) {
    const auto label = std::ranges::min_element(prior_weights) - prior_weights.begin();
    double small_leaf_total = 0;
    for (const Node& node : tree.nodes) {
        if (node.is_leaf() && compute_relative_weight(node.output, prior_weights) < 1) {
            small_leaf_total += node.output.counts[label];
        }
    }
    return 10 * small_leaf_total > tree.nodes.front().output.counts[label];
}

/// Adjusts the outputs of one member. Boosting reweights the rows, so each member has its own class frequencies.
class PriorAdjuster {
public:
    PriorAdjuster(const Schema& schema, const Options& options, const Member& member,
                  std::span<const double> class_weights)
        : schema_(schema),
          options_(options),
          count_weights_(compute_prior_weights(schema, options, get_root_output(member).counts)),
          probability_weights_(count_weights_) {
        std::ranges::transform(count_weights_, class_weights, probability_weights_.begin(), std::divides{});
    }

    void adjust(std::span<double> probabilities) const {
        std::ranges::copy(compute_class_probabilities(probabilities, probability_weights_), probabilities.begin());
    }

    void adjust(Output& output) const {
        if (output.probabilities.empty()) {
            output.probabilities = compute_class_probabilities(output.counts, count_weights_);
        } else {
            adjust(output.probabilities);
        }
    }

    void adjust(Tree& tree) const {
        std::ranges::for_each(tree.nodes, [&](Node& node) { adjust(node.output); });
        if (!tree.is_smoothed) {
            smooth_small_nodes(tree);
            enforce_monotonicity(tree, schema_, options_);
        }
    }

    void adjust(RuleSet& rule_set) const {
        for (Rule& rule : rule_set.rules) {
            // A rule's probabilities may be forced to agree with its label, so its counts are used instead. No prior
            // would change a pure rule, however few its rows, so they include one row of the table's frequencies.
            Output& output = rule.output;
            if (output.weight > 0) {
                std::vector<double> counts = compute_class_probabilities(rule_set.overall.counts, {});
                std::ranges::transform(counts, output.counts, counts.begin(), std::plus{});
                output.probabilities = compute_class_probabilities(counts, count_weights_);
            } else {
                adjust(output);
            }
        }
        adjust(rule_set.otherwise.output);
        adjust(rule_set.overall);
    }

private:
    /// No prior changes a probability of 1, however few its rows. So a node that weighs less than one row of the most
    /// undersampled class, and could lack that class by chance, gets the rest of that weight from its parent. In an
    /// overfitted tree every split above the node has also selected against that class, so it needs depth² rows.
    /// The children of a monotonic split both use the lesser of their weights, which preserves their order.
    void smooth_small_nodes(Tree& tree) const {
        const std::vector<std::int32_t> parents = compute_parent_indices(tree);
        const std::vector<int> directions = get_monotonic_directions(schema_, options_);
        const bool is_overfitted = has_many_small_leaves(tree, count_weights_);
        const auto compute_weight = [&](const Node& node) {
            return compute_relative_weight(node.output, count_weights_);
        };
        std::vector<double> depths(tree.nodes.size());
        for (const auto& [node, parent, depth] : std::views::zip(tree.nodes, parents, depths) | std::views::drop(1)) {
            depth = depths[parent] + 1;
            const Split& split = tree.split_of(tree.nodes[parent]);
            const auto peers = directions.empty() || directions[split.test.column] == 0
                                   ? std::span(&node, 1)
                                   : std::span(tree.nodes).subspan(tree.nodes[parent].first_child, split.arity);
            const double min_weight = is_overfitted ? depth * depth : 1;
            if (const double weight = std::ranges::min(std::views::transform(peers, compute_weight)) / min_weight;
                weight < 1) {
                std::ranges::transform(tree.nodes[parent].output.probabilities, node.output.probabilities,
                                       node.output.probabilities.begin(),
                                       [&](double inherited, double own) { return std::lerp(inherited, own, weight); });
            }
        }
    }

    const Schema& schema_;
    const Options& options_;
    std::vector<double> count_weights_;
    std::vector<double> probability_weights_;  ///< `count_weights_` divided by the class weights.
};

}  // namespace

void validate_priors(const std::vector<std::string>& declared_classes, const Schema& schema, const Options& options) {
    if (options.priors.empty()) {
        return;
    }
    for (const std::string& name : std::views::keys(options.priors)) {
        if (!std::ranges::contains(schema.target.levels, match_class_name(declared_classes, name, "priors"))) {
            throw_data_error("{}: class {} has no training rows, so its probability cannot be estimated",
                             format_option("priors"), quote_string(name));
        }
    }
    const std::vector<double> priors = get_listed_priors(schema, options);
    const double sum = std::accumulate(priors.begin(), priors.end(), 0.0);
    if (const auto omitted = std::ranges::find(priors, 0); omitted != priors.end()) {
        if (sum > 1 - tie_tolerance) {
            throw_data_error("{} sums to {}, which leaves nothing for class {}; expected a sum below 1",
                             format_option("priors"), format_significant(sum),
                             quote_string(schema.target.levels[omitted - priors.begin()]));
        }
    } else if (std::abs(sum - 1) > prior_sum_tolerance) {
        throw_data_error("{} lists every class and sums to {}, expected 1", format_option("priors"),
                         format_significant(sum));
    }
}

std::vector<double> compute_prior_weights(const Schema& schema, const Options& options,
                                          std::span<const double> class_totals) {
    if (options.priors.empty()) {
        return {};
    }
    std::vector<double> weights = get_listed_priors(schema, options);
    const double remainder = std::max(1 - std::accumulate(weights.begin(), weights.end(), 0.0), 0.0);
    double omitted_total = 0;
    for (const auto& [prior, total] : std::views::zip(weights, class_totals)) {
        omitted_total += prior == 0 ? total : 0;
    }
    for (const auto& [weight, total] : std::views::zip(weights, class_totals)) {
        weight = total == 0 ? 0 : weight == 0 ? remainder / omitted_total : weight / total;
    }
    const double weighted_total = std::inner_product(weights.begin(), weights.end(), class_totals.begin(), 0.0);
    const double table_total = std::accumulate(class_totals.begin(), class_totals.end(), 0.0);
    for (double& weight : weights) {
        weight = weighted_total > 0 ? weight * (table_total / weighted_total) : 1;
    }
    return weights;
}

void apply_priors(Model& model, const Options& options, std::span<const double> class_weights,
                  std::span<double> held_out_predictions) {
    if (options.priors.empty()) {
        return;
    }
    for (Member& member : model.members) {
        const PriorAdjuster adjuster(model.schema, options, member, class_weights);
        std::visit([&](auto& alternative) { adjuster.adjust(alternative); }, member);
        for (; !held_out_predictions.empty();
             held_out_predictions = held_out_predictions.subspan(model.schema.classes())) {
            adjuster.adjust(held_out_predictions.first(model.schema.classes()));
        }
    }
}

void update_rule_labels(Model& model) {
    for (Member& member : model.members) {
        if (auto* rule_set = std::get_if<RuleSet>(&member); rule_set != nullptr && has_soft_voting(model)) {
            const auto update_label = [&](Rule& rule) { rule.label = get_predicted_label(rule.output, model); };
            std::ranges::for_each(rule_set->rules, update_label);
            update_label(rule_set->otherwise);
        }
    }
}

}  // namespace clearwood
