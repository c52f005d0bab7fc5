#include "rules/sequential_covering.hpp"

#include "core/format.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "rules/uncovered_rows.hpp"
#include "split/node_criterion.hpp"

#include <map>
#include <numeric>
#include <queue>
#include <ranges>
#include <unordered_set>

namespace clearwood {
namespace {

/// Above this value count, the first condition of each rule comes from a priority queue.
constexpr std::size_t queue_value_count_threshold = 1000;

/// An attribute value, evaluated as the next condition of the current rule.
struct CandidateCondition {
    std::uint32_t value;
    RuleCoverage coverage;
    double estimated_correct_weight;  ///< The correct weight, less the pessimistic correction if any.

    /// Orders by higher estimated accuracy, then higher correct weight, then lower value index.
    [[nodiscard]] bool is_better_than(const CandidateCondition& other) const {
        return std::tuple(estimated_correct_weight * other.coverage.covered_weight, coverage.correct_weight,
                          other.value) > std::tuple(other.estimated_correct_weight * coverage.covered_weight,
                                                    other.coverage.correct_weight, value);
    }
    bool operator<(const CandidateCondition& other) const { return other.is_better_than(*this); }
};

/// Finds the rules for one class.
class SequentialCovering {
public:
    SequentialCovering(const AttributeValueIndex& value_index, const CostWeightedSamples& weighted_samples,
                       const CoveringParams& params, std::uint32_t label, const TraceLogger& trace)
        : value_index_(value_index),
          schema_(weighted_samples.dataset.schema),
          weighted_samples_(weighted_samples),
          params_(params),
          label_(label),
          trace_(trace),
          min_correct_weight_(std::max(params.min_cover_weight - weight_tolerance, 0.0)),
          uncovered_rows_(value_index, weighted_samples, label),
          is_column_used_(value_index.get_column_count()) {}

    std::vector<CandidateRule> cover_class(ProgressTracker& progress) && {
        for (std::size_t rule_number = 1; uncovered_rows_.get_remaining_coverage().correct_weight > min_correct_weight_;
             ++rule_number) {
            if (trace_) {
                trace_.log("{} = {}, rule {}: starting from {} rows", escape_control_characters(schema_.target.name),
                           escape_control_characters(schema_.target.levels[label_]), rule_number,
                           format_coverage(uncovered_rows_.get_remaining_coverage()));
            }
            const RuleCoverage coverage = specialize_rule();
            if (params_.is_unconstrained() || params_.error_bound ||
                coverage.correct_weight > coverage.get_error_weight()) {
                record_rule();
            } else {
                trace_.log("  dropped: its accuracy is at most 50%");
            }
            std::ranges::for_each(uncovered_rows_.get_rule_values(), [&](std::uint32_t value) {
                is_column_used_[value_index_.get_column_index(value)] = 0;
            });
            // An unconstrained rule is impure only if its rows have identical inputs. Those of other classes remain, so
            // that no later rule covers them.
            uncovered_rows_.finish_rule(params_.is_unconstrained());
            progress.advance(coverage.correct_weight);
        }
        return std::move(rules_);
    }

private:
    /// Appends the current rule to `rules_`, unless it is a duplicate.
    void record_rule() {
        if (params_.error_bound && !recorded_rules_.insert(uncovered_rows_.get_rule_value_set()).second) {
            return;
        }
        CandidateRule& rule = rules_.emplace_back(CandidateRule{.label = label_, .cover = uncovered_rows_.get_cover()});
        rule.coverage = weighted_samples_.compute_coverage(rule.cover, label_);
        rule.conditions.reserve(uncovered_rows_.get_rule_values().size());
        for (const std::uint32_t value : uncovered_rows_.get_rule_values()) {
            rule.conditions.push_back(value_index_.make_condition(value));
        }
    }

    [[nodiscard]] CandidateCondition make_candidate_condition(std::uint32_t value, const RuleCoverage& coverage) const {
        const auto& error_bound = params_.error_bound;
        return {value, coverage,
                error_bound ? coverage.correct_weight - error_bound->compute_added_errors(coverage.covered_weight,
                                                                                          coverage.get_error_weight())
                            : coverage.correct_weight};
    }

    std::optional<CandidateCondition> find_best_condition() {
        std::optional<CandidateCondition> best_candidate;
        // The estimate never exceeds `correct_weight`, so this bound rejects most values without computing it.
        CoverageBound bound{min_correct_weight_};
        uncovered_rows_.for_each_value(bound, [&](std::uint32_t value, const RuleCoverage& coverage) {
            if (is_column_used_[value_index_.get_column_index(value)] == 0) {
                const CandidateCondition candidate = make_candidate_condition(value, coverage);
                if (!best_candidate || candidate.is_better_than(*best_candidate)) {
                    best_candidate = candidate;
                    bound.min_accuracy = {candidate.estimated_correct_weight, coverage.covered_weight};
                }
            }
        });
        return best_candidate;
    }

