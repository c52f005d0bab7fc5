#include "evaluate/bootstrap.hpp"

#include "core/splitmix.hpp"
#include "core/text.hpp"
#include "data/group_folds.hpp"
#include "grow/row_partitioner.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numeric>
#include <random>
#include <unordered_map>

namespace clearwood {
namespace {

/// Draws from the multinomial distribution of the counted observations, as a sequence of conditional binomials.
Samples draw_counted_samples(const Samples& samples, std::mt19937_64& generator) {
    static std::mutex mutex;  // `std::binomial_distribution` calls `lgamma`, which writes the global `signgam`.
    const std::scoped_lock lock(mutex);
    double remaining_weight = compute_total_weight(samples);
    auto remaining_count = static_cast<std::int64_t>(remaining_weight);
    Samples drawn;
    for (const Sample& sample : samples) {
        const std::int64_t count = sample.weight >= remaining_weight
                                       ? remaining_count
                                       : std::binomial_distribution<std::int64_t>(
                                             remaining_count, sample.weight / remaining_weight)(generator);
        if (count > 0) {
            drawn.push_back({sample.row, sample.label, static_cast<double>(count)});
        }
        remaining_count -= count;
        remaining_weight -= sample.weight;
    }
    return drawn;
}

}  // namespace

BootstrapSampler::BootstrapSampler(const Dataset& dataset, std::int64_t seed)
    : dataset_(dataset),
      seed_(mix_bits(static_cast<std::uint64_t>(seed) + splitmix_increment)),
      unit_by_sample_(dataset.samples.size()),
      unit_count_(dataset.samples.size()) {
    const Samples& samples = dataset.samples;
    const RowDependence* dependence = dataset.row_dependence.get();
    const auto get_key = [&](std::size_t index) { return get_row_key(*dependence->keys, samples[index].row); };
    std::ranges::iota(unit_by_sample_, 0U);
    if (dependence == nullptr || !dependence->keys) {
        has_counted_units_ =
            dataset.weighting.are_counts &&
            std::ranges::any_of(samples, [](const Sample& sample) { return sample.weight > 1; }) &&
            std::ranges::all_of(samples, [](const Sample& sample) { return std::fmod(sample.weight, 1) == 0; });
    } else if (dependence->structure == RowDependence::Structure::groups) {
        // Groups are numbered by their first row, so that the samples do not depend on their labels. A row without a
        // key is a group of its own.
        std::unordered_map<double, std::uint32_t> unit_by_key;
        std::uint32_t next_unit = 0;
        for (std::size_t index = 0; index < samples.size(); ++index) {
            const bool has_key = !std::isnan((*dependence->keys)[samples[index].row]);
            unit_by_sample_[index] =
                has_key ? unit_by_key.try_emplace(get_key(index), next_unit).first->second : next_unit;
            next_unit = std::max(next_unit, unit_by_sample_[index] + 1);
        }
        unit_count_ = next_unit;
    } else {
        // The non-overlapping block bootstrap, with blocks of ∛n rows. Rows with equal times are in random order.
        std::vector<std::uint32_t> order = unit_by_sample_;
        std::ranges::sort(order, {}, [&](std::uint32_t index) { return std::pair(get_key(index), mix_bits(index)); });
        const auto block_size = static_cast<std::size_t>(std::lround(std::cbrt(samples.size())));
        unit_count_ = samples.size() / block_size;
        for (std::size_t rank = 0; rank < order.size(); ++rank) {
            unit_by_sample_[order[rank]] = static_cast<std::uint32_t>(rank * unit_count_ / order.size());
        }
    }
}

Samples BootstrapSampler::draw_samples(std::size_t index) const {
    std::mt19937_64 generator(mix_bits(seed_ + index));
    if (has_counted_units_) {
        return draw_counted_samples(dataset_.samples, generator);
    }
    std::vector<std::uint32_t> multiplicities(unit_count_);
    for (std::size_t draw = 0; draw < unit_count_; ++draw) {
        ++multiplicities[generator() % unit_count_];
    }
    Samples drawn;
    for (std::size_t sample_index = 0; const Sample& sample : dataset_.samples) {
        if (const std::uint32_t multiplicity = multiplicities[unit_by_sample_[sample_index++]]; multiplicity > 0) {
            drawn.push_back({sample.row, sample.label, sample.weight * multiplicity});
        }
    }
    return drawn;
}

std::string BootstrapSampler::format_units() const {
    const double count = has_counted_units_ ? compute_total_weight(dataset_.samples) : static_cast<double>(unit_count_);
    const RowDependence* dependence = dataset_.row_dependence.get();
    if (dependence == nullptr || !dependence->keys) {
        return format_count_noun(count, "row", "rows");
    }
    return dependence->structure == RowDependence::Structure::groups
               ? format_count_noun(count, "group", "groups")
               : format_count_noun(count, "block of consecutive rows", "blocks of consecutive rows");
}

}  // namespace clearwood
