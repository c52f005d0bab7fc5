#include "rules/regression_rules.hpp"

#include "core/parallel.hpp"
#include "model/disclosure.hpp"
#include "model/leaf_prediction.hpp"
#include "rules/compiled_equation.hpp"
#include "rules/subset_search.hpp"

#include <numbers>
#include <numeric>

namespace clearwood {
namespace {

/// Once the cost of removing a condition reaches this many bits, the remaining rows that it excludes are skipped.
constexpr double early_exit_bits = 200;

CompiledEquation compile_node_equation(const Tree& tree, const Node& node, const Dataset& dataset) {
    return {get_equation(tree, node), node.output.mean, dataset};
}

struct CandidateRegressionRule {
    Rule rule{};
    SparseBitset cover{};
    std::vector<double> predictions{};  ///< One for each row of `cover`.
};

/// Subset search that minimizes the weighted squared error of the selected rules' predictions.
class RegressionSubsetSearch final : public RuleSubsetSearch {
public:
    RegressionSubsetSearch(std::span<const CandidateRegressionRule> rules, std::span<const Sample> samples,
                           std::span<const double> targets, CompiledEquation default_equation, RuleSet::Combine combine)
        : RuleSubsetSearch(rules, samples.size()),
          samples_(samples),
          targets_(targets),
          default_equation_(std::move(default_equation)),
          is_averaging_(combine == RuleSet::Combine::all),
          sample_offsets_(samples.size() + 1) {
        for (const CandidateRegressionRule& candidate : rules) {
            for_each_set_bit(candidate.cover, [&](std::size_t sample_index) { ++sample_offsets_[sample_index]; });
        }
        std::inclusive_scan(sample_offsets_.begin(), sample_offsets_.end(), sample_offsets_.begin());
        rule_predictions_.resize(sample_offsets_.back());
        for (std::size_t rule_index = rules.size(); rule_index-- > 0;) {
            auto prediction = rules[rule_index].predictions.begin();
            for_each_set_bit(rules[rule_index].cover, [&](std::size_t sample_index) {
                rule_predictions_[--sample_offsets_[sample_index]] = {rule_index, *prediction++};
            });
        }
    }

private:
    struct RulePrediction {
        std::size_t rule_index;
        double prediction;
    };

    /// Running mean of the rules' predictions for one sample.
    struct MeanAccumulator {
        double sum = 0;
        double count = 0;
    };

    [[nodiscard]] double compute_word_loss_delta(std::size_t rule_index, const BitsetWord& rows) const override {
        double loss_delta = 0;
        for_each_set_bit(rows, [&](std::size_t sample_index) {
            MeanAccumulator current_mean;
            MeanAccumulator toggled_mean;
            const auto accumulate = [&](MeanAccumulator& accumulator, const RulePrediction& rule_prediction,
                                        bool is_included) {
                const double contribution = is_included && (is_averaging_ || accumulator.count == 0) ? 1 : 0;
                accumulator = {accumulator.sum + contribution * rule_prediction.prediction,
                               accumulator.count + contribution};
            };
            for (std::size_t offset = sample_offsets_[sample_index]; offset < sample_offsets_[sample_index + 1];
                 ++offset) {
                const RulePrediction& rule_prediction = rule_predictions_[offset];
                accumulate(current_mean, rule_prediction, is_selected(rule_prediction.rule_index));
                accumulate(toggled_mean, rule_prediction,
                           is_selected(rule_prediction.rule_index) != (rule_prediction.rule_index == rule_index));
            }
            loss_delta += samples_[sample_index].weight * (compute_squared_error(sample_index, toggled_mean) -
                                                           compute_squared_error(sample_index, current_mean));
        });
        return loss_delta;
    }

    void update_predictions(std::size_t /*rule_index*/, const BitsetWord& /*rows*/) override {}

    [[nodiscard]] double compute_squared_error(std::size_t sample_index, const MeanAccumulator& accumulator) const {
        const double error = targets_[sample_index] - (accumulator.count > 0 ? accumulator.sum / accumulator.count
                                                                             : default_equation_(sample_index));
        return error * error;
    }

