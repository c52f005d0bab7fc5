#include "evaluate/gains.hpp"

#include "core/errors.hpp"
#include "core/option_spelling.hpp"
#include "core/text.hpp"
#include "evaluate/intervals.hpp"
#include "evaluate/scoring_params.hpp"
#include "grow/row_partitioner.hpp"
#include "learn/constraint_options.hpp"
#include "model/condition_format.hpp"
#include "model/conditions.hpp"
#include "model/disclosure.hpp"
#include "model/output_statistics.hpp"
#include "model/row_rule_matcher.hpp"
#include "rules/sparse_bitset.hpp"

#include <array>
#include <ranges>
#include <unordered_map>

namespace clearwood {
namespace {

/// Returns the training statistics of each node or rule, indexed by its number. The default rule is number 0.
std::vector<const Output*> get_training_outputs(const Member& member) {
    std::vector<const Output*> outputs;
    const auto append_output = [&](const auto& node_or_rule) { outputs.push_back(&node_or_rule.output); };
    if (const auto* tree = std::get_if<Tree>(&member)) {
        std::ranges::for_each(tree->nodes, append_output);
    } else {
        append_output(std::get<RuleSet>(member).otherwise);
        std::ranges::for_each(std::get<RuleSet>(member).rules, append_output);
    }
    return outputs;
}

/// Returns the statistics of the rows of `dataset` at each node. `leaves` has the node at which each row's prediction
/// stopped; if that is an internal node, the row is distributed fractionally among the leaves.
std::vector<Output> compute_node_outputs(const Tree& tree, const Dataset& dataset,
                                         std::span<const std::int32_t> leaves) {
    std::vector<Output> outputs(tree.nodes.size(), compute_output(dataset, {}));
    Samples fractional_samples;
    for (const Sample& sample : dataset.samples) {
        if (tree.nodes[leaves[sample.row]].is_leaf()) {
            accumulate_output(outputs[leaves[sample.row]], dataset, sample);
        } else {
            fractional_samples.push_back(sample);
        }
    }
    const RowPartitioner partitioner{dataset, Quantizer(compute_total_weight(dataset.samples))};
    partitioner.traverse_tree(tree, fractional_samples, [&](std::int32_t node, std::span<const Sample> samples) {
        if (tree.nodes[node].is_leaf()) {
            accumulate_output(outputs[node], compute_output(dataset, samples));
        }
        return !samples.empty();
    });
    const std::vector<std::int32_t> parents = compute_parent_indices(tree);
    for (std::size_t node = outputs.size(); node-- > 1;) {
        accumulate_output(outputs[parents[node]], outputs[node]);
    }
    return outputs;
}

class GainsTableBuilder {
public:
    GainsTableBuilder(Evaluation& evaluation, const Model& model)
        : evaluation_(evaluation), model_(model), training_outputs_(get_training_outputs(member_)) {
        const auto* tree = std::get_if<Tree>(&member_);
        for (std::int32_t number = 0; number < std::ssize(training_outputs_); ++number) {
            if (tree == nullptr || tree->nodes[number].is_leaf()) {
                ranked_numbers_.push_back(number);
            }
        }
        // Ranking by the training rate keeps the gains on the evaluated rows free of selection bias.
        std::vector<double> rates(training_outputs_.size());
        std::ranges::transform(training_outputs_, rates.begin(), [&](const Output* output) {
            return output->weight > 0 ? compute_rate(*output) : -infinity;
        });
        std::ranges::stable_sort(ranked_numbers_, std::greater(), [&](std::int32_t number) { return rates[number]; });
    }

    void fill_from_training() {
        std::ranges::transform(training_outputs_, std::back_inserter(evaluation_.outputs),
                               [](const Output* output) { return *output; });
        add_gains_rows(get_root_output(member_), {});
    }

    void fill(const Dataset& dataset, std::span<const std::int32_t> leaves) {
        if (!dataset.weighting.are_counts) {
            Dataset squared = dataset;
            std::ranges::for_each(squared.samples, [](Sample& sample) {
                sample.weight = std::max(sample.weight * sample.weight, std::numeric_limits<double>::min());
            });
            compute_outputs(squared, leaves);
            squared_weights_.append_range(std::views::transform(evaluation_.outputs, &Output::weight));
        }
        const std::vector<Output> exclusive_outputs = compute_outputs(dataset, leaves);
        add_gains_rows(compute_output(dataset, dataset.samples), exclusive_outputs);
        add_psi();
    }

private:
    /// The event rate, or the mean target in regression.
    [[nodiscard]] double compute_rate(const Output& output) const {
        return output.weight == 0      ? blank
               : output.counts.empty() ? output.mean
                                       : output.counts[evaluation_.positive] / output.weight;
    }

