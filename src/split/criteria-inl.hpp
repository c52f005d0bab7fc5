// SIMD formulas of the split criteria; each vector lane evaluates one split. Highway compiles this file once per
// instruction set. It uses only correctly rounded IEEE 754 operations, so results are bit-identical on all processors.

#if defined(CLEARWOOD_SPLIT_CRITERIA_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CLEARWOOD_SPLIT_CRITERIA_INL
#undef CLEARWOOD_SPLIT_CRITERIA_INL
#else
#define CLEARWOOD_SPLIT_CRITERIA_INL
#endif

#include "split/node_criterion.hpp"

#include <hwy/highway.h>

#include <numbers>

HWY_BEFORE_NAMESPACE();
namespace clearwood::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using DoubleTag = hn::ScalableTag<double>;
using DoubleVector = hn::Vec<DoubleTag>;

HWY_INLINE DoubleVector broadcast(double value) {
    return hn::Set(DoubleTag{}, value);
}

/// Returns a / b for b ≥ 0, with 0 / 0 = 0.
HWY_INLINE DoubleVector safe_divide(DoubleVector a, DoubleVector b) {
    return a / hn::Max(b, broadcast(1e-300));
}

/// For x = m·2^e with m in [√½, √2), log₂ x = e + (2 / ln 2)·atanh((m − 1) / (m + 1)). The atanh is evaluated by its
/// Taylor series. The result is finite at x = 0.
HWY_INLINE DoubleVector compute_log2(DoubleVector x) {
    const hn::RebindToUnsigned<DoubleTag> uint_tag;
    const auto sqrt_half_bits = hn::BitCast(uint_tag, broadcast(std::numbers::sqrt2 / 2));
    const auto offset_bits = hn::BitCast(uint_tag, x) + (hn::BitCast(uint_tag, broadcast(1)) - sqrt_half_bits);
    const DoubleVector exponent =
        hn::BitCast(DoubleTag{}, hn::ShiftRight<52>(offset_bits) | hn::BitCast(uint_tag, broadcast(0x1p52))) -
        broadcast(0x1p52 + 1023);
    const DoubleVector m =
        hn::BitCast(DoubleTag{}, (offset_bits & hn::Set(uint_tag, (std::uint64_t{1} << 52U) - 1)) + sqrt_half_bits);
    const DoubleVector s = (m - broadcast(1)) / (m + broadcast(1));
    const DoubleVector s2 = s * s;
    const DoubleVector s4 = s2 * s2;
    const DoubleVector even_terms =
        broadcast(1) +
        s4 * (broadcast(1.0 / 5) + s4 * (broadcast(1.0 / 9) + s4 * (broadcast(1.0 / 13) + s4 * broadcast(1.0 / 17))));
    const DoubleVector odd_terms =
        broadcast(1.0 / 3) +
        s4 * (broadcast(1.0 / 7) + s4 * (broadcast(1.0 / 11) + s4 * (broadcast(1.0 / 15) + s4 * broadcast(1.0 / 19))));
    return exponent + s * broadcast(2 / std::numbers::ln2) * (even_terms + s2 * odd_terms);
}

HWY_INLINE DoubleVector compute_x_log2_x(DoubleVector x) {
    return x * compute_log2(x);
}

/// The left-child sums of consecutive splits. `StaticChannelCount` is 0 if the count is known only at run time.
/// `operator[]` applies the class weights in `scales`.
template <std::size_t StaticChannelCount>
struct LeftSums {
    const double* sums;
    std::size_t stride;
    const double* extra_sums;
    const double* total_sums;
    const double* scales;
    std::size_t runtime_channel_count;

    [[nodiscard]] HWY_INLINE std::size_t channel_count() const {
        return StaticChannelCount > 0 ? StaticChannelCount : runtime_channel_count;
    }
    [[nodiscard]] HWY_INLINE DoubleVector load_unscaled(std::size_t channel) const {
        return hn::LoadU(DoubleTag{}, sums + channel * stride) + broadcast(extra_sums[channel]);
    }
    HWY_INLINE DoubleVector operator[](std::size_t channel) const {
        return load_unscaled(channel) * broadcast(scales[channel]);
    }
};

/// The right-child sums: the totals minus the left-child sums.
template <class Left>
struct RightSums {
    Left left;

    [[nodiscard]] HWY_INLINE std::size_t channel_count() const { return left.channel_count(); }
    [[nodiscard]] HWY_INLINE DoubleVector load_unscaled(std::size_t channel) const {
        return broadcast(left.total_sums[channel]) - left.load_unscaled(channel);
    }
    HWY_INLINE DoubleVector operator[](std::size_t channel) const {
        return load_unscaled(channel) * broadcast(left.scales[channel]);
    }
};

