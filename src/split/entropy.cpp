#include "split/entropy.hpp"

#include "core/simd.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "split/entropy.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep

#include "split/criteria-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace clearwood::HWY_NAMESPACE {

double compute_log2_kernel(double value) {
    return hn::GetLane(compute_log2(broadcast(value)));
}

void apply_x_log2_x_kernel(std::span<double> values) {
    const DoubleTag tag;
    std::size_t index = 0;
    for (; index + hn::Lanes(tag) <= values.size(); index += hn::Lanes(tag)) {
        hn::StoreU(compute_x_log2_x(hn::LoadU(tag, &values[index])), tag, &values[index]);
    }
    for (; index < values.size(); ++index) {
        values[index] = hn::GetLane(compute_x_log2_x(broadcast(values[index])));
    }
}

double compute_total_entropy_kernel(std::span<const double> weights) {
    const DoubleTag tag;
    std::array<double, HWY_MAX_BYTES / sizeof(double)> terms;
    const double total_weight = std::accumulate(weights.begin(), weights.end(), 0.0);
    double term_sum = 0;
    // The lanes after the last weight hold the total, so that it needs no logarithm of its own.
    for (std::size_t index = 0; index <= weights.size(); index += hn::Lanes(tag)) {
        const std::size_t lane_count = std::min(hn::Lanes(tag), weights.size() - index);
        const bool is_full = lane_count == hn::Lanes(tag);
        DoubleVector weight_vector = is_full ? hn::LoadU(tag, &weights[index]) : broadcast(total_weight);
        for (std::size_t lane = is_full ? 0 : lane_count; lane > 0; --lane) {
            weight_vector = hn::IfThenElse(hn::FirstN(tag, lane), broadcast(weights[index + lane - 1]), weight_vector);
        }
        hn::StoreU(compute_x_log2_x(weight_vector), tag, terms.data());
        // Sequential summation makes the result independent of the vector width.
        term_sum = std::accumulate(terms.begin(), terms.begin() + lane_count, term_sum);
    }
    return terms[hn::Lanes(tag) - 1] - term_sum;
}

}  // namespace clearwood::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace clearwood {
namespace {

HWY_EXPORT(compute_log2_kernel);
HWY_EXPORT(apply_x_log2_x_kernel);
HWY_EXPORT(compute_total_entropy_kernel);

constexpr std::size_t x_log2_x_table_size = 1024;

/// Lookup table of n·log₂ n for small integers, which covers the weights of most nodes.
const std::array<double, x_log2_x_table_size>& get_x_log2_x_table() {
    static const auto table = [] {
        std::array<double, x_log2_x_table_size> terms{};
        for (std::size_t n = 1; n < x_log2_x_table_size; ++n) {
            terms[n] = static_cast<double>(n) * portable_log2(static_cast<double>(n));
        }
        return terms;
    }();
    return table;
}

}  // namespace

double portable_log2(double value) {
    return HWY_DYNAMIC_DISPATCH(compute_log2_kernel)(value);
}

void apply_x_log2_x(std::span<double> values) {
    HWY_DYNAMIC_DISPATCH(apply_x_log2_x_kernel)(values);
}

double compute_total_entropy(std::span<const double> weights) {
    const auto& terms = get_x_log2_x_table();
    std::size_t total_weight = 0;
    double term_sum = 0;
    for (const double weight : weights) {
        const auto integer_weight = static_cast<std::int32_t>(std::min(weight, double{x_log2_x_table_size}));
        total_weight += integer_weight;
        if (integer_weight != weight || total_weight >= x_log2_x_table_size) {
            return HWY_DYNAMIC_DISPATCH(compute_total_entropy_kernel)(weights);
        }
        term_sum += terms[integer_weight];
    }
    return terms[total_weight] - term_sum;
}

}  // namespace clearwood
#endif
