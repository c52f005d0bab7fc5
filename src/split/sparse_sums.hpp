#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace clearwood {

/// The nonzero sums of a row set, by channel. With thousands of classes, a node has rows of only a few.
struct SparseSums {
    struct Element {
        std::uint32_t channel;
        double sum;
    };

    std::vector<Element> elements;  ///< In ascending order of channel.

    /// Replaces the elements with those of `sums`, which has every channel.
    void assign(std::span<const double> sums);
    void add(const SparseSums& other);

    [[nodiscard]] double operator[](std::size_t channel) const;
    [[nodiscard]] std::vector<double> to_dense(std::size_t channel_count) const;
};

}  // namespace clearwood