template <class Left>
HWY_INLINE RightSums<Left> make_right_sums(const Left& left) {
    return {left};
}

/// The sums of one row set, broadcast to every vector lane.
struct ParentSums {
    const double* sums;
    const double* scales;
    std::size_t runtime_channel_count;

    [[nodiscard]] HWY_INLINE std::size_t channel_count() const { return runtime_channel_count; }
    HWY_INLINE DoubleVector operator[](std::size_t channel) const { return broadcast(sums[channel] * scales[channel]); }
};

template <class Sums>
HWY_INLINE DoubleVector sum_adjusted_weights(const Sums& side) {
    DoubleVector sum = side[0];
    for (std::size_t k = 1; k < side.channel_count(); ++k) {
        sum += side[k];
    }
    return sum;
}

template <Impurity Kind, class Sums>
HWY_INLINE DoubleVector compute_side_impurity(const Sums& side) {
    if constexpr (Kind == Impurity::variance) {
        return side[square_channel] - safe_divide(side[sum_channel] * side[sum_channel], side[weight_channel]);
    } else if constexpr (Kind == Impurity::deviation) {
        return hn::Sqrt(
            hn::Max(side[weight_channel] * side[square_channel] - side[sum_channel] * side[sum_channel], broadcast(0)));
    } else if constexpr (Kind == Impurity::agreement) {
        return side[0] + side[1];
    } else {
        const DoubleVector n = sum_adjusted_weights(side);
        DoubleVector sum = broadcast(0);
        for (std::size_t k = 0; k < side.channel_count(); ++k) {
            sum += Kind == Impurity::gini ? side[k] * (n - side[k]) : compute_x_log2_x(side[k]);
        }
        return Kind == Impurity::gini ? safe_divide(sum, n) : compute_x_log2_x(n) - sum;
    }
}

/// Returns the impurity decrease. Gini and variance use closed forms without `parent_impurity` to avoid cancellation.
template <Impurity Kind, class Sums>
HWY_INLINE DoubleVector compute_split_gain(const Sums& left, DoubleVector parent_impurity) {
    const auto right = make_right_sums(left);
    if constexpr (Kind == Impurity::variance) {
        const DoubleVector d = left[sum_channel] * right[weight_channel] - right[sum_channel] * left[weight_channel];
        return safe_divide(
            d * d, left[weight_channel] * right[weight_channel] * (left[weight_channel] + right[weight_channel]));
    } else if constexpr (Kind == Impurity::agreement) {
        return hn::Max(left[0] + right[1], left[1] + right[0]);
    } else if constexpr (Kind == Impurity::gini) {
        const DoubleVector n_left = sum_adjusted_weights(left);
        const DoubleVector n_right = sum_adjusted_weights(right);
        DoubleVector sum_of_squares = broadcast(0);
        if (left.channel_count() == 2) {
            const DoubleVector d = left[0] * right[1] - right[0] * left[1];
            sum_of_squares = (d + d) * d;
        } else {
            for (std::size_t k = 0; k < left.channel_count(); ++k) {
                const DoubleVector d = left[k] * n_right - right[k] * n_left;
                sum_of_squares += d * d;
            }
        }
        return safe_divide(sum_of_squares, n_left * n_right * (n_left + n_right));
    } else {
        return hn::Max(parent_impurity - (compute_side_impurity<Kind>(left) + compute_side_impurity<Kind>(right)),
                       broadcast(0));
    }
}

/// A tight upper bound on the entropy gain that needs no logarithm. A cell whose count is x times its expected count E
/// contributes E·(x·ln x − x + 1) nats, which is at most its Pearson χ² term, E·(x − 1)², divided by 1 + min(x, 1).
template <class Sums>
HWY_INLINE DoubleVector compute_entropy_gain_ceiling(const Sums& left) {
    const auto right = make_right_sums(left);
    const DoubleVector n_left = sum_adjusted_weights(left);
    const DoubleVector n_right = sum_adjusted_weights(right);
    const DoubleVector min_side_weight = hn::Min(n_left, n_right);
    const auto get_class_total = [&](std::size_t k) { return left.total_sums[k] * left.scales[k]; };
    // With n the total weight, d = n·|observed − expected| and min_expected = n·(the smallest expected count).
    if (left.channel_count() == 2) {
        const DoubleVector d = hn::Abs(left[0] * right[1] - right[0] * left[1]);
        const DoubleVector min_expected = min_side_weight * broadcast(std::min(get_class_total(0), get_class_total(1)));
        return safe_divide(
            d * d * min_expected * broadcast((get_class_total(0) + get_class_total(1)) * std::numbers::log2e),
            n_left * n_right * broadcast(get_class_total(0) * get_class_total(1)) *
                hn::Max(min_expected, min_expected + min_expected - d));
    }
    DoubleVector sum = broadcast(0);
    for (std::size_t k = 0; k < left.channel_count(); ++k) {
        const DoubleVector d = hn::Abs(left[k] * n_right - right[k] * n_left);
        const DoubleVector min_expected = min_side_weight * broadcast(get_class_total(k));
        sum += safe_divide(d * d, hn::Max(min_expected, min_expected + min_expected - d));
    }
    return safe_divide(sum * min_side_weight * broadcast(std::numbers::log2e), n_left * n_right);
}