    /// Sets `evaluation_.outputs`. Returns the exclusive outputs of a rule set.
    std::vector<Output> compute_outputs(const Dataset& dataset, std::span<const std::int32_t> leaves) {
        if (const auto* tree = std::get_if<Tree>(&member_)) {
            evaluation_.outputs = compute_node_outputs(*tree, dataset, leaves);
            return {};
        }
        return compute_rule_outputs(std::get<RuleSet>(member_), dataset);
    }

    /// Sets `evaluation_.outputs` from all rows that each rule covers, as training does, even in an ordered list.
    /// Returns the exclusive outputs, in which a row counts only in the top-ranked rule that covers it.
    std::vector<Output> compute_rule_outputs(const RuleSet& rule_set, const Dataset& dataset) {
        std::vector<Output>& outputs = evaluation_.outputs;
        outputs.assign(training_outputs_.size(), compute_output(dataset, {}));
        std::vector<Output> exclusive_outputs = outputs;
        std::vector<std::size_t> ranks(ranked_numbers_.size());
        for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
            ranks[ranked_numbers_[rank]] = ranked_numbers_[rank] == 0 ? SIZE_MAX : rank;
        }
        RowRuleMatcher matcher(rule_set.rules, model_.schema, dataset.inputs);
        constexpr std::size_t block_size = RuleMatcher::max_rows;
        for (std::size_t begin = 0; begin < dataset.samples.size(); begin += block_size) {
            const auto samples =
                std::span(dataset.samples).subspan(begin, std::min(block_size, dataset.samples.size() - begin));
            std::array<std::uint32_t, block_size> row_indices{};
            std::array<std::uint32_t, block_size> top_rule_numbers{};
            std::ranges::transform(samples, row_indices.begin(), &Sample::row);
            for (const RuleMatcher::Match& match : matcher.match_rows(std::span(row_indices).first(samples.size()))) {
                const std::uint32_t number = match.rule_index + 1;
                for_each_set_bit(BitsetWord{0, match.row_mask}, [&](std::size_t index) {
                    accumulate_output(outputs[number], dataset, samples[index]);
                    top_rule_numbers[index] =
                        ranks[number] < ranks[top_rule_numbers[index]] ? number : top_rule_numbers[index];
                });
            }
            for (std::size_t index = 0; index < samples.size(); ++index) {
                accumulate_output(exclusive_outputs[top_rule_numbers[index]], dataset, samples[index]);
            }
        }
        outputs[0] = exclusive_outputs[0];
        return exclusive_outputs;
    }

    /// The 95% Wilson score interval of a rate, or Student's t interval of a mean.
    void add_confidence_interval(GainsRow& gains_row, const Output& output) {
        const double squared_weight = squared_weights_.empty() ? output.weight : squared_weights_[gains_row.number];
        const double n = WeightSums{output.weight, squared_weight}.compute_effective_count();
        if (!output.counts.empty()) {
            const ConfidenceInterval interval = compute_wilson_interval({gains_row.rate, n});
            gains_row.low = interval.low;
            gains_row.high = interval.high;
        } else if (n >= 2) {
            double& unit_half_width = unit_half_widths_[n];
            unit_half_width = unit_half_width > 0 ? unit_half_width : compute_mean_interval(0, 1, n).high;
            const double half_width = unit_half_width * std::sqrt(output.deviance * (n / output.weight));
            gains_row.low = gains_row.rate - half_width;
            gains_row.high = gains_row.rate + half_width;
        }
    }

    /// `exclusive_outputs` counts each row in exactly one rule. It is empty for a tree and for the training data.
    void add_gains_rows(const Output& total_output, const std::vector<Output>& exclusive_outputs) {
        double covered_weight = 0;
        std::ranges::for_each(ranked_numbers_,
                              [&](std::int32_t number) { covered_weight += evaluation_.outputs[number].weight; });
        evaluation_.overlap =
            std::holds_alternative<RuleSet>(member_) && covered_weight > total_output.weight * (1 + 1e-9);
        const std::vector<Output>& disjoint_outputs = evaluation_.overlap ? exclusive_outputs : evaluation_.outputs;
        // Lift and cumulative gain are fractions of a total, so they require that no term is negative.
        const bool has_valid_gains =
            compute_rate(total_output) > 0 && std::ranges::none_of(ranked_numbers_, [&](std::int32_t number) {
                return compute_rate(evaluation_.outputs[number]) < 0;
            });
        evaluation_.gains.reserve(ranked_numbers_.size());
        double cumulative_weight = 0;
        double cumulative_event_weight = 0;
        for (const std::int32_t number : ranked_numbers_) {
            const Output& output = evaluation_.outputs[number];
            const Output& training_output = *training_outputs_[number];
            if (output.weight == 0 && training_output.weight == 0) {
                continue;
            }
            GainsRow gains_row{.number = number,
                               .rows = output.weight,
                               .share = output.weight / total_output.weight,
                               .rate = compute_rate(output),
                               .lift = has_valid_gains ? compute_rate(output) / compute_rate(total_output) : blank,
                               .training_rows = training_output.weight,
                               .training_share = training_output.weight / get_root_output(member_).weight,
                               .training_rate = compute_rate(training_output)};
            if (output.weight > 0) {
                add_confidence_interval(gains_row, output);
            }
            if (!disjoint_outputs.empty()) {
                const Output& disjoint_output = disjoint_outputs[number];
                cumulative_weight += disjoint_output.weight;
                cumulative_event_weight +=
                    disjoint_output.weight > 0 ? disjoint_output.weight * compute_rate(disjoint_output) : 0;
                gains_row.cumulative_share = cumulative_weight / total_output.weight;
                gains_row.cumulative_gain =
                    has_valid_gains ? cumulative_event_weight / (total_output.weight * compute_rate(total_output))
                                    : blank;
            }
            evaluation_.gains.push_back(std::move(gains_row));
        }
    }

