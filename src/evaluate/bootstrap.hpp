#pragma once

#include "data/dataset.hpp"

#include <string>
#include <vector>

namespace clearwood {

/// Draws bootstrap samples of the independent units of a dataset: its groups, blocks of consecutive times, the
/// observations that its weights count, or else its rows.
class BootstrapSampler {
public:
    /// `dataset` must outlive the sampler.
    BootstrapSampler(const Dataset& dataset, std::int64_t seed);

    /// Returns bootstrap sample `index`. The copies of a row are one sample with their total weight, so that no fold
    /// assignment can separate them. It is thread-safe.
    [[nodiscard]] Samples draw_samples(std::size_t index) const;

    /// Returns true if each sample consists of as many units as its weight.
    [[nodiscard]] bool has_counted_units() const { return has_counted_units_; }
    /// Returns the unit of the sample at `index`; with counted units, `index` itself.
    [[nodiscard]] std::uint32_t get_unit(std::size_t index) const { return unit_by_sample_[index]; }
    /// Examples: `1,000 rows`, `250 groups`.
    [[nodiscard]] std::string format_units() const;

private:
    const Dataset& dataset_;
    std::uint64_t seed_;
    bool has_counted_units_ = false;
    std::vector<std::uint32_t> unit_by_sample_;
    std::size_t unit_count_;
};

}  // namespace clearwood
