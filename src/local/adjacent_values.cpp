#include "local/adjacent_values.hpp"

#include "binning/value_range.hpp"
#include "core/parallel.hpp"
#include "core/scatter_loop.hpp"

#include <clearwood/model.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <ranges>

namespace clearwood {
namespace {

/// Adds each value of `samples` that lies above cut i − 1 and at or below cut i to `ranges[i]`. `cuts` is padded to a
/// power of two.
void update_value_ranges(std::span<const double> cuts, const Column& column, std::span<const Sample> samples,
                         std::span<ValueRange> ranges) {
    std::array<double, scatter_tile_size> values;
    std::visit(
        [&](const auto source) {
            std::ranges::transform(samples, values.begin(), [&](const Sample& sample) { return source[sample.row]; });
        },
        column.values());
    // The branchless binary searches advance together, which hides the latency of their loads.
    std::array<std::uint32_t, scatter_tile_size> cut_indices{};
    for (auto step = static_cast<std::uint32_t>(cuts.size() / 2); step > 0; step /= 2) {
#pragma GCC unroll 4
        for (std::size_t index = 0; index < samples.size(); ++index) {
            cut_indices[index] +=
                step * static_cast<std::uint32_t>(cuts[cut_indices[index] + step - 1] < values[index]);
        }
    }
    scatter_keys(cut_indices.data(), samples.size(),
                 [&](std::size_t index, std::uint32_t cut_index) { ranges[cut_index].add(values[index]); });
}

/// Returns one sample per rank. A rank that does not occur in `samples` gets a copy of the first sample.
Samples select_sample_per_rank(const BinnedMatrix& binned_matrix, std::size_t column, std::span<const Sample> samples) {
    Samples representatives(binned_matrix.get_values_by_rank(column).size() + 1, samples.front());
    binned_matrix.visit_ranks(column, samples.size(), [&](auto ranks) {
        scatter_computed_keys(
            samples.size(), [&](std::size_t index) { return ranks.stored(samples[index].row); },
            [&](std::size_t index, std::size_t rank) { representatives[rank].row = samples[index].row; });
    });
    return representatives;
}

}  // namespace

CutsByColumn find_adjacent_values(CutsByColumn cuts, const Dataset& dataset, const BinnedMatrix* binned_matrix,
                                  std::span<const Sample> samples) {
    CutsByColumn adjacent_values(cuts.size());
    const std::size_t columns_per_task = std::clamp<std::size_t>(ceil_div(cuts.size(), 2 * get_thread_count()), 1, 16);
    parallel_for_blocks(cuts.size(), columns_per_task, [&](std::size_t first_column, std::size_t end_column) {
        struct ColumnSearch {
            std::size_t column;
            Samples representatives;  // Empty unless they replace `samples`.
            std::vector<ValueRange> ranges;
        };
        std::vector<ColumnSearch> searches;
        for (std::size_t column = first_column; column < end_column; ++column) {
            if (!cuts[column].empty()) {
                const std::size_t rank_count =
                    binned_matrix != nullptr ? binned_matrix->get_values_by_rank(column).size() : 0;
                const bool has_ranks = rank_count > 0 && rank_count < samples.size();
                searches.push_back({column,
                                    has_ranks ? select_sample_per_rank(*binned_matrix, column, samples) : Samples(),
                                    std::vector<ValueRange>(cuts[column].size() + 1)});
                cuts[column].resize(std::bit_ceil(cuts[column].size() + 1), infinity);
            }
        }
        // In a row-major matrix, a tile of rows stays in the cache while its columns are read.
        for (std::size_t begin = 0; begin < samples.size(); begin += scatter_tile_size) {
            for (auto& [column, representatives, ranges] : searches) {
                const std::span<const Sample> searched_samples = representatives.empty() ? samples : representatives;
                if (begin < searched_samples.size()) {
                    update_value_ranges(cuts[column], dataset.inputs[column],
                                        searched_samples.subspan(begin) | std::views::take(scatter_tile_size), ranges);
                }
            }
        }
        for (const auto& [column, representatives, ranges] : searches) {
            std::vector<double>& values = adjacent_values[column];
            values.resize(2 * (ranges.size() - 1));
            double floor_value = -infinity;
            double ceiling_value = infinity;
            for (std::size_t first = 0, last = ranges.size() - 1; last > 0; ++first, --last) {
                values[2 * first] = floor_value = std::max(floor_value, ranges[first].get_max_value());
                values[2 * last - 1] = -(ceiling_value = std::min(ceiling_value, ranges[last].get_min_value()));
            }
        }
    });
    return adjacent_values;
}

}  // namespace clearwood
