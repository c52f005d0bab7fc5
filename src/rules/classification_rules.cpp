#include "rules/classification_rules.hpp"

#include "model/condition_format.hpp"
#include "prune/loss.hpp"
#include "rules/select_rules.hpp"
#include "split/entropy.hpp"

#include <numeric>

namespace clearwood {
namespace {

/// Minimum ratio of a rule's confidence to the prior probability of its class.
constexpr double min_lift = 0.95;

/// Bits that encode which `subset_weight` of `total_weight` is in a subset: `total_weight` × the binary entropy.
double compute_split_entropy(double subset_weight, double total_weight) {
    return compute_total_entropy(std::array{subset_weight, total_weight - subset_weight});
}

/// Drops conditions from tree paths, and discards the rules that fail the MDL or lift test.
struct ClassRuleSimplifier {
    const TreePathIndex& path_index;
    const CostWeightedSamples& weighted_samples;
    const DescriptionLength& description_length;
    const TraceLogger& trace;

    /// Returns true if the rule's information gain about `label` is at least its weighted description length.
    [[nodiscard]] bool passes_mdl_test(const RuleCoverage& coverage, std::uint32_t label, double rule_bits) const {
        const double class_weight = weighted_samples.adjusted_class_totals[label];
        const double information_gain =
            compute_split_entropy(class_weight, weighted_samples.total_adjusted_weight) -
            compute_split_entropy(coverage.correct_weight, coverage.covered_weight) -
            compute_split_entropy(class_weight - coverage.correct_weight,
                                  weighted_samples.total_adjusted_weight - coverage.covered_weight);
        return theory_weight * rule_bits <= information_gain;
    }

    /// Repeatedly drops the condition whose removal gives the highest confidence (the deepest on a tie), until the rule
    /// passes the MDL test and every removal would lower its confidence. Updates `coverage`, and returns whether the
    /// final rule passes the test.
    bool simplify_rule(RuleBuilder& rule_builder, std::uint32_t label, RuleCoverage& coverage) const {
        std::array<RuleCoverage, RuleBuilder::max_removable_conditions> excluded_coverage{};
        const auto passes_test = [&] {
            return passes_mdl_test(coverage, label,
                                   description_length.compute_bits(rule_builder.get_merged_conditions()));
        };
        const auto compute_confidence_without = [&](std::size_t condition_index) {
            return (coverage + excluded_coverage[condition_index]).compute_confidence();
        };

        while (rule_builder.can_drop_condition()) {
            rule_builder.for_each_single_condition_failure(
                [&](std::size_t condition_index, std::span<const BitsetWord> rows) {
                    excluded_coverage[condition_index] =
                        excluded_coverage[condition_index] + weighted_samples.compute_coverage(rows, label);
                });
            const std::size_t weakest_index =
                std::ranges::max(rule_builder.get_retained_indices(), {}, [&](std::size_t condition_index) {
                    return std::pair(compute_confidence_without(condition_index), condition_index);
                });
            if (compute_confidence_without(weakest_index) < coverage.compute_confidence() && passes_test()) {
                return true;
            }
            if (trace) {
                trace.log("    drop {}: {}, confidence {:.3f}{}",
                          trace.format_path({&rule_builder.get_condition(weakest_index), 1}),
                          format_coverage(coverage + excluded_coverage[weakest_index]),
                          compute_confidence_without(weakest_index),
                          compute_confidence_without(weakest_index) < coverage.compute_confidence()
                              ? ", since the rule fails the MDL test"
                              : "");
            }
            coverage = coverage + excluded_coverage[weakest_index];
            rule_builder.drop_condition(weakest_index);
        }
        return passes_test();
    }

    /// Restricts each level set to the levels that occur in the cover, unless the condition accepts unseen levels.
    void remove_absent_levels(CandidateRule& rule) const {
        for (Condition& condition : rule.conditions) {
            if (condition.levels.size() > 1 && !condition.unseen &&
                weighted_samples.dataset.schema.inputs[condition.column].kind == Kind::categorical) {
                const auto& levels =
                    std::get<StridedView<std::int32_t>>(weighted_samples.dataset.inputs[condition.column].values());
                std::vector<std::uint8_t> is_present(condition.levels.back() + 2);
                for_each_set_bit(rule.cover,
                                 [&](std::size_t sample_index) { is_present[levels.stored(sample_index) + 1] = 1; });
                std::erase_if(condition.levels, [&](std::int32_t level) { return is_present[level + 1] == 0; });
                condition.known = !condition.levels.empty();
            }
        }
    }

    /// Returns a rule with an empty cover if the candidate is discarded.
    [[nodiscard]] CandidateRule make_candidate(RuleBuilder& rule_builder, std::uint32_t label) const {
        const auto [begin, end] = path_index.get_sample_range(rule_builder.get_node());
        RuleCoverage coverage;
        for (std::size_t sample_index = begin; sample_index < end; ++sample_index) {
            coverage = coverage + weighted_samples.get_sample_coverage(sample_index, label);
        }
        if (trace) {
            trace.log("  {} → {}: {}, confidence {:.3f}", trace.format_path(rule_builder.get_merged_conditions()),
                      format_level(weighted_samples.dataset.schema.target.levels[label]), format_coverage(coverage),
                      coverage.compute_confidence());
        }
        if (!simplify_rule(rule_builder, label, coverage) || coverage.covered_weight < 0.99) {
            trace.log("    discarded: it fails the MDL test");
            return {};
        }
        if (coverage.compute_confidence() <
            min_lift * weighted_samples.adjusted_class_totals[label] / weighted_samples.total_adjusted_weight) {
            trace.log("    discarded: its confidence is below the class prior");
            return {};
        }
        CandidateRule rule{.conditions = rule_builder.get_merged_conditions(),
                           .label = label,
                           .cover = rule_builder.compute_cover(),
                           .coverage = coverage};
        rule.description_bits = description_length.compute_bits(rule.conditions);
        remove_absent_levels(rule);
        return rule;
    }
};

}  // namespace

RuleSet extract_classification_rules(const Tree& tree, const TreePathIndex& path_index,
                                     const DescriptionLength& description_length, RuleSet::Combine combine,
                                     const ProgressTracker& progress, const TraceLogger& trace) {
    const Dataset& dataset = path_index.get_dataset();
    const CostWeightedSamples weighted_samples(dataset, dataset.samples);
    const ClassRuleSimplifier simplifier{path_index, weighted_samples, description_length, trace};
    std::vector<CandidateRule> candidates(tree.nodes.size());
    path_index.for_each_path([](const Node& node) { return node.output.weight >= 1; }, progress, trace,
                             [&](RuleBuilder& rule_builder) {
                                 const std::int32_t node = rule_builder.get_node();
                                 candidates[node] = simplifier.make_candidate(
                                     rule_builder, choose_output_label(tree.nodes[node].output, dataset));
                             });
    std::erase_if(candidates, [](const CandidateRule& rule) { return rule.cover.empty(); });

    double error_weight = 0;
    for (const Node& node : tree.nodes) {
        if (const std::vector<double>& counts = node.output.counts; node.is_leaf() && node.output.weight > 0) {
            const std::int32_t label = choose_output_label(node.output, dataset);
            error_weight += std::inner_product(counts.begin(), counts.end(), weighted_samples.class_scales.begin(),
                                               -counts[label] * weighted_samples.class_scales[label]);
        }
    }
    return select_rules(std::move(candidates), weighted_samples, combine, error_weight, progress, trace);
}

}  // namespace clearwood
