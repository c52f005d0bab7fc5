#include "grow/child_statistics.hpp"

#include <algorithm>
#include <functional>
#include <ranges>

namespace clearwood {

// A split with a default branch divides no row among its branches, and that branch is usually the largest. Its sums are
// then the parent's minus the other children's, exactly, and its rows need not be read.
std::vector<NodeStatistics> compute_child_statistics(const Backend& backend, std::span<const PartitionedNode> nodes,
                                                     bool needs_target_range) {
    const auto get_remainder_branch = [&](const Split* split) {
        return needs_target_range ? undecided : split->fallback;
    };
    std::vector<Backend::SumRequest> requests;
    for (const auto& [statistics, split, children] : nodes) {
        for (const auto [branch, child] : std::views::enumerate(children)) {
            if (branch != get_remainder_branch(split)) {
                requests.push_back({child, statistics->encoding});
            }
        }
    }
    std::vector<NodeStatistics> summed_statistics = backend.compute_statistics(requests);

    std::vector<NodeStatistics> results;
    std::vector<std::size_t> imprecise_indices;
    requests.clear();
    for (auto next_summed = summed_statistics.begin(); const auto& [statistics, split, children] : nodes) {
        NodeStatistics remainder = *statistics;
        for (const NodeStatistics& child :
             std::span(next_summed, children.size() - (get_remainder_branch(split) == undecided ? 0 : 1))) {
            remainder.row_count -= child.row_count;
            std::ranges::transform(remainder.sums, child.sums, remainder.sums.begin(), std::minus{});
        }
        for (const auto [branch, child] : std::views::enumerate(children)) {
            const bool is_remainder = branch == get_remainder_branch(split);
            // A finer encoding depends on the target range, so the remainder is first summed in its parent's.
            if (const auto encoding =
                    results.emplace_back(is_remainder ? remainder : std::move(*next_summed++)).find_finer_encoding()) {
                requests.push_back({child, is_remainder ? statistics->encoding : *encoding});
                imprecise_indices.push_back(results.size() - 1);
            }
        }
    }
    for (auto&& [index, statistics] :
         std::views::zip(imprecise_indices, compute_precise_statistics(backend, requests))) {
        results[index] = std::move(statistics);
    }
    return results;
}

}  // namespace clearwood
