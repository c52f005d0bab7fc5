#include "data/entity_key.hpp"

#include "core/parallel.hpp"
#include "data/cell_hash.hpp"
#include "data/first_occurrences.hpp"
#include "data/ranked_series.hpp"
#include "data/repeated_rows.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace clearwood {
namespace {

/// Returns for each of `keys` the index of the first element that equals it.
std::vector<std::uint32_t> find_first_rows(std::span<const double> keys) {
    std::vector<std::uint64_t> hashes(keys.size());
    std::ranges::transform(keys, hashes.begin(), [](double key) { return combine_hash(0, key); });
    return find_first_occurrences(hashes);
}

void keep_distinct_rows(std::span<std::vector<double>> values_by_column, std::span<const double> row_hashes) {
    const std::vector<std::uint32_t> first_rows = find_first_rows(row_hashes);
    for (std::vector<double>& values : values_by_column) {
        std::size_t count = 0;
        for (std::size_t row = 0; row < values.size(); ++row) {
            values[count] = values[row];
            count += first_rows[row] == row ? 1 : 0;
        }
        values.resize(count);
    }
}

/// Returns true if the rows of one entity have similar `values`. `rows` lists the rows of each entity consecutively.
bool is_correlated_within_entities(std::span<const std::uint32_t> rows, std::span<const double> keys,
                                   std::span<const double> values, bool is_nominal) {
    const auto select = [&](std::span<const double> column) {
        return std::ranges::to<std::vector>(
            std::views::transform(rows, [&](std::uint32_t row) { return column[row]; }));
    };
    return RankedSeries(select(values), is_nominal).compute_autocorrelation(1, select(keys)) > strong_correlation;
}

/// Returns the number of entities if `columns[index]` is an entity key. `values` has a sample of each of `columns`, the
/// last of which is the target.
std::optional<std::size_t> count_entities(std::span<const Column> columns, std::span<const std::vector<double>> values,
                                          std::size_t index, bool is_classification, double sampled_fraction) {
    constexpr std::size_t min_entity_count = 20;
    constexpr std::size_t min_minority_count = 5;
    constexpr std::size_t minority_count_per_conflict = 10;
    constexpr double max_rows_per_entity = 30;

    const std::vector<double>& keys = values[index];
    const std::vector<double>& targets = values.back();
    const std::vector<std::uint32_t> first_rows = find_first_rows(keys);
    std::vector<std::uint8_t> states(keys.size());  // By first row of a key.
    constexpr std::uint8_t is_repeated = 1;
    constexpr std::uint8_t has_conflict = 2;
    for (std::size_t row = 0; row < keys.size(); ++row) {
        if (const std::uint32_t first_row = first_rows[row]; first_row != row && !std::isnan(keys[row])) {
            states[first_row] |= is_repeated | (targets[row] != targets[first_row] ? has_conflict : 0U);
        }
    }
    const auto conflict_count = static_cast<std::size_t>(std::ranges::count(states, is_repeated | has_conflict));
    const auto entity_count = static_cast<std::size_t>(std::ranges::count(states, is_repeated));
    if (entity_count < std::max(min_entity_count, minority_count_per_conflict * conflict_count)) {
        return {};
    }
    std::vector<std::vector<double>> entities(2);  // The key and the target of each entity.
    std::vector<std::uint32_t> entity_rows;
    for (std::uint32_t row = 0; row < keys.size(); ++row) {
        if (states[first_rows[row]] == is_repeated) {
            entity_rows.push_back(row);
        }
        if (states[row] == is_repeated) {
            entities[0].push_back(keys[row]);
            entities[1].push_back(targets[row]);
        }
    }
    // A value with many rows will recur in new data, so it is a category. In a sample, the number of a row's later
    // matches has the mean sampled_fraction × (rows per value − 1) / 2.
    double pair_count = 0;
    for (std::vector<std::uint32_t> match_counts(keys.size()); const std::uint32_t row : entity_rows) {
        pair_count += match_counts[first_rows[row]]++;
    }
    if (1 + 2 * pair_count / (sampled_fraction * static_cast<double>(keys.size())) > max_rows_per_entity) {
        return {};
    }
    // Rows of the most frequent target also agree by chance, so only the other entities are evidence.
    std::vector<double> sorted_targets = entities[1];
    std::ranges::sort(sorted_targets);
    const std::size_t minority_count =
        entity_count - std::ranges::max(std::views::chunk_by(sorted_targets, std::equal_to{}) |
                                        std::views::transform(std::ranges::size));
    if (minority_count < std::max(min_minority_count, minority_count_per_conflict * conflict_count)) {
        return {};
    }
    // If adjacent values have similar targets, the column is a predictor.
    const auto is_nominal = [&](std::size_t column) { return columns[column].field().kind == Kind::categorical; };
    if (!is_nominal(index) &&
        RankedSeries(sort_by_first_column(entities)[1], is_classification).compute_autocorrelation(1) >
            strong_correlation) {
        return {};
    }
    // Without attributes, an entity cannot be told from a category that determines the target.
    std::ranges::stable_sort(entity_rows, {}, [&](std::uint32_t row) { return first_rows[row]; });
    for (std::size_t other = 0; other + 1 < columns.size(); ++other) {
        if (other != index && is_correlated_within_entities(entity_rows, keys, values[other], is_nominal(other))) {
            return entity_count;
        }
    }
    return {};
}

}  // namespace

const Column* detect_entity_key(std::span<const Column> inputs, const Column& target, bool is_classification,
                                bool has_copies, const RowSampler& sampler) {
    constexpr std::size_t max_input_count = 64;

    std::vector<Column> columns(std::from_range, std::views::take(inputs, max_input_count));
    std::vector<std::optional<std::size_t>> entity_counts(columns.size());
    columns.push_back(target);
    // A sample of 16·√n rows has 128 pairs from one entity if every entity has two rows.
    const Samples selected = sampler.select_random(16 * std::sqrt(sampler.get_total_count()));
    auto values = sampler.gather_values(columns, selected);
    const double sampled_fraction = static_cast<double>(values[0].size()) / sampler.get_total_count();
    if (has_copies) {
        keep_distinct_rows(values, sampler.gather(hash_rows(inputs, selected)));
    }
    parallel_for(entity_counts.size(), [&](std::size_t index) {
        entity_counts[index] = count_entities(columns, values, index, is_classification, sampled_fraction);
    });
    std::vector<std::tuple<bool, std::size_t, const Column*>> candidates;
    for (const auto& [input, entity_count] : std::views::zip(inputs, entity_counts)) {
        if (entity_count) {
            candidates.emplace_back(input.field().kind != Kind::categorical, *entity_count, &input);
        }
    }
    return candidates.empty() ? nullptr : std::get<const Column*>(std::ranges::min(candidates));
}

}  // namespace clearwood
