#include "split/criteria.hpp"

#include "core/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "split/criteria.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep

#include "split/criteria-inl.hpp"
#include "split/target_constraints-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace clearwood::HWY_NAMESPACE {
namespace {

template <Impurity Kind>
double compute_impurity_impl(const NodeCriterion& criterion, const double* sums) {
    return hn::GetLane(
        compute_side_impurity<Kind>(ParentSums{sums, criterion.scales.data(), criterion.channel_count()}));
}

template <std::size_t StaticChannelCount>
HWY_INLINE LeftSums<StaticChannelCount> make_left_sums(const NodeCriterion& criterion, const BinarySplitBatch& batch,
                                                       std::ptrdiff_t split_index) {
    const double* extra_sums = batch.extra_left_sums != nullptr ? batch.extra_left_sums : criterion.zero_sums.data();
    return {batch.left_sums[0] + split_index, batch.left_sums.stride(), extra_sums, batch.total_sums,
            criterion.scales.data(),          criterion.channel_count()};
}

template <Impurity Kind, class Sums>
HWY_INLINE DoubleVector compute_unscaled_weight(const Sums& side) {
    constexpr bool is_regression = Kind == Impurity::variance || Kind == Impurity::deviation;
    DoubleVector weight = side.load_unscaled(0);
    for (std::size_t channel = 1; !is_regression && channel < side.channel_count(); ++channel) {
        weight += side.load_unscaled(channel);
    }
    return weight;
}

/// The range of left-child weights for which both children are non-empty and satisfy `min_child_weight`.
struct LeftWeightRange {
    double min_weight;
    double max_weight;