// Each bound below holds for every cut inside a group. `lower` and `upper` are the left-child sums at the group's
// lower and upper edges.

/// The gain is convex in the left class counts, so for two classes its maximum is at a corner of their bounding box.
template <Impurity Kind, class Sums>
HWY_INLINE DoubleVector compute_corner_bound(const Sums& lower, const Sums& upper, DoubleVector parent_impurity) {
    // `upper.sums` is `lower.sums + 1`, so changing the stride by one reads class 1 from the opposite edge.
    Sums first_class_corner = upper;
    --first_class_corner.stride;
    Sums second_class_corner = lower;
    ++second_class_corner.stride;
    return hn::Max(
        hn::Max(compute_split_gain<Kind>(lower, parent_impurity), compute_split_gain<Kind>(upper, parent_impurity)),
        hn::Max(compute_split_gain<Kind>(first_class_corner, parent_impurity),
                compute_split_gain<Kind>(second_class_corner, parent_impurity)));
}

/// The Gini gain is n·Σ d² / (n_left·n_right), where d = left count − p·n_left for a class of proportion p. The bound
/// maximizes each |d| and minimizes the denominator independently.
template <class Sums>
HWY_INLINE DoubleVector compute_gini_bound(const Sums& lower, const Sums& upper) {
    const DoubleVector lower_weight = sum_adjusted_weights(lower);
    const DoubleVector upper_weight = sum_adjusted_weights(upper);
    const DoubleVector n = lower_weight + sum_adjusted_weights(make_right_sums(lower));
    DoubleVector sum_of_squares = broadcast(0);
    for (std::size_t k = 0; k < lower.channel_count(); ++k) {
        const DoubleVector p = broadcast(lower.total_sums[k] * lower.scales[k]) / n;
        const DoubleVector class_weight_in_group = upper[k] - lower[k];
        const DoubleVector d = lower[k] - p * lower_weight;
        const DoubleVector max_abs_d = hn::Max(hn::Abs(d + (broadcast(1) - p) * class_weight_in_group),
                                               hn::Abs(d - p * (upper_weight - lower_weight - class_weight_in_group)));
        sum_of_squares += max_abs_d * max_abs_d;
    }
    return safe_divide(n * sum_of_squares, hn::Min(lower_weight * sum_adjusted_weights(make_right_sums(lower)),
                                                   upper_weight * sum_adjusted_weights(make_right_sums(upper))));
}

/// Inside a group of weight m whose sum and sum of squares about `mean` are S and Q, d = Σ(y − mean) changes by at most
/// (S ± √(m·Q))/2 (Cauchy–Schwarz). Returns √(m·Q)/2. `rounding_error` bounds the quantization error of Q.
template <class Sums>
HWY_INLINE DoubleVector compute_excess_radius(const Sums& lower, const Sums& upper, DoubleVector mean,
                                              DoubleVector rounding_error) {
    const DoubleVector m = upper[weight_channel] - lower[weight_channel];
    const DoubleVector sum = upper[sum_channel] - lower[sum_channel];
    const DoubleVector sum_of_squares =
        upper[square_channel] - lower[square_channel] - mean * (sum + sum - mean * m) + rounding_error;
    return hn::Sqrt(hn::Max(m * sum_of_squares, broadcast(0))) * broadcast(0.5);
}

/// Returns an upper bound on |d| = |Σ(y − mean)| over the left child.
template <class Sums>
HWY_INLINE DoubleVector compute_max_excess(const Sums& lower, const Sums& upper, DoubleVector mean,
                                           DoubleVector rounding_error) {
    const DoubleVector center =
        lower[sum_channel] + upper[sum_channel] - mean * (lower[weight_channel] + upper[weight_channel]);
    return hn::Abs(center) * broadcast(0.5) + compute_excess_radius(lower, upper, mean, rounding_error);
}