    std::span<const Sample> samples_;
    std::span<const double> targets_;
    CompiledEquation default_equation_;
    bool is_averaging_;
    // CSR layout: by sample, the predictions of the rules that cover it, in rule order.
    std::vector<std::size_t> sample_offsets_;
    UninitializedVector<RulePrediction> rule_predictions_;
};

/// Drops conditions from the paths to the leaves.
class RegressionRuleSimplifier {
public:
    RegressionRuleSimplifier(const Tree& tree, const TreePathIndex& path_index,
                             const DescriptionLength& description_length, RuleSet::Combine combine,
                             const TraceLogger& trace)
        : tree_(tree),
          dataset_(path_index.get_dataset()),
          description_length_(description_length),
          trace_(trace),
          blend_weight_(combine == RuleSet::Combine::all ? 0.5 : 1),
          tree_predictions_(dataset_.row_count) {
        // A sample that matches no branch of an internal node gets the prediction of that node.
        parallel_for(tree.nodes.size(), [&](std::size_t node_index) {
            const Node& node = tree.nodes[node_index];
            auto [begin, end] = path_index.get_sample_range(static_cast<std::int32_t>(node_index));
            begin = node.is_leaf() ? begin
                                   : path_index.get_sample_range(node.first_child + tree.split_of(node).arity - 1).end;
            if (begin < end) {
                const CompiledEquation compiled_equation = compile_node_equation(tree, node, dataset_);
                for (std::size_t sample_index = begin; sample_index < end; ++sample_index) {
                    tree_predictions_[sample_index] = compiled_equation(sample_index);
                }
            }
        });
        double squared_error_sum = 0;
        for (std::size_t sample_index = 0; sample_index < tree_predictions_.size(); ++sample_index) {
            squared_error_sum += dataset_.samples[sample_index].weight *
                                 std::pow(dataset_.targets[sample_index] - tree_predictions_[sample_index], 2);
        }
        const Output& root = tree.nodes.front().output;
        bits_per_squared_error_ =
            root.weight / std::max({2 * std::numbers::ln2 * squared_error_sum, 1e-12 * root.deviance, 1e-290});
    }

    /// The encoding cost of one unit of squared error, assuming normal residuals with the tree's residual variance.
    [[nodiscard]] double get_bits_per_squared_error() const { return bits_per_squared_error_; }

    /// Drops conditions in order of increasing removal cost, while the error on the newly covered rows costs no more
    /// bits than the condition.
    [[nodiscard]] CandidateRegressionRule simplify_rule(RuleBuilder& rule_builder) const {
        const Node& leaf = tree_.nodes[rule_builder.get_node()];
        const CompiledEquation compiled_equation = compile_node_equation(tree_, leaf, dataset_);
        std::array<double, RuleBuilder::max_removable_conditions> error_increases{};
        std::array<double, RuleBuilder::max_removable_conditions> condition_bits{};
        for (const std::size_t condition_index : rule_builder.get_retained_indices()) {
            condition_bits[condition_index] =
                theory_weight * description_length_.compute_bits(rule_builder.get_condition(condition_index));
        }
        const auto compute_removal_cost = [&](std::size_t condition_index) {
            return error_increases[condition_index] * bits_per_squared_error_ - condition_bits[condition_index];
        };
        if (trace_) {
            trace_.log("  {}", trace_.format_path(rule_builder.get_merged_conditions()));
        }
        while (rule_builder.can_drop_condition()) {
            rule_builder.for_each_single_condition_failure(
                [&](std::size_t condition_index, std::span<const BitsetWord> rows) {
                    for (auto word = rows.begin();
                         word != rows.end() && compute_removal_cost(condition_index) < early_exit_bits; ++word) {
                        error_increases[condition_index] += compute_error_increase(compiled_equation, *word);
                    }
                });
            const std::size_t weakest_index =
                std::ranges::min(rule_builder.get_retained_indices(), {}, compute_removal_cost);
            if (compute_removal_cost(weakest_index) > 0) {
                break;
            }
            if (trace_) {
                trace_.log("    drop {}: the newly covered rows cost {:.1f} bits, and the condition costs {:.1f}",
                           trace_.format_path({&rule_builder.get_condition(weakest_index), 1}),
                           error_increases[weakest_index] * bits_per_squared_error_, condition_bits[weakest_index]);
            }
            rule_builder.drop_condition(weakest_index);
        }
        CandidateRegressionRule candidate{.rule = Rule{.conditions = rule_builder.get_merged_conditions()},
                                          .cover = rule_builder.compute_cover()};
        candidate.rule.output = compute_output(candidate.cover, dataset_, dataset_.samples);
        // A rule does not cover the rows that reached its leaf by a surrogate, so it can be too small when the leaf is
        // not.
        if (candidate.rule.output.weight < min_rows_per_mean && leaf.output.weight >= min_rows_per_mean) {
            return {};
        }
        if (const Equation* equation = get_equation(tree_, leaf)) {
            candidate.rule.equation = *equation;
        }
        for_each_set_bit(candidate.cover, [&](std::size_t sample_index) {
            candidate.predictions.push_back(candidate.rule.equation ? compiled_equation(sample_index)
                                                                    : candidate.rule.output.mean);
        });
        return candidate;
    }

private:
    /// Returns the increase in squared error if `leaf_equation` were blended into the predictions for `rows`.
    [[nodiscard]] double compute_error_increase(const CompiledEquation& leaf_equation, const BitsetWord& rows) const {
        double error_increase = 0;
        for_each_set_bit(rows, [&](std::size_t sample_index) {
            const double residual = dataset_.targets[sample_index] - tree_predictions_[sample_index];
            const double shift = blend_weight_ * (leaf_equation(sample_index) - tree_predictions_[sample_index]);
            error_increase += dataset_.samples[sample_index].weight * shift * (shift - 2 * residual);
        });
        return error_increase;
    }

