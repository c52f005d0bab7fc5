#include "search/synthetic_rows.hpp"

#include "core/parallel.hpp"
#include "search/neighbour_index.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace clearwood {
namespace {

constexpr double replacement_probability = 0.5;
constexpr std::uint64_t synthetic_stream = std::uint64_t{1} << 40U;

/// With few synthetic rows for each training row, the search fits their sampling noise. A table of few columns has the
/// time for more.
std::size_t choose_synthetic_row_count(const SearchInput& input) {
    constexpr std::size_t base_count = 4000;
    constexpr std::size_t max_count = 12'000;
    constexpr std::size_t preferred_count_per_row = 8;
    constexpr std::size_t max_count_per_row = 40;
    constexpr std::size_t max_cell_count = 80'000;
    const std::size_t preferred_count = std::min(preferred_count_per_row * input.samples.size(),
                                                 max_cell_count / std::max(input.get_column_count(), 1UZ));
    return std::min(std::clamp(preferred_count, base_count, max_count), max_count_per_row * input.samples.size());
}

/// A mixture of distant rows adds more variety, but is a plausible row only if the columns are nearly independent.
std::size_t choose_neighbour_count(double column_dependence) {
    constexpr double min_count = 8;
    constexpr double max_count = 256;
    constexpr double scale = 3;
    return static_cast<std::size_t>(std::max(scale / std::max(column_dependence, scale / max_count), min_count));
}

}  // namespace

SyntheticRows::SyntheticRows(const SearchInput& input) {
    const std::size_t count = choose_synthetic_row_count(input);
    const double total_weight = input.root.statistics.get_weight();
    // Systematic sampling makes each row a base in proportion to its weight.
    double cumulative_weight = 0;
    for (const Sample& sample : input.samples) {
        cumulative_weight += sample.weight;
        base_rows.resize(std::llround(cumulative_weight / total_weight * static_cast<double>(count)), sample.row);
    }
    source_rows.assign(input.get_column_count(), base_rows);

    const NeighbourIndex neighbour_index(input);
    const auto seed = static_cast<std::uint64_t>(input.options.random_state);
    const std::size_t neighbour_count =
        choose_neighbour_count(neighbour_index.estimate_column_dependence(SearchRandom(seed, synthetic_stream - 1)));
    parallel_for_blocks(size(), 256, [&](std::size_t begin, std::size_t end) {
        SearchRandom random(seed, synthetic_stream + begin);
        std::vector<std::uint32_t> neighbours;
        for (std::size_t index = begin; index < end; ++index) {
            if (index == begin || base_rows[index] != base_rows[index - 1]) {
                neighbours = neighbour_index.find_neighbours(base_rows[index], neighbour_count);
            }
            for (std::size_t column = 0; column < source_rows.size(); ++column) {
                const std::array choices{base_rows[index], neighbours[random.draw_index(neighbours.size())]};
                source_rows[column][index] = choices[random.draw_fraction() < replacement_probability ? 1 : 0];
            }
        }
    });
    values = gather_values(input, source_rows, size());
}

ValueColumns gather_values(const SearchInput& input, std::span<const std::vector<std::uint32_t>> source_rows,
                           std::size_t row_count) {
    ValueColumns values{std::vector<std::vector<double>>(source_rows.size()), row_count};
    parallel_for(source_rows.size(), [&](std::size_t column) {
        values.columns[column].assign_range(std::views::transform(source_rows[column], [&](std::uint32_t source) {
            return input.get_dataset().inputs[column][input.root.row_set->samples[source].row];
        }));
    });
    return values;
}

std::vector<std::int32_t> find_leaves(const TreePredictor& predictor, const ValueColumns& values) {
    std::vector<std::int32_t> leaves(values.row_count);
    std::vector<const double*> columns(values.columns.size());
    for (std::size_t begin = 0; begin < leaves.size() && predictor.get_root_index() != 0; begin += RowBlock::max_rows) {
        std::ranges::transform(values.columns, columns.begin(),
                               [&](const std::vector<double>& column) { return &column[begin]; });
        const std::size_t row_count = std::min(leaves.size() - begin, RowBlock::max_rows);
        predictor.predict({columns.data(), row_count}, {.leaves = std::span(leaves).subspan(begin, row_count)});
    }
    return leaves;
}

}  // namespace clearwood