/// The analogue of `compute_gini_bound` with d = Σ(y − mean).
template <class Sums>
HWY_INLINE DoubleVector compute_variance_bound(const Sums& lower, const Sums& upper, DoubleVector rounding_error) {
    const DoubleVector n = broadcast(lower.total_sums[weight_channel]);
    const DoubleVector max_abs_d =
        compute_max_excess(lower, upper, broadcast(lower.total_sums[sum_channel]) / n, rounding_error);
    const DoubleVector lower_weight = lower[weight_channel];
    const DoubleVector upper_weight = upper[weight_channel];
    return safe_divide(n * max_abs_d * max_abs_d,
                       hn::Min(lower_weight * (n - lower_weight), upper_weight * (n - upper_weight)));
}

/// A child of weight n whose sum of squares about the node's mean is Q has the impurity √(n·Q − d²), which is concave
/// in (n, Q). With |d| at its maximum, the gain's maximum is therefore at a corner of their bounding box. The result is
/// infinite where a radicand is not clearly positive.
template <class Sums>
HWY_NOINLINE DoubleVector compute_deviation_bound(const Sums& lower, const Sums& upper, DoubleVector parent_impurity,
                                                  DoubleVector rounding_error) {
    const ParentSums total{lower.total_sums, lower.scales, moment_channel_count};
    const DoubleVector mean = total[sum_channel] / total[weight_channel];
    const auto center_squares = [&](const auto& sums) HWY_ATTR {
        return sums[square_channel] - mean * (sums[sum_channel] + sums[sum_channel] - mean * sums[weight_channel]);
    };
    const DoubleVector max_abs_d = compute_max_excess(lower, upper, mean, rounding_error);
    const DoubleVector d2 = max_abs_d * max_abs_d;
    DoubleVector min_impurity = broadcast(infinity);
    DoubleVector min_product = broadcast(infinity);
    const DoubleVector total_weight = total[weight_channel];
    const DoubleVector total_squares = center_squares(total);
    const auto visit_corner = [&](DoubleVector n, DoubleVector squares) HWY_ATTR {
        const DoubleVector left = n * squares;
        const DoubleVector right = (total_weight - n) * (total_squares - squares);
        min_product = hn::Min(min_product, hn::Min(left, right));
        min_impurity = hn::Min(
            min_impurity, hn::Sqrt(hn::Max(left - d2, broadcast(0))) + hn::Sqrt(hn::Max(right - d2, broadcast(0))));
    };
    const DoubleVector min_squares = center_squares(lower) - rounding_error;
    const DoubleVector max_squares = center_squares(upper) + rounding_error;
    visit_corner(lower[weight_channel], min_squares);
    visit_corner(lower[weight_channel], max_squares);
    visit_corner(upper[weight_channel], min_squares);
    visit_corner(upper[weight_channel], max_squares);
    return hn::IfThenElse(min_product > d2 * broadcast(1.001), parent_impurity - min_impurity, broadcast(infinity));
}

/// Replacing n_left·log₂ n_left + n_right·log₂ n_right by its tangent at the group's midpoint makes the gain a sum of
/// convex functions, each of one class count. The bound takes the maximum of each function over the two edges.
template <class Sums>
HWY_INLINE DoubleVector compute_entropy_bound(const Sums& lower, const Sums& upper, DoubleVector parent_impurity) {
    const DoubleVector n_left = (sum_adjusted_weights(lower) + sum_adjusted_weights(upper)) * broadcast(0.5);
    const DoubleVector n_right =
        (sum_adjusted_weights(make_right_sums(lower)) + sum_adjusted_weights(make_right_sums(upper))) * broadcast(0.5);
    const DoubleVector slope = compute_log2(n_left) - compute_log2(n_right);
    DoubleVector sum = parent_impurity - (n_left + n_right) * compute_log2(n_right);
    for (std::size_t k = 0; k < lower.channel_count(); ++k) {
        sum += hn::Max(compute_x_log2_x(lower[k]) + compute_x_log2_x(make_right_sums(lower)[k]) - slope * lower[k],
                       compute_x_log2_x(upper[k]) + compute_x_log2_x(make_right_sums(upper)[k]) - slope * upper[k]);
    }
    return sum;
}

/// Adding rows never decreases a child's total impurity, so omitting the group bounds the gain of any criterion. The
/// bound is loose, but it is valid in a column's first and last group, where the others divide by a zero weight.
template <Impurity Kind, class Sums>
HWY_INLINE DoubleVector compute_leave_out_bound(const Sums& lower, const Sums& upper, DoubleVector parent_impurity) {
    return parent_impurity - (compute_side_impurity<Kind>(lower) + compute_side_impurity<Kind>(make_right_sums(upper)));
}

}  // namespace clearwood::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
