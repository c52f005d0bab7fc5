#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace clearwood {

/// A sequence of values. The distance of two nominal values is 0 or 1, and that of two others is the squared difference
/// of their ranks. A missing value ranks first.
class RankedSeries {
public:
    RankedSeries(std::span<const double> values, bool is_nominal);

    [[nodiscard]] double size() const { return static_cast<double>(ranks_.size()); }

    /// Returns 1 − (mean distance between values `lag` rows apart) / (mean distance between any two values): Cohen's
    /// kappa, or Spearman's autocorrelation. If `keys` is not empty, only pairs with equal keys count.
    [[nodiscard]] double compute_autocorrelation(std::size_t lag, std::span<const double> keys = {}) const;

    /// Returns the largest fraction of the variance, or of the Gini impurity, that one level shift explains.
    [[nodiscard]] double compute_level_shift_r2() const;

private:
    bool is_nominal_;
    std::vector<double> ranks_;          ///< Midranks, scaled to (−1/2, 1/2).
    std::vector<std::uint32_t> labels_;  ///< The number of smaller values.
    double mean_distance_ = 0;
};

inline constexpr double strong_correlation = 0.5;

/// Returns true if `autocorrelation` over `pair_count` pairs shows dependence. The threshold is lenient, since missing
/// a dependence inflates a score, and a false detection does not.
[[nodiscard]] bool is_significant_correlation(double autocorrelation, double pair_count);

/// Returns the variance inflation of the mean of a first-order autoregressive series.
[[nodiscard]] inline double compute_serial_design_effect(double autocorrelation) {
    return (1 + autocorrelation) / (1 - autocorrelation);
}

/// Returns the columns with their rows stably sorted by the first column.
[[nodiscard]] std::vector<std::vector<double>> sort_by_first_column(std::vector<std::vector<double>> values_by_column);

}  // namespace clearwood
