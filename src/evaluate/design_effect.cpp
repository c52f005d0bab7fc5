#include "evaluate/design_effect.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

namespace clearwood {

void DesignEffectAccumulator::add(std::span<const Sample> test_samples, std::span<const std::int32_t> labels,
                                  const Dataset& dataset, const BootstrapSampler& units, const ScoringParams& params) {
    std::unordered_map<std::uint32_t, std::size_t> index_by_unit;
    for (std::size_t index = 0; const Sample& sample : test_samples) {
        const auto position = std::ranges::lower_bound(dataset.samples, sample.row, {}, &Sample::row);
        const auto [entry, is_new] =
            index_by_unit.try_emplace(units.get_unit(position - dataset.samples.begin()), confusion_by_unit_.size());
        if (is_new) {
            confusion_by_unit_.emplace_back();
        }
        const std::size_t cell = (sample.label == params.event_label ? 2 : 0) +
                                 (static_cast<std::uint32_t>(labels[index++]) == params.event_label ? 1 : 0);
        WeightSums& sums = confusion_by_unit_[entry->second][cell];
        sums = sums + params.get_weight_sums(sample);
    }
}

void DesignEffectAccumulator::add(const DesignEffectAccumulator& other) {
    confusion_by_unit_.append_range(other.confusion_by_unit_);
}

double DesignEffectAccumulator::compute_value() const {
    Confusion totals{};
    for (const Confusion& confusion : confusion_by_unit_) {
        std::ranges::transform(totals, confusion, totals.begin(), std::plus{});
    }
    double design_effect = 1;
    for (const auto& [first, second] : {std::pair(0UZ, 1UZ), {2, 3}, {0, 2}, {1, 3}}) {
        // The rate is the weight of cell `first` over that of both cells. It has no variance if either is empty.
        const double rate = totals[first].weight / (totals[first] + totals[second]).weight;
        double cluster_variance = 0;
        for (const Confusion& confusion : confusion_by_unit_) {
            cluster_variance += std::pow((1 - rate) * confusion[first].weight - rate * confusion[second].weight, 2);
        }
        const double row_variance =
            std::pow(1 - rate, 2) * totals[first].squared_weight + std::pow(rate, 2) * totals[second].squared_weight;
        design_effect = std::fmax(design_effect, cluster_variance / row_variance);
    }
    return design_effect;
}

}  // namespace clearwood