    /// PSI = Σ (actual − expected)·ln(actual / expected), over the fractions of the rows in each leaf or rule. An empty
    /// leaf or rule counts as half a row.
    void add_psi() {
        double actual_total = 0;
        double expected_total = 0;
        for (const GainsRow& gains_row : evaluation_.gains) {
            actual_total += gains_row.rows;
            expected_total += gains_row.training_rows;
        }
        evaluation_.psi = 0;
        for (GainsRow& gains_row : evaluation_.gains) {
            double actual = gains_row.rows / actual_total;
            double expected = gains_row.training_rows / expected_total;
            actual = actual > 0 ? actual : std::min(0.5 / actual_total, expected);
            expected = expected > 0 ? expected : std::min(0.5 / expected_total, actual);
            evaluation_.psi += gains_row.psi = (actual - expected) * std::log(actual / expected);
        }
    }

    Evaluation& evaluation_;
    const Model& model_;
    const Member& member_ = model_.members.front();
    std::vector<const Output*> training_outputs_;
    std::vector<double> squared_weights_;  ///< By number: Σw² of the rows. Empty if the weights are counts.
    /// By sample size: the half-width of a mean's interval at a deviance of 1. Student's quantile is slow to compute.
    std::unordered_map<double, double> unit_half_widths_;
    std::vector<std::int32_t> ranked_numbers_;  ///< Leaf or rule numbers, by descending training rate.
};

}  // namespace

std::size_t choose_positive_class(const Model& model, const std::optional<std::string>& class_name) {
    if (class_name && !model.schema.classifies()) {
        throw_usage_error("{} requires a classification model, but this is a regression model; omit it",
                          format_option("positive"));
    }
    if (class_name || !model.options.pos_label.empty()) {
        return NameIndex(model.schema.target.levels).at(class_name.value_or(model.options.pos_label), "class");
    }
    return find_rarest_class(get_root_output(model.members.front()).counts);
}

void add_gains(Evaluation& evaluation, const Model& model, const Dataset& dataset,
               std::span<const std::int32_t> leaves) {
    GainsTableBuilder(evaluation, model).fill(dataset, leaves);
}

std::vector<std::string> format_gains_conditions(const Model& model) {
    const auto* tree = std::get_if<Tree>(&model.members.front());
    return format_member_conditions(
        model.members.front(), model.schema, {.use_default_marker = true},
        [&](std::int32_t number) { return tree == nullptr || tree->nodes[number].is_leaf(); });
}

void suppress_small_means(Evaluation& evaluation, const Model& model, Dataset dataset,
                          std::span<const std::int32_t> leaves) {
    std::ranges::for_each(dataset.samples, [](Sample& sample) { sample.weight = 1; });
    dataset.weighting = {};
    Evaluation unweighted;
    add_gains(unweighted, model, dataset, leaves);
    for (auto&& [output, unweighted_output] : std::views::zip(evaluation.outputs, unweighted.outputs)) {
        if (unweighted_output.weight < min_rows_per_mean) {
            output.mean = output.deviance = blank;
        }
    }
    const auto row_count = static_cast<double>(dataset.samples.size());
    double reported_row_count = 0;
    for (auto&& [gains_row, unweighted_row] : std::views::zip(evaluation.gains, unweighted.gains)) {
        if (unweighted_row.rows < min_rows_per_mean) {
            gains_row.rate = gains_row.low = gains_row.high = gains_row.lift = blank;
        }
        // The difference between two cumulative gains determines the mean of the rows between them.
        const double cumulative_row_count = std::round(unweighted_row.cumulative_share * row_count);
        if (cumulative_row_count - reported_row_count >= min_rows_per_mean &&
            (cumulative_row_count == row_count || row_count - cumulative_row_count >= min_rows_per_mean)) {
            reported_row_count = cumulative_row_count;
        } else {
            gains_row.cumulative_gain = blank;
        }
    }
    if (row_count < min_rows_per_mean) {
        evaluation.scores = evaluation.guessing = {.weight = evaluation.scores.weight};
    }
}

void add_training_gains(Evaluation& evaluation, const Model& model) {
    GainsTableBuilder(evaluation, model).fill_from_training();
}

}  // namespace clearwood