    const Tree& tree_;
    const Dataset& dataset_;
    const DescriptionLength& description_length_;
    const TraceLogger& trace_;
    double blend_weight_;                   // A rule's weight in the prediction for a newly covered row.
    std::vector<double> tree_predictions_;  // By sample.
    double bits_per_squared_error_ = 0;
};

/// If `uncovered_rows` are too few for a mean of their own, the rule has the root's mean and variance.
Rule make_default_regression_rule(const Tree& tree, const SparseBitset& uncovered_rows, const Dataset& dataset) {
    const Node& root = tree.nodes.front();
    Rule rule{.output = compute_output(uncovered_rows, dataset, dataset.samples)};
    if (rule.output.weight < min_rows_per_mean) {
        rule.output.mean = root.output.mean;
        rule.output.deviance = root.output.deviance * (rule.output.weight / root.output.weight);
    }
    if (const Equation* equation = get_equation(tree, root)) {
        rule.equation = *equation;
    }
    return rule;
}

}  // namespace

RuleSet extract_regression_rules(const Tree& tree, const TreePathIndex& path_index,
                                 const DescriptionLength& description_length, RuleSet::Combine combine,
                                 const ProgressTracker& progress, const TraceLogger& trace) {
    const Dataset& dataset = path_index.get_dataset();
    const RegressionRuleSimplifier simplifier(tree, path_index, description_length, combine, trace);
    std::vector<CandidateRegressionRule> candidates(tree.nodes.size());
    path_index.for_each_path([](const Node& node) { return node.is_leaf() && node.output.weight > 0; }, progress, trace,
                             [&](RuleBuilder& rule_builder) {
                                 candidates[rule_builder.get_node()] = simplifier.simplify_rule(rule_builder);
                             });
    std::erase_if(candidates, [](const CandidateRegressionRule& candidate) { return candidate.cover.empty(); });
    // An ordered list is sorted by decreasing cover, so that general rules decide the regions without training rows.
    // Averaged rules are sorted by increasing mean, for readability.
    std::ranges::stable_sort(candidates, {}, [&](const CandidateRegressionRule& candidate) {
        return combine == RuleSet::Combine::first ? -candidate.rule.output.weight : candidate.rule.output.mean;
    });

    const Node& root = tree.nodes.front();
    RegressionSubsetSearch search(candidates, dataset.samples, dataset.targets,
                                  compile_node_equation(tree, root, dataset), combine);
    std::vector<double> rule_bits;
    rule_bits.reserve(candidates.size());
    for (const CandidateRegressionRule& candidate : candidates) {
        rule_bits.push_back(description_length.compute_bits(candidate.rule.conditions));
    }
    trace.log("Choosing among {} rules, starting with all of them", candidates.size());
    search.toggle_all_rules();
    search.minimize_description_length(
        rule_bits, simplifier.get_bits_per_squared_error(), progress, trace,
        [&](std::size_t rule_index) { return trace.format_path(candidates[rule_index].rule.conditions); });

    RuleSet rule_set{.combine = combine, .overall = root.output};
    SparseBitset uncovered_rows = make_full_bitset(dataset.row_count);
    for (std::size_t rule_index = 0; rule_index < candidates.size(); ++rule_index) {
        if (search.is_selected(rule_index)) {
            rule_set.rules.push_back(std::move(candidates[rule_index].rule));
            clear_bits(uncovered_rows, candidates[rule_index].cover);
        }
    }
    rule_set.otherwise = make_default_regression_rule(tree, uncovered_rows, dataset);
    return rule_set;
}

}  // namespace clearwood
