#include "grow/refined_bins.hpp"

#include "binning/sortable_bits.hpp"

#include <algorithm>
#include <bit>
#include <functional>

namespace clearwood {
namespace {

double get_sub_bin_lower_bound(const SubBinning::SubBinRange& range, double value) {
    const std::uint64_t start = to_sortable_bits(range.min_value);
    return from_sortable_bits(range.shift_bits == SubBinning::single_sub_bin_shift
                                  ? start
                                  : start +
                                        ((to_sortable_bits(value) - start) >> range.shift_bits << range.shift_bits));
}

/// Appends groups, which must arrive in ascending order of value, and merges those with equal values.
class RefinedBinsWriter {
public:
    RefinedBinsWriter(RefinedBins& output, std::size_t max_group_count, std::size_t max_sum_count)
        : output_(output), channel_count_(max_group_count > 0 ? max_sum_count / max_group_count : 0) {
        output.values.resize(max_group_count);
        output.sums.resize(max_sum_count);
    }

    void add(double value, const RefinedBins& source, std::size_t index) {
        group_count_ += group_count_ == 0 || output_.values[group_count_ - 1] != value ? 1 : 0;
        output_.values[group_count_ - 1] = value;
        for (std::size_t channel = 0; channel < channel_count_; ++channel) {
            output_.sums[(group_count_ - 1) * channel_count_ + channel] +=
                source.sums[index * channel_count_ + channel];
        }
    }

    void finish() {
        const auto truncate_vector = [](auto& elements, std::size_t size) {
            elements.resize(std::min(elements.size(), size));
            elements.shrink_to_fit();
        };
        truncate_vector(output_.values, group_count_);
        truncate_vector(output_.sums, group_count_ * channel_count_);
    }

private:
    RefinedBins& output_;
    std::size_t channel_count_;
    std::size_t group_count_ = 0;
};

}  // namespace

void RefinedBins::add(const RefinedBins& other) {
    RefinedBins merged{.values = {},
                       .sums = {},
                       .distinct_counts = distinct_counts,
                       .distinct_count_factor = distinct_count_factor + other.distinct_count_factor};
    std::ranges::transform(distinct_counts, other.distinct_counts, merged.distinct_counts.begin(), std::plus{});
    RefinedBinsWriter writer(merged, values.size() + other.values.size(), sums.size() + other.sums.size());
    for (std::size_t this_index = 0, other_index = 0;
         this_index < values.size() || other_index < other.values.size();) {
        const bool is_from_this = other_index == other.values.size() ||
                                  (this_index < values.size() && values[this_index] <= other.values[other_index]);
        const RefinedBins& source = is_from_this ? *this : other;
        const std::size_t index = is_from_this ? this_index++ : other_index++;
        writer.add(source.values[index], source, index);
    }
    writer.finish();
    *this = std::move(merged);
}

SubBinning::SubBinRange SubBinning::make_range(double min_value, double max_value, int resolution_bits) {
    const auto range_bits = static_cast<int>(std::bit_width(to_sortable_bits(max_value) - to_sortable_bits(min_value)));
    return {min_value, std::max(range_bits - resolution_bits, 0)};
}

RefinedBins SubBinning::aggregate_sub_bins(RefinedBins refined_bins) const {
    if (ranges.empty()) {
        return refined_bins;
    }
    RefinedBins sub_bins{.values = {}, .sums = {}, .distinct_counts = std::move(refined_bins.distinct_counts)};
    RefinedBinsWriter writer(sub_bins, refined_bins.values.size(), refined_bins.sums.size());
    auto range = ranges.begin();
    for (std::size_t index = 0; index < refined_bins.values.size(); ++index) {
        for (; range + 1 != ranges.end() && range[1].min_value <= refined_bins.values[index]; ++range) {
        }
        writer.add(get_sub_bin_lower_bound(*range, refined_bins.values[index]), refined_bins, index);
    }
    writer.finish();
    return sub_bins;
}

}  // namespace clearwood
