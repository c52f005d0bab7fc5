#include "rules/covering_kernels.hpp"

#include "core/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "rules/covering_kernels.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace clearwood::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

std::size_t find_next_accepted_kernel(std::span<const RuleCoverage> coverages, std::size_t index,
                                      const CoverageBound& bound) {
    constexpr hn::ScalableTag<double> tag;
    for (; index + hn::Lanes(tag) <= coverages.size(); index += hn::Lanes(tag)) {
        auto correct = hn::Zero(tag);
        auto covered = hn::Zero(tag);
        hn::LoadInterleaved2(tag, &coverages[index].correct_weight, correct, covered);
        const auto is_accepted = hn::And(correct > hn::Set(tag, bound.min_correct_weight),
                                         correct * hn::Set(tag, bound.min_accuracy.covered_weight) >=
                                             covered * hn::Set(tag, bound.min_accuracy.correct_weight));
        if (!hn::AllFalse(tag, is_accepted)) {
            return index + hn::FindFirstTrue(tag, is_accepted);
        }
    }
    while (index < coverages.size() && !bound.accepts(coverages[index])) {
        ++index;
    }
    return index;
}

}  // namespace clearwood::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace clearwood {

HWY_EXPORT(find_next_accepted_kernel);

std::size_t find_next_accepted(std::span<const RuleCoverage> coverages, std::size_t begin, const CoverageBound& bound) {
    return HWY_DYNAMIC_DISPATCH(find_next_accepted_kernel)(coverages, begin, bound);
}

}  // namespace clearwood
#endif
