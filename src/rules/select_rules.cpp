#include "rules/select_rules.hpp"

#include "core/format.hpp"
#include "core/parallel.hpp"
#include "model/condition_format.hpp"
#include "model/leaf_prediction.hpp"
#include "prune/loss.hpp"
#include "rules/classification_search.hpp"

#include <numeric>

namespace clearwood {
namespace {

/// A rule enters the initial subset if its correct weight on uncovered rows exceeds its error weight by more than this.
constexpr double min_correct_margin = 2;

/// Sorts by decreasing confidence. Among rules with equal label and cover, only the shortest description is retained.
void rank_candidates(std::vector<CandidateRule>& rules) {
    std::vector<std::size_t> order(rules.size());
    std::iota(order.begin(), order.end(), 0);
    const auto get_cover_key = [&](std::size_t rule_index) {
        return std::tie(rules[rule_index].label, rules[rule_index].cover);
    };
    std::ranges::stable_sort(order, {}, [&](std::size_t rule_index) {
        return std::tuple_cat(get_cover_key(rule_index), std::tie(rules[rule_index].description_bits));
    });
    order.erase(std::ranges::unique(order, {}, get_cover_key).begin(), order.end());
    std::ranges::sort(order, {}, [&](std::size_t rule_index) {
        return std::tuple(-rules[rule_index].coverage.compute_confidence(), -rules[rule_index].coverage.covered_weight,
                          rule_index);
    });
    std::vector<CandidateRule> ranked_rules;
    std::ranges::transform(order, std::back_inserter(ranked_rules),
                           [&](std::size_t rule_index) { return std::move(rules[rule_index]); });
    rules = std::move(ranked_rules);
}

/// Greedily covers each class with its most confident rules. `rules` must be ranked.
void select_initial_rules(RuleSubsetSearch& search, std::span<const CandidateRule> rules,
                          const CostWeightedSamples& weighted_samples) {
    std::vector<std::vector<std::size_t>> rules_by_class(weighted_samples.class_scales.size());
    for (std::size_t rule_index = 0; rule_index < rules.size(); ++rule_index) {
        rules_by_class[rules[rule_index].label].push_back(rule_index);
    }
    parallel_for(rules_by_class.size(), [&](std::size_t label) {
        std::vector<std::uint64_t> covered(ceil_div(weighted_samples.samples.size(), BitsetWord::bit_count));
        RuleCoverage total_coverage;
        SparseBitset newly_covered;
        std::vector<std::size_t> accepted_rules;
        for (const std::size_t rule_index : rules_by_class[label]) {
            if (weighted_samples.adjusted_class_totals[label] - total_coverage.correct_weight <=
                total_coverage.get_error_weight()) {
                break;
            }
            newly_covered = rules[rule_index].cover;
            std::ranges::for_each(newly_covered, [&](BitsetWord& word) { word.bits &= ~covered[word.index]; });
            if (const RuleCoverage coverage = weighted_samples.compute_coverage(newly_covered, label);
                coverage.correct_weight - coverage.get_error_weight() > min_correct_margin) {
                std::ranges::for_each(newly_covered, [&](const BitsetWord& word) { covered[word.index] |= word.bits; });
                total_coverage = total_coverage + coverage;
                accepted_rules.push_back(rule_index);
            }
        }
        rules_by_class[label] = std::move(accepted_rules);
    });
    for (const auto& accepted_rules : rules_by_class) {
        std::ranges::for_each(accepted_rules, [&](std::size_t rule_index) { search.toggle_rule(rule_index); });
    }
}

/// With the error rate r, an error costs log2(1/r) bits instead of log2(1/(1 − r)), plus the bits of its true class.
double compute_bits_per_error(double error_weight, const CostWeightedSamples& weighted_samples) {
    const auto other_class_count = static_cast<double>(std::max(weighted_samples.class_scales.size(), 2UZ) - 1);
    const double error_rate = std::min(
        (error_weight + other_class_count) / (weighted_samples.total_adjusted_weight + other_class_count + 1), 0.45);
    return std::log2((1 - error_rate) / error_rate * other_class_count);
}

/// Returns the rows outside the covers of the rules for which `is_included` is true.
SparseBitset find_uncovered_rows(const CostWeightedSamples& weighted_samples, std::span<const CandidateRule> rules,
                                 FunctionRef<bool(std::size_t)> is_included) {
    SparseBitset uncovered_rows = make_full_bitset(weighted_samples.samples.size());
    for (std::size_t rule_index = 0; rule_index < rules.size(); ++rule_index) {
        if (is_included(rule_index)) {
            clear_bits(uncovered_rows, rules[rule_index].cover);
        }
    }
    return uncovered_rows;
}

/// `uncovered_rows` may be few or empty, so its class counts are smoothed with two pseudo-rows in the proportions of
/// `overall_output`.
Rule make_default_rule(const CostWeightedSamples& weighted_samples, const SparseBitset& uncovered_rows,
                       const Output& overall_output) {
    Rule rule{.output = compute_output(uncovered_rows, weighted_samples.dataset, weighted_samples.samples)};
    std::vector<double> counts = rule.output.counts;
    for (std::size_t label = 0; label < counts.size(); ++label) {
        counts[label] += 2 * overall_output.counts[label] / overall_output.weight;
    }
    rule.output.probabilities = compute_class_probabilities(counts, weighted_samples.dataset.class_weights);
    rule.label = choose_label(rule.output.probabilities, weighted_samples.dataset.costs);
    rule.vote = rule.output.probabilities[rule.label];
    return rule;
}

Rule make_rule(CandidateRule candidate, const CostWeightedSamples& weighted_samples) {
    Rule rule{.conditions = std::move(candidate.conditions),
              .output = compute_output(candidate.cover, weighted_samples.dataset, weighted_samples.samples),
              .label = static_cast<std::int32_t>(candidate.label),
              .vote = candidate.coverage.compute_vote() / 1000.0};
    std::vector<double> probabilities =
        compute_class_probabilities(rule.output.counts, weighted_samples.dataset.class_weights);
    if (choose_label(probabilities, weighted_samples.dataset.costs) != rule.label) {
        // The rule targets rows that earlier rules leave uncovered, or its rows have conflicting labels. The
        // probabilities must agree with the rule's label.
        std::ranges::fill(probabilities, 0);
        probabilities[rule.label] = 1;
    }
    if (probabilities != compute_probabilities(rule.output)) {
        rule.output.probabilities = std::move(probabilities);
    }
    return rule;
}

}  // namespace

RuleSet select_rules(std::vector<CandidateRule> candidates, const CostWeightedSamples& weighted_samples,
                     RuleSet::Combine combine, std::optional<double> expected_error_weight,
                     const ProgressTracker& progress, const TraceLogger& trace) {
    rank_candidates(candidates);
    const std::unique_ptr<ClassificationSubsetSearch> search =
        ClassificationSubsetSearch::create(candidates, weighted_samples, combine);
    std::vector<double> rule_bits(candidates.size());
    std::ranges::transform(candidates, rule_bits.begin(), &CandidateRule::description_bits);
    const auto is_selected = [&](std::size_t rule_index) { return search->is_selected(rule_index); };
    const auto format_class = [&](std::size_t label) {
        return format_level(weighted_samples.dataset.schema.target.levels[label]);
    };
    const auto format_rule = [&](std::size_t rule_index) {
        const CandidateRule& rule = candidates[rule_index];
        return format_text("{} → {} ({})", trace.format_path(rule.conditions), format_class(rule.label),
                           format_coverage(rule.coverage));
    };

    select_initial_rules(*search, candidates, weighted_samples);
    const double bits_per_error = compute_bits_per_error(
        expected_error_weight ? *expected_error_weight : search->compute_error_weight(), weighted_samples);
    trace.log("Choosing among {} distinct rules, at {:.2f} bits per error", candidates.size(), bits_per_error);
    for (std::size_t rule_index = 0; trace && rule_index < candidates.size(); ++rule_index) {
        if (is_selected(rule_index)) {
            trace.log("  Start with {}", format_rule(rule_index));
        }
    }
    search->minimize_description_length(rule_bits, bits_per_error, progress, trace, format_rule);
    if (combine == RuleSet::Combine::first) {  // Remove the rules that the default class makes redundant.
        const Rule default_rule =
            make_default_rule(weighted_samples, find_uncovered_rows(weighted_samples, candidates, is_selected),
                              compute_output(weighted_samples.dataset, weighted_samples.samples));
        trace.log("  The default class is now {}", format_class(default_rule.label));
        search->set_default_class(default_rule.label);
        search->minimize_description_length(rule_bits, bits_per_error, progress, trace, format_rule);
    }

    std::vector<CandidateRule> selected_rules;
    for (std::size_t rule_index = 0; rule_index < candidates.size(); ++rule_index) {
        if (is_selected(rule_index)) {
            selected_rules.push_back(std::move(candidates[rule_index]));
        }
    }
    if (combine == RuleSet::Combine::all) {
        std::ranges::stable_sort(selected_rules, {}, &CandidateRule::label);
    }
    return make_rule_set(std::move(selected_rules), weighted_samples, combine);
}

RuleSet make_rule_set(std::vector<CandidateRule> rules, const CostWeightedSamples& weighted_samples,
                      RuleSet::Combine combine) {
    RuleSet rule_set{.rules = std::vector<Rule>(rules.size()),
                     .combine = combine,
                     .overall = compute_output(weighted_samples.dataset, weighted_samples.samples)};
    rule_set.otherwise = make_default_rule(
        weighted_samples, find_uncovered_rows(weighted_samples, rules, [](std::size_t) { return true; }),
        rule_set.overall);
    parallel_for(rules.size(), [&](std::size_t rule_index) {
        rule_set.rules[rule_index] = make_rule(std::move(rules[rule_index]), weighted_samples);
    });
    return rule_set;
}

}  // namespace clearwood
