#include "search/slot_histogram.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace clearwood {
namespace {

void add_row_to_slots(ChannelGroup* slots, std::span<const std::uint32_t> offsets, const std::uint8_t* codes,
                      ChannelGroup values) {
#pragma GCC unroll 4
    for (std::size_t column = 0; column < offsets.size(); ++column) {
        slots[offsets[column] + codes[column]] += values;
    }
}

/// Turns the sums by code into those of each candidate's left child. A slot that is no candidate becomes zero.
void accumulate_slots(const SearchColumn& column, ChannelGroup* slots) {
    const std::size_t bin_count = column.bin_count;
    if (column.layout == SearchColumn::Layout::subsets) {
        slots[0] = ChannelGroup{};
        for (std::size_t subset = 3; subset < 1UZ << (bin_count - 1); ++subset) {
            const std::size_t other_bits = subset & (subset - 1);
            slots[subset] = slots[other_bits] + slots[subset - other_bits];
        }
    } else if (column.layout == SearchColumn::Layout::ordered) {
        ChannelGroup sum{};
#pragma GCC unroll 4
        for (std::size_t bin = 0; bin < bin_count; ++bin) {
            slots[bin] = sum += slots[bin];
        }
        if (column.missing_code) {
            const ChannelGroup missing_sum = std::exchange(slots[bin_count], ChannelGroup{});
            for (std::size_t bin = 0; bin + 1 < bin_count; ++bin) {
                slots[bin_count + 1 + bin] = slots[bin] + missing_sum;
            }
        }
    }
}

}  // namespace

void SlotHistogramBuilder::build_histogram(SlotHistogram& histogram, const SearchState& state,
                                           std::span<const std::uint32_t> rows) {
    const std::size_t slot_count = table_.get_slot_count();
    histogram.resize(state.sums.size() * slot_count);
    ChannelGroup* slots = histogram.data();
    auto groups = std::views::filter(std::views::iota(0UZ, state.sums.size()),
                                     [&](std::size_t group) { return group == 0 || !is_zero(state.sums[group]); });
    for (const std::size_t group : groups) {
        std::fill_n(slots + group * slot_count, slot_count, ChannelGroup{});
    }
    // The vector stores may alias any integer, so the loops read only local copies.
    const std::span<const std::uint32_t> offsets = table_.get_row_code_offsets();
    const std::uint8_t* codes = table_.get_row_codes(0);
    const ChannelGroup* first_groups = objective_.first_groups.data();
    for (const std::size_t row : rows) {
        add_row_to_slots(slots, offsets, codes + row * offsets.size(), first_groups[row]);
    }
    std::size_t addition_count = rows.size();
    for (const std::size_t row : rows.first(objective_.extra_groups.empty() ? 0 : rows.size())) {
        for (std::size_t index = objective_.extra_offsets[row]; index < objective_.extra_offsets[row + 1]; ++index) {
            const auto& [values, group] = objective_.extra_groups[index];
            add_row_to_slots(slots + group * slot_count, offsets, codes + row * offsets.size(), values);
            ++addition_count;
        }
    }
    work_count += addition_count * (offsets.size() + 8);
    for (const std::size_t group : groups) {
        for (const SearchColumn& column : table_.get_columns()) {
            accumulate_slots(column, slots + group * slot_count + column.first_slot);
        }
    }
}

void SlotHistogramBuilder::subtract_histogram(SlotHistogram& histogram, const SlotHistogram& child_histogram,
                                              const SearchState& child) const {
    const std::size_t slot_count = table_.get_slot_count();
    for (std::size_t group = 0; group < child.sums.size(); ++group) {
        if (!is_zero(child.sums[group])) {
            ChannelGroup* slots = histogram.data() + group * slot_count;
            const ChannelGroup* child_slots = child_histogram.data() + group * slot_count;
#pragma GCC unroll 4
            for (std::size_t slot = 0; slot < slot_count; ++slot) {
                slots[slot] -= child_slots[slot];
            }
        }
    }
}

}  // namespace clearwood