    LeftWeightRange(const NodeCriterion& criterion, const BinarySplitBatch& batch) {
        double total_weight = 0;
        for (std::size_t channel = 0; channel < criterion.weight_channel_count(); ++channel) {
            total_weight += batch.total_sums[channel];
        }
        min_weight = std::max(batch.min_child_weight - weight_tolerance, total_weight * 0x1p-52);
        max_weight = total_weight - min_weight;
    }
};

template <Impurity Kind>
HWY_INLINE DoubleVector compute_parent_impurity(const NodeCriterion& criterion, const BinarySplitBatch& batch) {
    return broadcast(batch.total_sums == criterion.totals.data()
                         ? criterion.impurity
                         : compute_impurity_impl<Kind>(criterion, batch.total_sums));
}

/// Returns the index of the first value that is at least `threshold`. Such a value must exist.
HWY_INLINE std::size_t find_first_at_least(const double* values, double threshold) {
    const DoubleTag tag;
    for (std::size_t index = 0;; index += hn::Lanes(tag)) {
        if (const auto lane = hn::FindFirstTrue(tag, hn::LoadU(tag, values + index) >= broadcast(threshold));
            lane >= 0) {
            return index + static_cast<std::size_t>(lane);
        }
    }
}

/// Returns the direction of each split from `index` on. The last split of a batch has none.
HWY_INLINE DoubleVector load_directions(int direction, std::size_t split_count, std::size_t index) {
    return hn::IfThenElseZero(hn::FirstN(DoubleTag{}, split_count - 1 - index), broadcast(direction));
}

/// Sets the gain of each split that violates `batch.target_constraints` to −∞, and returns the maximum gain. It is a
/// separate pass so that the scoring loops are the same with and without constraints.
HWY_NOINLINE double mask_gains(const NodeCriterion& criterion, const BinarySplitBatch& batch,
                               double* HWY_RESTRICT gains) {
    const DoubleTag tag;
    const TargetConstraints& constraints = *batch.target_constraints;
    const bool constrains_values = constraints.constrains_values();
    DoubleVector max_gain = broadcast(-infinity);
    auto left = make_left_sums<0>(criterion, batch, 0);
    for (std::size_t index = 0; index < batch.split_count; index += hn::Lanes(tag)) {
        DoubleVector gain = hn::LoadU(tag, gains + index);
        if (constraints.min_child_events > 0) {
            gain =
                hn::IfThenElse(make_event_mask(constraints, left, make_right_sums(left)), gain, broadcast(-infinity));
        }
        if (constrains_values) {
            const DoubleVector direction = load_directions(constraints.direction, batch.split_count, index);
            const DoubleMask is_valid = criterion.is_classification()
                                            ? make_probability_mask(constraints, left, direction)
                                            : make_mean_mask(constraints.value_bounds, criterion.center,
                                                             broadcast(criterion.sum_error), left, direction);
            gain = hn::IfThenElse(is_valid, gain, broadcast(-infinity));
        }
        hn::StoreU(gain, tag, gains + index);
        max_gain = hn::Max(gain, max_gain);
        left.sums += hn::Lanes(tag);
    }
    return hn::GetLane(hn::MaxOfLanes(tag, max_gain));
}

/// Lowers each group's bound to that of the cuts that satisfy `batch.target_constraints`. Otherwise a column with a
/// high but invalid gain would have all its bins refined. `square_error` bounds the error of a sum of squares.
HWY_NOINLINE void mask_gain_bounds(const NodeCriterion& criterion, const BinarySplitBatch& batch, double square_error,
                                   double* HWY_RESTRICT bounds) {
    const DoubleTag tag;
    const TargetConstraints& constraints = *batch.target_constraints;
    for (std::size_t index = 0; index < batch.split_count; index += hn::Lanes(tag)) {
        const auto upper = make_left_sums<0>(criterion, batch, static_cast<std::ptrdiff_t>(index));
        const auto lower = make_left_sums<0>(criterion, batch, static_cast<std::ptrdiff_t>(index) - 1);
        DoubleVector bound = hn::LoadU(tag, bounds + index);
        if (constraints.min_child_events > 0) {
            bound = hn::IfThenElse(make_event_mask(constraints, upper, make_right_sums(lower)), bound,
                                   broadcast(-infinity));
        }
        if (constraints.constrains_values()) {
            const DoubleVector direction = load_directions(constraints.direction, batch.split_count, index);
            bound = hn::Min(bound, compute_valid_gain_bound(criterion, constraints, lower, upper, direction,
                                                            broadcast(square_error)));
        }
        hn::StoreU(bound, tag, bounds + index);
    }
}

/// Writes the gain of each valid split, or its upper bound if `UseCeiling`, and returns the maximum.
template <Impurity Kind, std::size_t StaticChannelCount, bool UseCeiling>
HWY_INLINE double score_splits(const NodeCriterion& criterion, const BinarySplitBatch& batch,
                               DoubleVector parent_impurity, double* HWY_RESTRICT gains) {
    const DoubleTag tag;
    const LeftWeightRange weight_range(criterion, batch);
    const std::size_t split_count = batch.split_count;
    DoubleVector max_gain = broadcast(-infinity);
    DoubleVector remaining_count = broadcast(static_cast<double>(split_count)) - hn::Iota(tag, 0);
    auto left = make_left_sums<StaticChannelCount>(criterion, batch, 0);
    for (std::size_t index = 0; index < split_count; index += hn::Lanes(tag)) {
        const DoubleVector weight = compute_unscaled_weight<Kind>(left);
        const auto is_valid =
            hn::And(hn::And(weight >= broadcast(weight_range.min_weight), weight <= broadcast(weight_range.max_weight)),
                    remaining_count > broadcast(0));
        const DoubleVector gain = hn::IfThenElse(
            is_valid, UseCeiling ? compute_entropy_gain_ceiling(left) : compute_split_gain<Kind>(left, parent_impurity),
            broadcast(-infinity));
        hn::StoreU(gain, tag, gains + index);
        max_gain = hn::Max(gain, max_gain);
        remaining_count -= broadcast(static_cast<double>(hn::Lanes(tag)));
        left.sums += hn::Lanes(tag);
    }
    return batch.target_constraints != nullptr ? mask_gains(criterion, batch, gains)
                                               : hn::GetLane(hn::MaxOfLanes(tag, max_gain));
}

/// Computes the exact entropy gains of the vector with the highest ceiling, then of only those vectors whose ceiling
/// reaches that gain. This avoids most logarithms.
template <std::size_t StaticChannelCount>
HWY_INLINE double score_entropy_splits_lazily(const NodeCriterion& criterion, const BinarySplitBatch& batch,
                                              DoubleVector parent_impurity, double* gains) {
    const DoubleTag tag;
    const double max_ceiling =
        score_splits<Impurity::entropy, StaticChannelCount, true>(criterion, batch, parent_impurity, gains);
    if (!(max_ceiling >= 0)) {
        return -infinity;
    }
    const auto compute_exact_gains = [&](std::size_t index) HWY_ATTR {
        const DoubleVector exact_gains = compute_split_gain<Impurity::entropy>(
            make_left_sums<StaticChannelCount>(criterion, batch, static_cast<std::ptrdiff_t>(index)), parent_impurity);
        return hn::IfThenElse(hn::LoadU(tag, gains + index) >= broadcast(0), exact_gains, broadcast(-infinity));
    };
    const std::size_t seed_index = find_first_at_least(gains, max_ceiling) / hn::Lanes(tag) * hn::Lanes(tag);
    const DoubleVector seed_gains = compute_exact_gains(seed_index);
    DoubleVector max_gain = seed_gains;
    const DoubleVector gain_threshold =
        hn::MaxOfLanes(tag, seed_gains) - broadcast(1e-9 * (criterion.impurity + criterion.weight));
    for (std::size_t index = 0; index < batch.split_count; index += hn::Lanes(tag)) {
        if (index != seed_index && !hn::AllFalse(tag, hn::LoadU(tag, gains + index) >= gain_threshold)) {
            const DoubleVector exact_gains = compute_exact_gains(index);
            hn::StoreU(exact_gains, tag, gains + index);
            max_gain = hn::Max(exact_gains, max_gain);
        }
    }
    hn::StoreU(seed_gains, tag, gains + seed_index);
    return hn::GetLane(hn::MaxOfLanes(tag, max_gain));
}

template <Impurity Kind, std::size_t StaticChannelCount>
BestGain compute_gains_impl(const NodeCriterion& criterion, const BinarySplitBatch& batch, double* gains) {
    constexpr bool needs_parent_impurity = Kind == Impurity::entropy || Kind == Impurity::deviation;
    const DoubleVector parent_impurity =
        needs_parent_impurity ? compute_parent_impurity<Kind>(criterion, batch) : broadcast(0);
    const double max_gain =
        Kind == Impurity::entropy && !batch.needs_all_gains && batch.split_count > 8
            ? score_entropy_splits_lazily<StaticChannelCount>(criterion, batch, parent_impurity, gains)
            : score_splits<Kind, StaticChannelCount, false>(criterion, batch, parent_impurity, gains);
    return max_gain >= 0 ? BestGain{max_gain, find_first_at_least(gains, max_gain - criterion.get_tie_tolerance())}
                         : BestGain{};
}

template <Impurity Kind, std::size_t StaticChannelCount>
void compute_gain_bounds_impl(const NodeCriterion& criterion, const BinarySplitBatch& batch,
                              double* HWY_RESTRICT bounds) {
    const DoubleTag tag;
    const LeftWeightRange weight_range(criterion, batch);
    const DoubleVector parent_impurity = compute_parent_impurity<Kind>(criterion, batch);
    // The relative quantization error of a sum of squares, under the coarsest encoding that a node may have.
    const double relative_error =
        criterion.is_classification() ? 0 : static_cast<double>(criterion.row_count) * 0x1p-35;
    // The margin keeps rounding from pushing a bound below a tied cut. The square root in `deviation` amplifies errors.
    const DoubleVector margin =
        broadcast(1e-9 * criterion.impurity + 1e-13 * (criterion.is_classification() ? criterion.weight : 0) +
                  (Kind == Impurity::deviation ? relative_error * criterion.impurity : 0));
    for (std::size_t index = 0; index < batch.split_count; index += hn::Lanes(tag)) {
        const auto upper = make_left_sums<StaticChannelCount>(criterion, batch, static_cast<std::ptrdiff_t>(index));
        const auto lower = make_left_sums<StaticChannelCount>(criterion, batch, static_cast<std::ptrdiff_t>(index) - 1);
        DoubleVector bound;
        if constexpr (StaticChannelCount == 2 && Kind != Impurity::variance) {
            bound = compute_corner_bound<Kind>(lower, upper, parent_impurity);
        } else {
            bound = compute_leave_out_bound<Kind>(lower, upper, parent_impurity);
            if constexpr (Kind == Impurity::gini) {
                bound = hn::Min(bound, compute_gini_bound(lower, upper));
            } else if constexpr (Kind == Impurity::entropy) {
                bound = hn::Min(bound, compute_entropy_bound(lower, upper, parent_impurity));
            } else if constexpr (Kind == Impurity::variance) {
                const DoubleVector rounding_error = broadcast(relative_error * criterion.impurity);
                bound = hn::Min(bound + rounding_error, compute_variance_bound(lower, upper, rounding_error));
            } else if constexpr (Kind == Impurity::deviation) {
                const double deviance = criterion.impurity / criterion.weight * criterion.impurity;
                bound = hn::Min(bound, compute_deviation_bound(lower, upper, parent_impurity,
                                                               broadcast(relative_error * deviance)));
            }
        }
        const auto is_valid = hn::And(compute_unscaled_weight<Kind>(upper) >= broadcast(weight_range.min_weight),
                                      compute_unscaled_weight<Kind>(lower) <= broadcast(weight_range.max_weight));
        hn::StoreU(hn::IfThenElse(is_valid, bound + margin, broadcast(-infinity)), tag, bounds + index);
    }
    if (batch.target_constraints != nullptr) {
        mask_gain_bounds(criterion, batch, relative_error * criterion.impurity, bounds);
    }
}

/// Calls `kernel.operator()<Kind, StaticChannelCount>()` for `criterion`. Binary classification and regression get
/// compile-time loop bounds.
template <class Kernel>
HWY_INLINE auto dispatch_criterion(const NodeCriterion& criterion, const Kernel& kernel) {
    const bool is_binary = criterion.channel_count() == 2;
    switch (criterion.kind) {
        case Impurity::gini:
            return is_binary ? kernel.template operator()<Impurity::gini, 2>()
                             : kernel.template operator()<Impurity::gini, 0>();
        case Impurity::entropy:
            return is_binary ? kernel.template operator()<Impurity::entropy, 2>()
                             : kernel.template operator()<Impurity::entropy, 0>();
        case Impurity::variance:
            return kernel.template operator()<Impurity::variance, 2>();
        case Impurity::deviation:
            return kernel.template operator()<Impurity::deviation, moment_channel_count>();
        default:
            return kernel.template operator()<Impurity::agreement, 2>();
    }
}

}  // namespace

