#include "search/neighbour_index.hpp"

#include "binning/argsort.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <ranges>

namespace clearwood {
namespace {

/// It keeps the time linear in the row count.
constexpr std::size_t max_neighbour_pool_size = 512;
// The dependence is estimated from this many rows of each kind, each with this many neighbours.
constexpr std::size_t dependence_row_count = 128;
constexpr std::size_t dependence_neighbour_count = 5;

}  // namespace

NeighbourIndex::NeighbourIndex(const SearchInput& input)
    : input_(input), ranks_(input.get_column_count()), pool_ranks_(input.get_column_count()) {
    const std::span<const Sample> samples = input.root.row_set->samples;
    const std::size_t pool_size = std::min(samples.size(), max_neighbour_pool_size);
    for (std::size_t index = 0; index < pool_size; ++index) {
        pool_.push_back(static_cast<std::uint32_t>(index * samples.size() / pool_size));
    }
    // The sum over the columns must fit in 16 bits, which only a table of thousands of columns overflows.
    const std::size_t range = std::clamp(26'000 / std::max(ranks_.size(), 1UZ), 4UZ, 256UZ);
    ArgSorter sorter;
    for (std::size_t column = 0; column < std::min(ranks_.size(), 26'000 / range); ++column) {
        const bool is_categorical = input.backend.schema().inputs[column].kind == Kind::categorical;
        sorter.sort(input.get_dataset().inputs[column], samples);
        const std::size_t count = sorter.non_missing_count();
        ranks_[column].resize(samples.size());
        for (std::size_t begin = 0, end = 0, level = 1; begin < count; begin = end, ++level) {
            while (end < count && sorter.get_value(end) == sorter.get_value(begin)) {
                ++end;
            }
            for (std::size_t position = begin; position < end; ++position) {
                ranks_[column][sorter[position]] = static_cast<std::int16_t>(
                    is_categorical ? level % 0x8000 : range / 4 + range * (begin + end) / (2 * count));
            }
        }
        pool_ranks_[column].resize(ceil_div(pool_size, ranks_per_group));
        for (std::size_t index = 0; index < pool_size; ++index) {
            pool_ranks_[column][index / ranks_per_group][index % ranks_per_group] = ranks_[column][pool_[index]];
        }
        mismatch_distances_.push_back(static_cast<std::int16_t>(is_categorical ? range / 2 : 0));
    }
}

std::vector<std::int16_t> NeighbourIndex::compute_distances(FunctionRef<std::size_t()> get_source) const {
    std::vector<RankGroup> sums(ceil_div(pool_.size(), ranks_per_group));
    for (std::size_t column = 0; column < mismatch_distances_.size(); ++column) {
        const RankGroup rank = RankGroup{} + ranks_[column][get_source()];
        const RankGroup mismatch_distance = RankGroup{} + mismatch_distances_[column];
        if (mismatch_distance[0] > 0) {
            for (auto&& [sum, other] : std::views::zip(sums, pool_ranks_[column])) {
                sum += (other != rank) & mismatch_distance;
            }
        } else {
            for (auto&& [sum, other] : std::views::zip(sums, pool_ranks_[column])) {
                sum += (other > rank ? other : rank) - (other > rank ? rank : other);
            }
        }
    }
    std::vector<std::int16_t> distances(pool_.size());
    std::memcpy(distances.data(), sums.data(), std::span(distances).size_bytes());
    return distances;
}

std::vector<std::uint32_t> NeighbourIndex::find_neighbours(std::uint32_t row, std::size_t count) const {
    const std::vector<std::int16_t> distances = compute_distances([&] { return std::size_t{row}; });
    const auto compute_target_distance = [&, &targets = input_.targets](std::uint32_t other) {
        return targets.empty() ? 0 : std::abs(targets[row] - targets[other]);
    };
    const double total_target_distance =
        std::ranges::fold_left(std::views::transform(pool_, compute_target_distance), 0.0, std::plus());
    // The target has the same mean distance as all the columns together.
    const double target_factor =
        total_target_distance > 0 ? std::ranges::fold_left(distances, 0, std::plus()) / total_target_distance : 0;
    // A key holds the distance, then a hash of the pair, then the other row. Without the hash, the first rows would win
    // every tie.
    std::vector<std::uint64_t> nearest_keys(std::clamp(pool_.size() - 1, 1UZ, count), UINT64_MAX);
    for (const auto& [other, column_distance] : std::views::zip(pool_, distances)) {
        const std::uint64_t distance = static_cast<std::uint16_t>(
            std::min(column_distance + target_factor * compute_target_distance(other), double{UINT16_MAX}));
        if (distance << 48U > nearest_keys.back() || (other == row && pool_.size() > 1)) {
            continue;
        }
        const std::uint64_t key = distance << 48U | (mix_bits(std::uint64_t{other} << 32U | row) >> 48U) << 32U | other;
        nearest_keys.insert(std::ranges::lower_bound(nearest_keys, key), key);
        nearest_keys.pop_back();
    }
    return {nearest_keys.begin(), nearest_keys.end()};
}

double NeighbourIndex::estimate_column_dependence(SearchRandom random) const {
    const auto sum_nearest_distances = [&](std::size_t excluded_index, FunctionRef<std::size_t()> get_source) {
        std::vector<std::int16_t> distances = compute_distances(get_source);
        distances.erase(distances.begin() + static_cast<std::ptrdiff_t>(excluded_index));
        const auto end = std::ranges::next(distances.begin(), dependence_neighbour_count, distances.end());
        std::ranges::partial_sort(distances, end);
        return std::ranges::fold_left(distances.begin(), end, 0.0, std::plus());
    };
    double training_sum = 0;
    double independent_sum = 0;
    for (std::size_t draw = 0; draw < dependence_row_count; ++draw) {
        const std::size_t index = draw * pool_.size() / dependence_row_count;
        training_sum += sum_nearest_distances(index, [&] { return std::size_t{pool_[index]}; });
        independent_sum += sum_nearest_distances(index, [&] { return random.draw_index(input_.samples.size()); });
    }
    return training_sum < independent_sum ? 1 - training_sum / independent_sum : 0;
}

}  // namespace clearwood
