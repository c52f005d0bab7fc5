#include "rules/segment_rules.hpp"

#include "core/format.hpp"
#include "prune/loss.hpp"
#include "rules/classification_search.hpp"
#include "rules/select_rules.hpp"
#include "split/entropy.hpp"

#include <numeric>

namespace clearwood {
namespace {

/// The largest fraction of a tree's information about the class that selection by errors may ignore. That selection
/// gives the more accurate labels, so the limit is strict only for an imbalanced target, where labels say little.
constexpr double max_ignored_information = 0.5;
constexpr double max_ignored_information_if_imbalanced = 0.1;
/// A target is imbalanced if one class has more than this fraction of the weight.
constexpr double max_balanced_majority = 0.7;
/// The strict limit does not apply below this loss, which a few splits on noise can reach.
constexpr double max_chance_bits = 30;

/// The weight of each class in a set of rows.
using ClassTotals = std::vector<double>;

void add_class_totals(ClassTotals& totals, std::span<const double> other) {
    totals.resize(other.size());
    std::ranges::transform(totals, other, totals.begin(), std::plus{});
}

ClassTotals compute_class_totals(std::span<const BitsetWord> rows, const CostWeightedSamples& weighted_samples) {
    ClassTotals totals(weighted_samples.class_scales.size());
    for_each_set_bit(rows, [&](std::size_t sample_index) {
        totals[weighted_samples.samples[sample_index].label] += weighted_samples.adjusted_weights[sample_index];
    });
    return totals;
}

/// Returns, by sample, the bits that encode its class with the probabilities of the deepest node that it reaches.
std::vector<double> compute_tree_bits(const Tree& tree, const TreePathIndex& path_index,
                                      const CostWeightedSamples& weighted_samples) {
    std::vector<double> bits(weighted_samples.samples.size());
    for (std::int32_t node = 0; node < std::ssize(tree.nodes); ++node) {
        std::vector<double> class_bits =
            compute_class_probabilities(tree.nodes[node].output.counts, weighted_samples.class_scales);
        std::ranges::for_each(class_bits, [](double& value) { value = value > 0 ? -std::log2(value) : 0; });
        for (auto [index, end] = path_index.get_sample_range(node); index < end; ++index) {
            bits[index] = weighted_samples.adjusted_weights[index] * class_bits[weighted_samples.samples[index].label];
        }
    }
    return bits;
}

/// Drops each condition whose excluded rows the rule can absorb for fewer bits, relative to their `tree_bits`, than the
/// condition costs.
void simplify_segment(RuleBuilder& rule_builder, std::span<const double> tree_bits,
                      const CostWeightedSamples& weighted_samples, const DescriptionLength& description_length,
                      const TraceLogger& trace) {
    ClassTotals totals = compute_class_totals(rule_builder.compute_cover(), weighted_samples);
    std::array<ClassTotals, RuleBuilder::max_removable_conditions> excluded_totals;
    std::array<double, RuleBuilder::max_removable_conditions> excluded_bits{};
    const auto compute_saved_bits = [&](std::size_t condition_index) {
        ClassTotals merged = totals;
        add_class_totals(merged, excluded_totals[condition_index]);
        return theory_weight * description_length.compute_bits(rule_builder.get_condition(condition_index)) -
               (compute_total_entropy(merged) - compute_total_entropy(totals) - excluded_bits[condition_index]);
    };
    std::ranges::fill(excluded_totals, ClassTotals(totals.size()));
    while (rule_builder.can_drop_condition()) {
        rule_builder.for_each_single_condition_failure(
            [&](std::size_t condition_index, std::span<const BitsetWord> rows) {
                add_class_totals(excluded_totals[condition_index], compute_class_totals(rows, weighted_samples));
                for_each_set_bit(rows, [&](std::size_t index) { excluded_bits[condition_index] += tree_bits[index]; });
            });
        const std::size_t weakest_index = std::ranges::max(rule_builder.get_retained_indices(), {}, compute_saved_bits);
        if (compute_saved_bits(weakest_index) <= 0) {
            return;
        }
        if (trace) {
            trace.log("    drop {}, which saves {:.1f} bits",
                      trace.format_path({&rule_builder.get_condition(weakest_index), 1}),
                      compute_saved_bits(weakest_index));
        }
        add_class_totals(totals, excluded_totals[weakest_index]);
        rule_builder.drop_condition(weakest_index);
    }
}

/// A rule with the class distribution of its cover.
struct Segment {
    CandidateRule rule{};
    double leaf_weight = 0;          ///< The weight of the leaf, before conditions were dropped.
    double max_lift = 0;             ///< The highest ratio of a class's probability to its prior.
    std::vector<double> class_bits;  ///< By class: −log2 of its probability.
};

/// The probabilities are smoothed with one pseudo-row in the proportions of the priors, so that none is 0.
Segment make_segment(CandidateRule rule, double leaf_weight, const CostWeightedSamples& weighted_samples) {
    const ClassTotals totals = compute_class_totals(rule.cover, weighted_samples);
    const double weight = std::accumulate(totals.begin(), totals.end(), 0.0);
    Segment segment{
        .rule = std::move(rule), .leaf_weight = leaf_weight, .class_bits = std::vector<double>(totals.size())};
    for (std::size_t label = 0; label < totals.size(); ++label) {
        const double prior = weighted_samples.adjusted_class_totals[label] / weighted_samples.total_adjusted_weight;
        if (prior > 0) {
            const double probability = (totals[label] + prior) / (weight + 1);
            segment.class_bits[label] = -std::log2(probability);
            segment.max_lift = std::max(segment.max_lift, probability / prior);
        }
    }
    return segment;
}

/// Starts with all `segments`, and removes those that later rules or the default replace at little loss. The default
/// predicts as the rule of the largest leaf does.
std::vector<CandidateRule> select_segments(std::vector<Segment> segments, const CostWeightedSamples& weighted_samples,
                                           const ProgressTracker& progress, const TraceLogger& trace) {
    std::ranges::stable_sort(segments, std::greater{}, &Segment::max_lift);
    std::vector<CandidateRule> rules;
    std::vector<double> rule_bits;
    std::vector<double> loss_matrix;
    for (Segment& segment : segments) {  // In the search, each rule is a prediction of its own.
        segment.rule.label = static_cast<std::uint32_t>(rules.size());
        rule_bits.push_back(segment.rule.description_bits);
        rules.push_back(std::move(segment.rule));
        loss_matrix.append_range(segment.class_bits);
    }
    const auto search = ClassificationSubsetSearch::create(rules, weighted_samples, RuleSet::Combine::first);
    search->set_loss_matrix(loss_matrix);
    search->set_default_class(
        static_cast<std::int32_t>(std::ranges::max_element(segments, {}, &Segment::leaf_weight) - segments.begin()));
    trace.log("Choosing among {} rules, starting with all, by the log loss of their probabilities", rules.size());
    search->toggle_all_rules();
    search->minimize_description_length(rule_bits, 1, progress, trace, [&](std::size_t rule_index) {
        return trace.format_path(rules[rule_index].conditions);
    });
    std::erase_if(rules, [&](const CandidateRule& rule) { return !search->is_selected(rule.label); });
    return rules;
}

}  // namespace

bool has_minority_segments(const Tree& tree, const Dataset& dataset) {
    std::vector<ClassTotals> totals_by_label(dataset.schema.classes());
    double leaf_bits = 0;
    for (const Node& node : tree.nodes) {
        if (node.is_leaf() && node.output.weight > 0) {
            add_class_totals(totals_by_label[choose_output_label(node.output, dataset)], node.output.counts);
            leaf_bits += compute_total_entropy(node.output.counts);
        }
    }
    double label_bits = 0;
    std::ranges::for_each(totals_by_label,
                          [&](const ClassTotals& totals) { label_bits += compute_total_entropy(totals); });
    const Output& root = tree.nodes.front().output;
    const double ignored_bits = label_bits - leaf_bits;
    const bool is_strict =
        std::ranges::max(root.counts) > max_balanced_majority * root.weight && ignored_bits > max_chance_bits;
    return ignored_bits > (is_strict ? max_ignored_information_if_imbalanced : max_ignored_information) *
                              (compute_total_entropy(root.counts) - leaf_bits);
}

RuleSet extract_segment_rules(const Tree& tree, const TreePathIndex& path_index,
                              const DescriptionLength& description_length, const ProgressTracker& progress,
                              const TraceLogger& trace) {
    const Dataset& dataset = path_index.get_dataset();
    const CostWeightedSamples weighted_samples(dataset, dataset.samples);
    const std::vector<double> tree_bits = compute_tree_bits(tree, path_index, weighted_samples);
    std::vector<Segment> segments(tree.nodes.size());
    const auto add_segment = [&](RuleBuilder& rule_builder) {
        if (trace) {
            trace.log("  {}", trace.format_path(rule_builder.get_merged_conditions()));
        }
        simplify_segment(rule_builder, tree_bits, weighted_samples, description_length, trace);
        CandidateRule rule{.conditions = rule_builder.get_merged_conditions(), .cover = rule_builder.compute_cover()};
        rule.description_bits = description_length.compute_bits(rule.conditions);
        const std::int32_t leaf = rule_builder.get_node();
        segments[leaf] = make_segment(std::move(rule), tree.nodes[leaf].output.weight, weighted_samples);
    };
    path_index.for_each_path([](const Node& node) { return node.is_leaf() && node.output.weight >= 1; }, progress,
                             trace, add_segment);
    std::erase_if(segments, [](const Segment& segment) { return segment.rule.cover.empty(); });

    std::vector<CandidateRule> rules = select_segments(std::move(segments), weighted_samples, progress, trace);
    for (CandidateRule& rule : rules) {
        rule.label = choose_output_label(compute_output(rule.cover, dataset, dataset.samples), dataset);
        rule.coverage = weighted_samples.compute_coverage(rule.cover, rule.label);
    }
    return make_rule_set(std::move(rules), weighted_samples, RuleSet::Combine::first);
}

}  // namespace clearwood