double compute_impurity_kernel(const NodeCriterion& criterion, const double* sums) {
    return dispatch_criterion(
        criterion, [&]<Impurity Kind, std::size_t>() { return compute_impurity_impl<Kind>(criterion, sums); });
}

BestGain compute_gains_kernel(const NodeCriterion& criterion, const BinarySplitBatch& batch, double* gains) {
    return dispatch_criterion(criterion, [&]<Impurity Kind, std::size_t StaticChannelCount>() {
        return compute_gains_impl<Kind, StaticChannelCount>(criterion, batch, gains);
    });
}

void compute_gain_bounds_kernel(const NodeCriterion& criterion, const BinarySplitBatch& batch, double* bounds) {
    dispatch_criterion(criterion, [&]<Impurity Kind, std::size_t StaticChannelCount>() {
        compute_gain_bounds_impl<Kind, StaticChannelCount>(criterion, batch, bounds);
    });
}

}  // namespace clearwood::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace clearwood {

HWY_EXPORT(compute_impurity_kernel);
HWY_EXPORT(compute_gains_kernel);
HWY_EXPORT(compute_gain_bounds_kernel);

double compute_impurity(const NodeCriterion& criterion, const double* sums) {
    return HWY_DYNAMIC_DISPATCH(compute_impurity_kernel)(criterion, sums);
}

BestGain compute_gains(const NodeCriterion& criterion, const BinarySplitBatch& batch, double* gains) {
    return HWY_DYNAMIC_DISPATCH(compute_gains_kernel)(criterion, batch, gains);
}

void compute_gain_bounds(const NodeCriterion& criterion, const BinarySplitBatch& batch, double* bounds) {
    HWY_DYNAMIC_DISPATCH(compute_gain_bounds_kernel)(criterion, batch, bounds);
}

}  // namespace clearwood
#endif
