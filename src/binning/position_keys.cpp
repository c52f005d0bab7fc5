#include "binning/position_keys.hpp"

#include "core/simd.hpp"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "binning/position_keys.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace clearwood::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// These two functions process the values from `index` on, while a whole vector remains.

template <class Tag>
HWY_INLINE void summarize_vectors(Tag tag, std::span<const double> values, std::size_t& index, ValueSummary& summary) {
    auto minima = hn::Set(tag, summary.min_value);
    auto maxima = hn::Set(tag, summary.max_value);
    for (; index + hn::Lanes(tag) <= values.size(); index += hn::Lanes(tag)) {
        const auto value = hn::LoadU(tag, &values[index]);
        const auto is_missing = hn::IsNaN(value);
        minima = hn::Min(minima, hn::IfThenElse(is_missing, hn::Set(tag, HUGE_VAL), value));
        maxima = hn::Max(maxima, hn::IfThenElse(is_missing, hn::Set(tag, -HUGE_VAL), value));
        summary.non_missing_count -= hn::CountTrue(tag, is_missing);
    }
    summary.min_value = hn::GetLane(hn::MinOfLanes(tag, minima));
    summary.max_value = hn::GetLane(hn::MaxOfLanes(tag, maxima));
}

template <class Tag>
HWY_INLINE void compute_key_vectors(Tag tag, std::span<const double> values, std::size_t& index,
                                    PositionKeyFormat format, std::uint32_t* keys) {
    const hn::Rebind<std::int32_t, Tag> int_tag;
    const hn::Rebind<std::uint32_t, Tag> key_tag;
    const auto offsets = hn::Iota(key_tag, 0);
    for (; index + hn::Lanes(tag) <= values.size(); index += hn::Lanes(tag)) {
        const auto value = hn::LoadU(tag, &values[index]);
        const auto position = hn::IfThenElse(hn::IsNaN(value), hn::Set(tag, format.missing_position),
                                             (value - hn::Set(tag, format.min_value)) * hn::Set(tag, format.scale));
        hn::StoreU(hn::ShiftLeftSame(hn::BitCast(key_tag, hn::DemoteTo(int_tag, position)), format.index_bits) +
                       hn::Set(key_tag, static_cast<std::uint32_t>(index)) + offsets,
                   key_tag, keys + index);
    }
}

}  // namespace

ValueSummary summarize_values_kernel(std::span<const double> values) {
    ValueSummary summary{HUGE_VAL, -HUGE_VAL, values.size()};
    std::size_t index = 0;
    summarize_vectors(hn::ScalableTag<double>(), values, index, summary);
    summarize_vectors(hn::CappedTag<double, 1>(), values, index, summary);
    return summary;
}

void compute_position_keys_kernel(std::span<const double> values, const PositionKeyFormat& format,
                                  std::uint32_t* keys) {
    std::size_t index = 0;
    compute_key_vectors(hn::ScalableTag<double>(), values, index, format, keys);
    compute_key_vectors(hn::CappedTag<double, 1>(), values, index, format, keys);
}

}  // namespace clearwood::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace clearwood {

HWY_EXPORT(summarize_values_kernel);
HWY_EXPORT(compute_position_keys_kernel);

ValueSummary summarize_values(std::span<const double> values) {
    return HWY_DYNAMIC_DISPATCH(summarize_values_kernel)(values);
}

void compute_position_keys(std::span<const double> values, const PositionKeyFormat& format, std::uint32_t* keys) {
    HWY_DYNAMIC_DISPATCH(compute_position_keys_kernel)(values, format, keys);
}

}  // namespace clearwood
#endif
