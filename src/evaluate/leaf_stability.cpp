#include "evaluate/leaf_stability.hpp"

#include "evaluate/intervals.hpp"
#include "model/condition_format.hpp"
#include "model/event_statistics.hpp"
#include "model/leaf_prediction.hpp"
#include "split/distributions.hpp"

#include <map>
#include <ranges>

namespace clearwood {
namespace {

/// Returns the index of `name` in `classes`, or their number if it is absent.
std::size_t find_level_index(const std::vector<std::string>& classes, const std::string& name) {
    return std::ranges::find(classes, name) - classes.begin();
}

/// Sets `rows`, `observed`, `low` and `high`. The variance of the mean is the cluster-robust estimate over the
/// bootstrap units, which is the bootstrap's to first order. For independent rows of equal weight, the intervals are
/// exactly Wilson's and Student's.
void estimate_leaf_mean(LeafStability& leaf, std::span<const std::uint32_t> indices, const Dataset& dataset,
                        const BootstrapSampler& sampler, double confidence_level) {
    const std::size_t label = find_level_index(dataset.schema.target.levels, leaf.label);
    const auto get_target = [&](const Sample& sample) -> double {
        return dataset.schema.classifies() ? sample.label == label : dataset.targets[sample.row];
    };
    for (const std::uint32_t index : indices) {
        leaf.rows += dataset.samples[index].weight;
        leaf.observed += dataset.samples[index].weight * get_target(dataset.samples[index]);
    }
    leaf.observed /= leaf.rows;

    double unit_count = 0;
    double variance = 0;
    double squared_weights = 0;
    const auto share_unit = [&](std::uint32_t first, std::uint32_t second) {
        return sampler.get_unit(first) == sampler.get_unit(second);
    };
    for (const auto unit : std::views::chunk_by(indices, share_unit)) {
        double weight = 0;
        double residual = 0;
        for (const std::uint32_t index : unit) {
            weight += dataset.samples[index].weight;
            residual += dataset.samples[index].weight * (get_target(dataset.samples[index]) - leaf.observed);
        }
        const double count = sampler.has_counted_units() ? weight : 1;
        unit_count += count;
        variance += std::pow(residual / leaf.rows, 2) / count;
        squared_weights += std::pow(weight / leaf.rows, 2) / count;
    }

    const double probability = (1 + confidence_level) / 2;
    if (!dataset.schema.classifies()) {
        const double margin = unit_count < 2 ? blank
                                             : compute_student_t_quantile(probability, unit_count - 1) *
                                                   std::sqrt(variance * unit_count / (unit_count - 1));
        leaf.low = leaf.observed - margin;
        leaf.high = leaf.observed + margin;
        return;
    }
    // Wilson's interval at the effective sample size. Without an estimate of the variance, that is Kish's.
    const double rate = leaf.observed;
    const double max_size = std::max(unit_count, static_cast<double>(indices.size()));
    const double size =
        variance > 0 && unit_count > 1 ? std::min(rate * (1 - rate) / variance, max_size) : 1 / squared_weights;
    const ConfidenceInterval interval =
        compute_wilson_interval({rate, size}, compute_student_t_quantile(probability, infinity));
    leaf.low = interval.low;
    leaf.high = interval.high;
}

}  // namespace

LeafGroups::LeafGroups(const Model& model, const Dataset& dataset, const BootstrapSampler& sampler,
                       double confidence_level)
    : dataset_(dataset), inputs_(dataset.inputs, dataset.row_count) {
    if (model.members.size() > 1) {
        return;
    }
    const auto* tree = std::get_if<Tree>(&model.members.front());
    const std::vector<std::int32_t> number_by_row = predict(model, inputs_).leaves;
    std::map<std::int32_t, std::vector<std::uint32_t>> indices_by_number;
    for (std::uint32_t index = 0; index < dataset.samples.size(); ++index) {
        if (const std::int32_t number = number_by_row[dataset.samples[index].row];
            tree == nullptr || tree->nodes[number].is_leaf()) {
            indices_by_number[number].push_back(index);
        }
    }
    constexpr std::size_t max_listed_levels = 30;
    std::vector<std::string> conditions = format_member_conditions(
        model.members.front(), model.schema, {.use_default_marker = true, .max_levels = max_listed_levels},
        [&](std::int32_t number) { return indices_by_number.contains(number); });
    const std::optional<std::size_t> event_class = find_event_class(model);
    for (auto& [number, indices] : indices_by_number) {
        LeafStability& leaf = leaves_.emplace_back(number, std::move(conditions[number]));
        if (model.schema.classifies()) {
            leaf.label = model.schema.target
                             .levels[event_class.value_or(get_output_view(model.members.front(), number, model).label)];
        }
        std::ranges::stable_sort(indices, {}, [&](std::uint32_t index) { return sampler.get_unit(index); });
        estimate_leaf_mean(leaf, indices, dataset, sampler, confidence_level);
        sample_indices_.push_back(std::move(indices));
    }
    for (auto&& [leaf, prediction] : std::views::zip(leaves_, compute_mean_predictions(model))) {
        leaf.predicted = prediction;
    }
}

std::vector<double> LeafGroups::compute_mean_predictions(const Model& model) const {
    if (leaves_.empty()) {
        return {};
    }
    const Predictions predictions = predict(model, inputs_);
    const std::size_t class_count = model.schema.classes();
    std::vector<double> means;
    for (const auto& [leaf, indices] : std::views::zip(leaves_, sample_indices_)) {
        const std::size_t label = find_level_index(model.schema.target.levels, leaf.label);
        const auto get_prediction = [&](std::uint32_t index) {
            const std::size_t row = dataset_.samples[index].row;
            return class_count == 0      ? predictions.numbers[row]
                   : label < class_count ? predictions.probabilities[row * class_count + label]
                                         : 0;
        };
        const double origin = get_prediction(indices.front());  // The mean of a constant is then exact.
        double sum = 0;
        for (const std::uint32_t index : indices) {
            sum += dataset_.samples[index].weight * (get_prediction(index) - origin);
        }
        means.push_back(origin + sum / leaf.rows);
    }
    return means;
}

}  // namespace clearwood
