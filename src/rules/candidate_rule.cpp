#include "rules/candidate_rule.hpp"

#include "core/number_format.hpp"
#include "core/parallel.hpp"
#include "grow/row_partitioner.hpp"
#include "prune/loss.hpp"
#include "rules/bitset_kernels.hpp"

#include <numeric>

namespace clearwood {

std::string format_coverage(const RuleCoverage& coverage) {
    return format_count(coverage.correct_weight) + '/' + format_count(coverage.covered_weight);
}

CostWeightedSamples::CostWeightedSamples(const Dataset& input_dataset, std::span<const Sample> input_samples)
    : dataset(input_dataset),
      samples(input_samples),
      adjusted_class_totals(dataset.schema.classes()),
      class_scales(compute_altered_priors(dataset)) {
    const double total_weight = compute_total_weight(samples);
    double scaled_weight = 0;
    for (std::size_t sample_index = 0; !class_scales.empty() && sample_index < samples.size(); ++sample_index) {
        scaled_weight += samples[sample_index].weight * class_scales[samples[sample_index].label];
    }
    class_scales.resize(adjusted_class_totals.size());
    std::ranges::for_each(
        class_scales, [&](double& scale) { scale = scaled_weight > 0 ? scale * (total_weight / scaled_weight) : 1; });
    const Quantizer quantizer(total_weight);
    adjusted_weights.reserve(samples.size());
    for (const Sample& sample : samples) {
        adjusted_class_totals[sample.label] +=
            adjusted_weights.emplace_back(quantizer.round_nearest(sample.weight * class_scales[sample.label]));
    }
    total_adjusted_weight = std::accumulate(adjusted_class_totals.begin(), adjusted_class_totals.end(), 0.0);
    has_equal_weights = std::ranges::adjacent_find(adjusted_weights, std::not_equal_to{}) == adjusted_weights.end();

    constexpr std::size_t max_bitset_class_count = 128;  // The bitsets then use no more memory than the samples.
    if (class_scales.size() <= max_bitset_class_count && has_equal_weights) {
        class_bitsets_.assign(class_scales.size(),
                              std::vector<std::uint64_t>(ceil_div(samples.size(), BitsetWord::bit_count)));
        for (std::size_t sample_index = 0; sample_index < samples.size(); ++sample_index) {
            class_bitsets_[samples[sample_index].label][sample_index / BitsetWord::bit_count] |=
                std::uint64_t{1} << (sample_index % BitsetWord::bit_count);
        }
    }
}

RuleCoverage CostWeightedSamples::compute_coverage(std::span<const BitsetWord> cover, std::uint32_t label) const {
    if (!class_bitsets_.empty()) {
        const auto [correct_count, covered_count] = count_overlap(cover, class_bitsets_[label].data());
        return {adjusted_weights.front() * static_cast<double>(correct_count),
                adjusted_weights.front() * static_cast<double>(covered_count)};
    }
    RuleCoverage coverage;
    for_each_set_bit(cover,
                     [&](std::size_t sample_index) { coverage = coverage + get_sample_coverage(sample_index, label); });
    return coverage;
}

}  // namespace clearwood
