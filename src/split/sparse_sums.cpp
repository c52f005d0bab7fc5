#include "split/sparse_sums.hpp"

#include <algorithm>

namespace clearwood {

void SparseSums::assign(std::span<const double> sums) {
    elements.clear();
    elements.reserve(sums.size() - std::ranges::count(sums, 0.0));
    for (std::uint32_t channel = 0; channel < sums.size(); ++channel) {
        if (sums[channel] != 0) {
            elements.push_back({channel, sums[channel]});
        }
    }
}

void SparseSums::add(const SparseSums& other) {
    for (const Element& element : other.elements) {
        const auto position = std::ranges::lower_bound(elements, element.channel, {}, &Element::channel);
        if (position != elements.end() && position->channel == element.channel) {
            position->sum += element.sum;
        } else {
            elements.insert(position, element);
        }
    }
}

double SparseSums::operator[](std::size_t channel) const {
    const auto position = std::ranges::lower_bound(elements, channel, {}, &Element::channel);
    return position != elements.end() && position->channel == channel ? position->sum : 0;
}

std::vector<double> SparseSums::to_dense(std::size_t channel_count) const {
    std::vector<double> sums(channel_count);
    for (const auto [channel, sum] : elements) {
        sums[channel] = sum;
    }
    return sums;
}

}  // namespace clearwood
