#include "rules/uncovered_rows.hpp"

#include "core/scatter_loop.hpp"

#include <ranges>
#include <utility>

namespace clearwood {
namespace {

constexpr std::size_t samples_per_word = BitsetWord::bit_count;
/// A subset is cached if it has at least this many samples, and at least `min_cells_per_value` cells for each value.
constexpr std::size_t min_cached_sample_count = 64;
constexpr std::size_t min_cells_per_value = 4;
/// Above this many values for each cell of a subset, its cells are visited instead of all values.
constexpr std::size_t max_values_per_cell = 4;
/// Counting one word of a cover again takes about as long as searching this many removals.
constexpr std::size_t removals_per_cover_word = 32 * samples_per_word;

}  // namespace

UncoveredRows::UncoveredRows(const AttributeValueIndex& value_index, const CostWeightedSamples& weighted_samples,
                             std::uint32_t label)
    : value_index_(value_index),
      weighted_samples_(weighted_samples),
      remaining_coverage_{weighted_samples.adjusted_class_totals[label], weighted_samples.total_adjusted_weight},
      sample_flags_(weighted_samples.samples.size() / samples_per_word + 1),
      removal_bitsets_(value_index.size()),
      current_subset_(&subsets_[{}]),
      index_buffer_(weighted_samples.samples.size()) {
    for (std::size_t sample_index = 0; const Sample& sample : weighted_samples.samples) {
        sample_flags_[sample_index / samples_per_word].has_label |= static_cast<std::uint64_t>(sample.label == label)
                                                                    << (sample_index % samples_per_word);
        ++sample_index;
    }
    subsets_.max_load_factor(0.25);  // Each node in a bucket costs a cache miss.
    current_subset_->cover = make_full_bitset(index_buffer_.size());
    accumulate_samples(select_samples(), 1);
}

/// Returns the samples that satisfy the current rule, by default without the removed ones.
std::span<std::uint32_t> UncoveredRows::select_samples(bool includes_removed) {
    std::uint32_t* output = index_buffer_.data();
    for (const auto& [index, bits] : get_cover()) {
        for_each_set_bit(BitsetWord{index, includes_removed ? bits : bits & ~sample_flags_[index].is_removed},
                         [&](std::size_t sample_index) { *output++ = sample_index; });
    }
    return {index_buffer_.data(), output};
}

/// Returns the samples that satisfy the current rule, among the removals from position `first_removal`.
std::span<const std::uint32_t> UncoveredRows::select_removed(std::size_t first_removal) {
    std::uint32_t* output = index_buffer_.data();
    for (std::size_t begin = first_removal; begin < removed_indices_.size();) {
        const std::size_t word_index = begin / samples_per_word;
        const std::size_t end = std::min((word_index + 1) * samples_per_word, removed_indices_.size());
        std::uint64_t bits = ~std::uint64_t{0} >> (samples_per_word - (end - begin)) << (begin % samples_per_word);
        for (const std::uint32_t value : rule_values_) {
            const std::span bitset = removal_bitsets_[value];
            bits &= word_index < bitset.size() ? bitset[word_index] : value_index_.has_bitset(value) ? 0 : bits;
        }
        output = copy_masked(&removed_indices_[word_index * samples_per_word], bits, output);
        begin = end;
    }
    std::span sample_indices(index_buffer_.data(), output);
    for (const std::uint32_t value : rule_values_) {
        if (!value_index_.has_bitset(value)) {
            sample_indices = value_index_.filter_samples(sample_indices, value);
        }
    }
    return sample_indices;
}

inline RuleCoverage UncoveredRows::get_sample_coverage(std::size_t sample_index, double sign) const {
    const double weight =
        sign * weighted_samples_.adjusted_weights[weighted_samples_.has_equal_weights ? 0 : sample_index];
    const std::uint64_t label_bits = sample_flags_[sample_index / samples_per_word].has_label;
    return {weight * static_cast<int>((label_bits >> (sample_index % samples_per_word)) & 1U), weight};
}

/// Adds the samples to the counts of the current subset, or subtracts them if `sign` is -1.
void UncoveredRows::accumulate_samples(std::span<const std::uint32_t> sample_indices, double sign) {
    current_subset_->applied_removal_count = removed_indices_.size();
    current_subset_->value_coverage.resize(value_index_.size());
    value_index_.for_each_row(
        sample_indices, [&, sums = current_subset_->value_coverage.data()](std::uint32_t sample_index, auto values) {
            const RuleCoverage coverage = get_sample_coverage(sample_index, sign);
            scatter_keys(values.data(), values.size(),
                         [&](std::size_t /*column*/, std::size_t value) { sums[value] = sums[value] + coverage; });
        });
}

std::span<const RuleCoverage> UncoveredRows::compute_value_coverage() {
    std::vector<RuleCoverage>& value_coverage = current_subset_->value_coverage;
    const std::size_t applied_removal_count = current_subset_->applied_removal_count;
    const bool is_cached = current_subset_ != &uncached_subset_;
    if (is_cached && removed_indices_.size() - applied_removal_count <= removals_per_cover_word * get_cover().size()) {
        accumulate_samples(select_removed(applied_removal_count), -1);
        return value_coverage;
    }
    const std::span sample_indices = select_samples();
    if (is_cached || sparse_values_.empty()) {
        value_coverage.clear();
    }
    if (!is_cached) {
        std::ranges::for_each(sparse_values_, [&](std::uint32_t value) { value_coverage[value] = {}; });
        sparse_values_.clear();
        if (max_values_per_cell * sample_indices.size() * value_index_.get_column_count() < value_index_.size()) {
            value_index_.for_each_row(sample_indices,
                                      [&](std::uint32_t, auto values) { sparse_values_.append_range(values); });
        }
    }
    accumulate_samples(sample_indices, 1);
    return value_coverage;
}

/// Makes `uncached_subset_` the current subset, with the samples of the previous one that have `value`.
void UncoveredRows::filter_cover(std::uint32_t value) {
    const auto assign_samples = [&](std::span<const std::uint32_t> sample_indices) {
        cover_buffer_.clear();
        std::ranges::for_each(sample_indices,
                              [&](std::uint32_t sample_index) { append_bit(cover_buffer_, sample_index); });
    };
    if (value_index_.has_bitset(value)) {
        value_index_.filter_cover(get_cover(), value, cover_buffer_);
    } else if (current_subset_ == &uncached_subset_) {
        assign_samples(value_index_.filter_samples(select_samples(/*includes_removed=*/true), value));
    } else {
        const std::int32_t column = value_index_.get_column_index(value);
        std::vector<std::uint32_t>& sorted_indices = current_subset_->sorted_indices_by_column[column];
        if (sorted_indices.empty()) {
            sorted_indices = value_index_.sort_samples(select_samples(/*includes_removed=*/true), column);
            add_cache_bytes(std::span(sorted_indices).size_bytes());
        }
        assign_samples(value_index_.find_samples(sorted_indices, value));
    }
    uncached_subset_.cover.swap(cover_buffer_);
    current_subset_ = &uncached_subset_;
}

void UncoveredRows::add_condition(std::uint32_t value) {
    rule_values_.push_back(value);
    rule_value_set_.insert(std::ranges::lower_bound(rule_value_set_, char32_t{value}), value);
    const bool was_cached = current_subset_ != &uncached_subset_;
    if (const auto entry = was_cached ? subsets_.find(rule_value_set_) : subsets_.end(); entry != subsets_.end()) {
        current_subset_ = &entry->second;
        return;
    }
    filter_cover(value);
    if (const std::span sample_indices = select_samples();
        was_cached && sample_indices.size() >= min_cached_sample_count &&
        sample_indices.size() * value_index_.get_column_count() >= min_cells_per_value * value_index_.size()) {
        current_subset_ = &subsets_.emplace(rule_value_set_, Subset{get_cover()}).first->second;
        accumulate_samples(sample_indices, 1);
        add_cache_bytes(std::span(get_cover()).size_bytes() + value_index_.size() * sizeof(RuleCoverage));
    }
}

void UncoveredRows::finish_rule(bool keeps_other_classes) {
    value_index_.for_each_row(select_samples(), [&](std::uint32_t sample_index, auto values) {
        SampleFlags& flags = sample_flags_[sample_index / samples_per_word];
        const std::uint64_t bit = std::uint64_t{1} << (sample_index % samples_per_word);
        if (keeps_other_classes && (flags.has_label & bit) == 0) {
            return;
        }
        flags.is_removed |= bit;
        remaining_coverage_ = remaining_coverage_ + get_sample_coverage(sample_index, -1);
        const std::size_t position = removed_indices_.size();
        removed_indices_.push_back(sample_index);
        for (const std::uint32_t value : values) {
            if (std::vector<std::uint64_t>& bitset = removal_bitsets_[value]; value_index_.has_bitset(value)) {
                cache_bytes_ += (position / samples_per_word + 1 - bitset.size()) * sizeof(std::uint64_t);
                bitset.resize(position / samples_per_word + 1);
                bitset.back() |= std::uint64_t{1} << (position % samples_per_word);
            }
        }
    });
    rule_values_.clear();
    rule_value_set_.clear();
    evict_subsets();
    current_subset_ = &subsets_[{}];
}

void UncoveredRows::add_cache_bytes(std::size_t byte_count) {
    current_subset_->byte_count += byte_count;
    cache_bytes_ += byte_count;
}

/// If the cache is over its limit, evicts the least recently used half of the subsets.
void UncoveredRows::evict_subsets() {
    if (cache_bytes_ <=
        std::max(std::size_t{64} << 20U, index_buffer_.size() * value_index_.get_column_count() * sizeof(double))) {
        return;
    }
    std::vector removal_counts(std::from_range,
                               std::views::values(subsets_) | std::views::transform(&Subset::applied_removal_count));
    const auto median = removal_counts.begin() + std::ssize(removal_counts) / 2;
    std::ranges::nth_element(removal_counts, median);
    std::erase_if(subsets_, [&](const auto& entry) {
        const bool is_evicted = !entry.first.empty() && entry.second.applied_removal_count <= *median;
        cache_bytes_ -= is_evicted ? entry.second.byte_count : 0;
        return is_evicted;
    });
}

}  // namespace clearwood