    /// Equivalent to `find_best_condition` for an empty rule, but uses a priority queue: with one rule for each of
    /// thousands of values, a scan per rule would be quadratic. A value is pushed again when one of its rows is
    /// removed, and stale entries are discarded lazily.
    std::optional<CandidateCondition> find_best_first_condition() {
        const std::span value_coverage = uncovered_rows_.compute_value_coverage();
        std::vector<std::uint32_t> changed_values(uncovered_rows_.get_removed_indices().empty() ? value_index_.size()
                                                                                                : 0);
        std::iota(changed_values.begin(), changed_values.end(), 0);
        const std::span removed_indices = uncovered_rows_.get_removed_indices();
        value_index_.for_each_row(
            removed_indices.subspan(std::exchange(applied_removal_count_, removed_indices.size())),
            [&](std::uint32_t, auto values) { changed_values.append_range(values); });
        std::ranges::sort(changed_values);
        changed_values.erase(std::unique(changed_values.begin(), changed_values.end()), changed_values.end());
        for (const std::uint32_t value : changed_values) {
            if (value_coverage[value].correct_weight > min_correct_weight_) {
                queue_.push(make_candidate_condition(value, value_coverage[value]));
            }
        }
        while (!queue_.empty() &&
               queue_.top().coverage.covered_weight != value_coverage[queue_.top().value].covered_weight) {
            queue_.pop();
        }
        return queue_.empty() ? std::nullopt : std::optional(queue_.top());
    }

    /// Greedily adds conditions until the rule has no errors or a stopping criterion applies. Returns its coverage.
    RuleCoverage specialize_rule() {
        CandidateCondition current = make_candidate_condition(0, uncovered_rows_.get_remaining_coverage());
        while (current.coverage.get_error_weight() > 0) {
            if (std::ssize(uncovered_rows_.get_rule_values()) == params_.max_conditions ||
                current.coverage.covered_weight < params_.min_split_weight - weight_tolerance) {
                trace_.log("  stop: the size limit is reached");
                break;
            }
            const bool uses_queue =
                uncovered_rows_.get_rule_values().empty() && value_index_.size() > queue_value_count_threshold;
            const std::optional<CandidateCondition> best_candidate =
                uses_queue ? find_best_first_condition() : find_best_condition();
            if (trace_) {
                log_candidates();
            }
            if (!best_candidate || (params_.error_bound &&
                                    best_candidate->estimated_correct_weight * current.coverage.covered_weight <=
                                        current.estimated_correct_weight * best_candidate->coverage.covered_weight)) {
                trace_.log("  stop: {}", best_candidate ? "no condition raises the pessimistic accuracy"
                                                        : "no condition is left to add");
                break;
            }
            current = *best_candidate;
            uncovered_rows_.add_condition(current.value);
            is_column_used_[value_index_.get_column_index(current.value)] = 1;
            if (params_.error_bound) {
                record_rule();
            }
            if (trace_) {
                trace_.log("  add {}: {} ({})", format_column_name(current.value), format_level_name(current.value),
                           format_coverage(current.coverage));
            }
        }
        return current.coverage;
    }

    [[nodiscard]] std::string format_column_name(std::uint32_t value) const {
        return escape_control_characters(schema_.inputs[value_index_.get_column_index(value)].name);
    }

    [[nodiscard]] std::string format_level_name(std::uint32_t value) const {
        const Condition condition = value_index_.make_condition(value);
        return condition.missing
                   ? "(missing)"
                   : escape_control_characters(schema_.inputs[condition.column].levels[condition.levels[0]]);
    }

    /// Logs one line for each column that the current rule does not test.
    void log_candidates() {
        constexpr std::size_t max_logged_values = 20;
        std::map<std::int32_t, std::map<std::uint32_t, RuleCoverage>> coverage_by_column;
        uncovered_rows_.for_each_value(
            {.min_correct_weight = -1}, [&](std::uint32_t value, const RuleCoverage& coverage) {
                if (coverage.covered_weight > 0 && is_column_used_[value_index_.get_column_index(value)] == 0) {
                    coverage_by_column[value_index_.get_column_index(value)][value] = coverage;
                }
            });
        for (const auto& [column, value_coverage] : coverage_by_column) {
            std::string line;
            for (const auto& [value, coverage] : std::views::take(value_coverage, max_logged_values)) {
                append_with_separator(line, ", ", format_level_name(value) + ' ' + format_coverage(coverage));
            }
            trace_.log("    {}: {}{}", format_column_name(value_coverage.begin()->first), line,
                       value_coverage.size() > max_logged_values ? ", …" : "");
        }
    }

    const AttributeValueIndex& value_index_;
    const Schema& schema_;
    const CostWeightedSamples& weighted_samples_;
    const CoveringParams& params_;
    std::uint32_t label_;
    const TraceLogger& trace_;
    double min_correct_weight_;  // A rule's newly covered correct weight must exceed this.
    std::vector<CandidateRule> rules_;
    std::unordered_set<UncoveredRows::ValueSet> recorded_rules_;
    UncoveredRows uncovered_rows_;
    std::vector<std::uint8_t> is_column_used_;
    std::priority_queue<CandidateCondition> queue_;
    std::size_t applied_removal_count_ = 0;  // The removed rows that `queue_` already reflects.
};

}  // namespace

std::vector<CandidateRule> run_sequential_covering(const CostWeightedSamples& weighted_samples,
                                                   const CoveringParams& params, ProgressTracker& progress,
                                                   const TraceLogger& trace) {
    const AttributeValueIndex value_index(weighted_samples.dataset, weighted_samples.samples);
    std::vector<std::vector<CandidateRule>> rules_by_class(weighted_samples.class_scales.size());
    parallel_for_blocks(
        rules_by_class.size(), trace ? rules_by_class.size() : 1, [&](std::size_t begin, std::size_t end) {
            for (std::size_t label = begin; label < end; ++label) {
                rules_by_class[label] =
                    SequentialCovering(value_index, weighted_samples, params, label, trace).cover_class(progress);
            }
        });
    std::vector<CandidateRule> rules;
    for (std::vector<CandidateRule>& class_rules : rules_by_class) {
        std::ranges::move(class_rules, std::back_inserter(rules));
    }
    return rules;
}

}  // namespace clearwood
