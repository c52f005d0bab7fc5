#include "evaluate/threshold_stability.hpp"

#include "core/format.hpp"
#include "core/text.hpp"
#include "evaluate/percentile_interval.hpp"
#include "model/condition_format.hpp"
#include "model/printed_cut.hpp"

#include <ranges>

namespace clearwood {
namespace {

/// Two thresholds match if at most this fraction of the column's non-missing rows lies between them.
constexpr double max_threshold_distance = 0.05;

/// The weighted empirical distribution function of a column's non-missing values.
class EmpiricalDistribution {
public:
    EmpiricalDistribution(const Column& column, const Samples& samples) {
        for (const Sample& sample : samples) {
            if (const double value = column[sample.row]; !std::isnan(value)) {
                points_.emplace_back(value, sample.weight);
            }
        }
        std::ranges::sort(points_);
        for (double total = 0; double& weight : std::views::values(points_)) {
            weight = total += weight;
        }
    }

    [[nodiscard]] double get_fraction_up_to(double value) const {
        const auto end = std::ranges::upper_bound(points_, std::pair(value, infinity));
        return end == points_.begin() ? 0 : std::prev(end)->second / points_.back().second;
    }

private:
    std::vector<std::pair<double, double>> points_;  ///< The values, ascending, with their cumulative weights.
};

std::pair<std::int32_t, double> get_threshold_key(const ModelThreshold& threshold) {
    return {threshold.column, threshold.value};
}

/// Returns the code in `target` of the last of its levels that `cut`, a cut on `source`, sends to the lower branch.
std::optional<double> convert_ordinal_cut(double cut, const Field& source, const Field& target) {
    const double last_level = std::clamp(std::floor(cut), -1.0, static_cast<double>(source.levels.size()) - 1);
    for (auto level = static_cast<std::ptrdiff_t>(last_level); level >= 0; --level) {
        if (const auto match = std::ranges::find(target.levels, source.levels[level]); match != target.levels.end()) {
            return match - target.levels.begin();
        }
    }
    return std::nullopt;
}

ThresholdStability assess_threshold(const ModelThreshold& threshold, const Field& field,
                                    const EmpiricalDistribution& distribution,
                                    std::span<const std::vector<ModelThreshold>> refit_thresholds,
                                    double confidence_level) {
    const double position = distribution.get_fraction_up_to(threshold.value);
    const auto get_distances = [&](const ModelThreshold& other) {
        return std::pair(std::abs(distribution.get_fraction_up_to(other.value) - position),
                         std::abs(other.value - threshold.value));
    };
    double match_count = 0;
    std::vector<double> nearest_values;
    for (const std::vector<ModelThreshold>& others : refit_thresholds) {
        const auto on_column = std::ranges::equal_range(others, threshold.column, {}, &ModelThreshold::column);
        if (on_column.empty()) {
            continue;
        }
        auto nearest = std::ranges::lower_bound(on_column, threshold.value, {}, &ModelThreshold::value);
        if (nearest == on_column.end() ||
            (nearest != on_column.begin() && get_distances(*std::prev(nearest)) < get_distances(*nearest))) {
            --nearest;
        }
        match_count += get_distances(*nearest).first <= max_threshold_distance + 1e-12 ? 1 : 0;
        nearest_values.push_back(nearest->value);
    }
    const auto format_value = [&](double value) {
        return field.has_levels() ? format_level(field.levels[static_cast<std::size_t>(value)])
                                  : format_field_value(value, field);
    };
    const auto [low, high] = find_percentile_interval(std::move(nearest_values), confidence_level);
    const PrintedCut cut = to_printed_cut(threshold.value);
    return {.column = field.name,
            .threshold = threshold.value,
            .frequency = match_count / static_cast<double>(refit_thresholds.size()),
            .low = low,
            .high = high,
            .condition = format_text("{} {} {}", escape_control_characters(field.name), cut.is_strict ? "<" : "≤",
                                     format_value(cut.value)),
            .interval = std::isnan(low) ? "" : format_text("{} to {}", format_value(low), format_value(high))};
}

}  // namespace

std::vector<ModelThreshold> collect_thresholds(const Model& model, const Schema& schema) {
    const NameIndex name_index(std::ranges::to<std::vector>(std::views::transform(schema.inputs, &Field::name)));
    std::vector<ModelThreshold> thresholds;
    const auto add_threshold = [&](std::int32_t model_column, double cut, const Output& output) {
        const Field& field = model.schema.inputs[model_column];
        const std::size_t column = name_index.at(field.name);
        const auto value = field.has_levels() ? convert_ordinal_cut(cut, field, schema.inputs[column]) : cut;
        if (std::isfinite(cut) && value) {
            thresholds.push_back({static_cast<std::int32_t>(column), *value, output.weight});
        }
    };
    for (const Member& member : model.members) {
        if (const auto* tree = std::get_if<Tree>(&member)) {
            for (const Node& node : std::views::filter(tree->nodes, std::not_fn(&Node::is_leaf))) {
                const Test& test = tree->split_of(node).test;
                std::ranges::for_each(test.cuts, [&](double cut) { add_threshold(test.column, cut, node.output); });
            }
            continue;
        }
        for (const Rule& rule : std::get<RuleSet>(member).rules) {
            for (const Condition& condition : rule.conditions) {
                add_threshold(condition.column, condition.low, rule.output);
                add_threshold(condition.column, condition.high, rule.output);
            }
        }
    }
    std::ranges::sort(thresholds, {}, [](const ModelThreshold& threshold) {
        return std::pair(get_threshold_key(threshold), -threshold.weight);
    });
    thresholds.erase(std::ranges::unique(thresholds, {}, get_threshold_key).begin(), thresholds.end());
    return thresholds;
}

std::vector<ThresholdStability> assess_thresholds(const Model& model, const Dataset& dataset,
                                                  std::span<const std::vector<ModelThreshold>> refit_thresholds,
                                                  double confidence_level) {
    const std::vector<ModelThreshold> thresholds = collect_thresholds(model, dataset.schema);
    std::vector<std::pair<double, ThresholdStability>> weighted_results;
    std::optional<EmpiricalDistribution> distribution;
    for (std::int32_t column = -1; const ModelThreshold& threshold : thresholds) {
        if (std::exchange(column, threshold.column) != threshold.column) {
            distribution.emplace(dataset.inputs[column], dataset.samples);
        }
        weighted_results.emplace_back(threshold.weight,
                                      assess_threshold(threshold, dataset.schema.inputs[column], *distribution,
                                                       refit_thresholds, confidence_level));
    }
    std::ranges::stable_sort(weighted_results, {}, [](const auto& result) { return -result.first; });
    return std::ranges::to<std::vector>(weighted_results | std::views::values | std::views::as_rvalue);
}

}  // namespace clearwood
