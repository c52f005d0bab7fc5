#include "split/bonferroni.hpp"

#include "split/distributions.hpp"
#include "split/stirling.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace clearwood {
namespace {

double compute_log_binomial(double n, double k) {
    return compute_log_factorial(n) - compute_log_factorial(k) - compute_log_factorial(n - k);
}

double log_add_exp(double log_a, double log_b) {
    return std::max(log_a, log_b) + std::log1p(std::exp(-std::abs(log_a - log_b)));
}

}  // namespace

double compute_log_grouping_count(PredictorScale scale, std::size_t category_count, std::size_t group_count) {
    const auto n = static_cast<double>(category_count);
    const auto r = static_cast<double>(group_count);
    if (group_count == category_count) {
        return 0;
    }
    if (scale == PredictorScale::floating) {  // The missing category is its own group or joins one of r groups.
        return log_add_exp(compute_log_binomial(n - 2, r - 2), std::log(r) + compute_log_binomial(n - 2, r - 1));
    }
    return scale == PredictorScale::ordinal ? compute_log_binomial(n - 1, r - 1)
                                            : std::numbers::ln2 * compute_partition_bits(category_count, group_count);
}

double compute_log_exhaustive_multiplier(PredictorScale scale, std::size_t category_count) {
    const auto n = static_cast<double>(category_count);
    return std::log(scale == PredictorScale::nominal ? n * (n * n - 1) / 2 : n * (n - 1) / 2);
}

}  // namespace clearwood
