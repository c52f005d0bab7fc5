#include "grow/packed_counts.hpp"

#include <ranges>

namespace clearwood {

void pack_counts(std::vector<double>& counts) {
    constexpr std::size_t min_classes_per_count = 8;
    if (counts.size() < min_classes_per_count) {
        return;
    }
    thread_local SparseSums sums;
    sums.assign(counts);
    if (min_classes_per_count * sums.elements.size() <= counts.size()) {
        counts = std::vector<double>(2 * sums.elements.size());
        for (auto output = counts.begin(); const auto [label, count] : sums.elements) {
            *output++ = label;
            *output++ = count;
        }
    }
}

void read_counts(std::span<const double> counts, std::size_t class_count, SparseSums& sums) {
    if (counts.size() == class_count) {
        sums.assign(counts);
        return;
    }
    sums.elements.assign_range(counts | std::views::chunk(2) | std::views::transform([](auto pair) {
                                   return SparseSums::Element{static_cast<std::uint32_t>(pair[0]), pair[1]};
                               }));
}

void unpack_counts(Tree& tree, std::size_t class_count) {
    SparseSums sums;
    for (Node& node : tree.nodes) {
        if (node.output.counts.size() < class_count) {
            read_counts(node.output.counts, class_count, sums);
            node.output.counts = sums.to_dense(class_count);
        }
    }
}

}  // namespace clearwood
