#include "data/repeated_rows.hpp"

#include "core/parallel.hpp"
#include "data/cell_hash.hpp"
#include "data/first_occurrences.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace clearwood {
namespace {

using Hashes = std::vector<std::uint64_t>;

/// Returns `hashes` with the corresponding element of `values` added to each.
Hashes combine_hashes(Hashes hashes, std::span<const double> values) {
    std::ranges::transform(hashes, values, hashes.begin(), combine_hash);
    return hashes;
}

Hashes hash_values(std::span<const double> values) {
    return combine_hashes(Hashes(values.size()), values);
}

double count_pairs(double count) {
    return count * (count - 1) / 2;
}

/// The sets of equal elements in a vector of hashes.
struct EqualSets {
    std::vector<std::uint32_t> sizes;  ///< By element: the size of its set if it is the first of the set; otherwise 0.
    double set_count = 0;
    double pair_count = 0;  ///< The number of pairs of equal elements.
};

EqualSets find_equal_sets(const Hashes& hashes) {
    EqualSets sets{std::vector<std::uint32_t>(hashes.size())};
    for (const std::uint32_t first_index : find_first_occurrences(hashes)) {
        sets.set_count += sets.sizes[first_index] == 0 ? 1 : 0;
        sets.pair_count += sets.sizes[first_index]++;
    }
    return sets;
}

/// The hashes of a random sample of rows.
struct RowHashes {
    Hashes inputs;
    Hashes targets;
    Hashes rows;  ///< Of the inputs and the target.
};

/// A sample of 32·√n rows contains 20 pairs of copies if 2% of n rows are copies.
RowHashes sample_row_hashes(std::span<const Column> inputs, const Column& target, const RowSampler& sampler) {
    const Samples selected = sampler.select_random(32 * std::sqrt(sampler.get_total_count()));
    const Hashes input_hashes = hash_values(sampler.gather(hash_rows(inputs, selected)));
    const std::vector<double> targets = sampler.gather_values({&target, 1}, selected)[0];
    return {input_hashes, hash_values(targets), combine_hashes(input_hashes, targets)};
}

/// A random sample of the inputs.
struct InputSample {
    std::vector<std::vector<double>> columns;
    std::vector<double> match_probabilities{};  ///< By column: the probability that two rows have equal values.
    Hashes row_hashes{};                        ///< The sum of `hash_cell` over the columns.
    EqualSets equal_rows{};
    double pair_count = 0;  ///< Of all rows, equal or not.

    [[nodiscard]] std::uint64_t hash_cell(std::size_t column, std::size_t row) const {
        return combine_hash(mix_bits(column), columns[column][row]);
    }
};

InputSample sample_inputs(std::span<const Column> inputs, const RowSampler& sampler) {
    constexpr double sample_size = 1024;
    InputSample sample{sampler.gather_values(inputs, sampler.select_random(sample_size))};
    sample.row_hashes.resize(sample.columns[0].size());
    sample.pair_count = count_pairs(static_cast<double>(sample.row_hashes.size()));
    for (std::size_t column = 0; column < inputs.size(); ++column) {
        const double match_count = find_equal_sets(hash_values(sample.columns[column])).pair_count;
        sample.match_probabilities.push_back((match_count + 1) / (sample.pair_count + 1));
        for (std::size_t row = 0; row < sample.row_hashes.size(); ++row) {
            sample.row_hashes[row] += sample.hash_cell(column, row);
        }
    }
    sample.equal_rows = find_equal_sets(sample.row_hashes);
    return sample;
}

/// The number of pairs of distinct rows from which a conditional probability is estimated.
constexpr double min_conditioning_pairs = 10;

/// Rows that repeat by chance have neighbours that differ in one column, and copies need not. If that column matches
/// with probability p regardless of the others, there are p / (1 − p) equal pairs for each pair of neighbours.
double estimate_from_neighbours(const InputSample& sample) {
    double max_match_count = 0;
    for (std::size_t column = 0; column < sample.columns.size(); ++column) {
        Hashes hashes = sample.row_hashes;
        for (std::size_t row = 0; row < hashes.size(); ++row) {
            hashes[row] -= sample.hash_cell(column, row);
        }
        const EqualSets sets = find_equal_sets(hashes);
        if (sample.equal_rows.set_count - sets.set_count >= min_conditioning_pairs) {
            const double odds = sample.match_probabilities[column] / (1 - sample.match_probabilities[column]);
            max_match_count = std::max(max_match_count, (sets.pair_count - sample.equal_rows.pair_count) * odds);
        }
    }
    return max_match_count / sample.pair_count;
}

/// Multiplies the columns' match probabilities. To allow for derived columns, a column's factor is the largest of its
/// marginal probability and its probabilities given a match in one preceding column or in all of them. The conditional
/// probabilities are measured on distinct rows, since copies match in every column.
double estimate_from_frequencies(const InputSample& sample) {
    constexpr std::size_t max_column_count = 64;            // Omitting columns can only raise the estimate.
    std::vector<std::pair<double, std::size_t>> marginals;  // The match probability and the index of each column.
    marginals.reserve(sample.match_probabilities.size());
    for (const double probability : sample.match_probabilities) {
        marginals.emplace_back(probability, marginals.size());
    }
    std::ranges::sort(marginals);
    marginals.resize(std::min(marginals.size(), max_column_count));

    struct Condition {
        Hashes hashes;
        double pair_count;
    };
    const auto make_condition = [](const Hashes& hashes) {
        return Condition{hashes, find_equal_sets(hashes).pair_count};
    };
    // The first condition is a match in all preceding columns; each other one is a match in a single column.
    std::vector<Condition> conditions{{Hashes(static_cast<std::size_t>(sample.equal_rows.set_count)), 0}};
    double probability = 1;
    for (auto [factor, column] : marginals) {
        std::vector<double> values;
        for (std::size_t row = 0; row < sample.row_hashes.size(); ++row) {
            if (sample.equal_rows.sizes[row] > 0) {
                values.push_back(sample.columns[column][row]);
            }
        }
        for (const auto& [hashes, pair_count] : conditions) {
            if (pair_count >= min_conditioning_pairs) {
                factor = std::max(factor, find_equal_sets(combine_hashes(hashes, values)).pair_count / pair_count);
            }
        }
        probability *= factor;
        conditions[0] = make_condition(combine_hashes(conditions[0].hashes, values));
        conditions.push_back(make_condition(hash_values(values)));
    }
    return probability;
}

/// Estimates the probability that two independent rows have equal `inputs`. Each method misses some kinds of dependence
/// among the columns, and then underestimates.
double estimate_match_probability(std::span<const Column> inputs, const RowSampler& sampler) {
    if (inputs.empty()) {
        return 1;
    }
    const InputSample sample = sample_inputs(inputs, sampler);
    return std::max(estimate_from_neighbours(sample), estimate_from_frequencies(sample));
}

}  // namespace

std::vector<double> hash_rows(std::span<const Column> columns, std::span<const Sample> samples) {
    constexpr std::size_t block_size = 256;  // The rows of a block stay in cache if the table is row-major.
    Hashes hashes(samples.size());
    parallel_for_blocks(samples.size(), 8 * block_size, [&](std::size_t task_begin, std::size_t task_end) {
        for (std::size_t begin = task_begin; begin < task_end; begin += block_size) {
            const auto add_column = [&](const auto& values) {
                for (std::size_t index = begin; index < std::min(begin + block_size, samples.size()); ++index) {
                    hashes[index] = combine_hash(hashes[index], values[samples[index].row]);
                }
            };
            for (const Column& column : columns) {
                std::visit(add_column, column.values());
            }
        }
    });
    std::vector<double> keys(hashes.size());
    std::ranges::transform(hashes, keys.begin(), truncate_hash);
    return keys;
}

std::optional<double> detect_copies(std::span<const Column> inputs, const Column& target, const RowSampler& sampler) {
    constexpr double min_distinct_rows = 20;
    constexpr double min_repeated_rows = 5;
    constexpr double min_design_effect = 1.04;  // 2% of the rows are copies.
    constexpr double max_copy_count = 100;      // A more frequent row is a common case, such as all zeros.
    constexpr double min_excess_ratio = 4;      // Of the observed pairs of equal rows to those expected by chance.

    const RowHashes hashes = sample_row_hashes(inputs, target, sampler);
    const auto sample_size = static_cast<double>(hashes.rows.size());
    const double sampled_fraction = sample_size / sampler.get_total_count();
    const EqualSets equal_rows = find_equal_sets(hashes.rows);
    double repeated_row_count = 0;
    double pair_count = 0;
    for (const double size : equal_rows.sizes) {
        if (size > 1 && size <= 4 + max_copy_count * sampled_fraction) {
            ++repeated_row_count;
            pair_count += count_pairs(size);
        }
    }
    // A few distinct rows that each occur many times are a small population rather than copies of a sample.
    const double design_effect = 1 + 2 * pair_count / (sample_size * sampled_fraction);
    if (equal_rows.set_count < min_distinct_rows || repeated_row_count < min_repeated_rows ||
        design_effect < min_design_effect || 2 * design_effect * design_effect > sampler.get_total_count()) {
        return {};
    }

    // Rows with equal inputs and different targets are not copies, so their number shows how often chance repeats.
    const double conflict_count = find_equal_sets(hashes.inputs).pair_count - equal_rows.pair_count;
    const double conflict_probability = 1 - find_equal_sets(hashes.targets).pair_count / count_pairs(sample_size);
    if (conflict_count > conflict_probability * (pair_count + conflict_count) / 3) {
        return {};
    }
    const double expected_pair_count = count_pairs(sample_size) * estimate_match_probability(inputs, sampler);
    const bool are_conflicts_expected =
        conflict_count <= 2 + conflict_probability * (2 * expected_pair_count + pair_count / 20);
    if (are_conflicts_expected && pair_count >= min_repeated_rows + min_excess_ratio * expected_pair_count) {
        return design_effect;
    }
    return {};
}

bool is_aggregated_table(std::span<const Column> inputs, const Column& target, const RowSampler& sampler) {
    constexpr double min_testable_rows = 10;
    constexpr double min_rows_with_unique_cells = 50;
    constexpr double min_coverage = 0.2;  // The row count times the probability that two rows have equal inputs.

    const double row_count = sampler.get_total_count();
    if (row_count < min_testable_rows) {
        return true;
    }
    // If the table was also aggregated by a column that is not an input, its rows repeat: all equally often, unless the
    // table omits its empty cells. A short table is allowed both.
    const RowHashes hashes = sample_row_hashes(inputs, target, sampler);
    const auto sample_size = static_cast<double>(hashes.rows.size());
    // A continuous target makes every row unique. If it is the mean of a cell, the inputs alone are unique too.
    const bool has_continuous_target = 2 * find_equal_sets(hashes.targets).set_count > sample_size;
    const EqualSets equal_rows = find_equal_sets(has_continuous_target ? hashes.inputs : hashes.rows);
    if (row_count >= min_rows_with_unique_cells &&
        equal_rows.set_count * std::ranges::max(equal_rows.sizes) > sample_size) {
        return false;
    }
    // Rows that are also equal in their target may be copies.
    const double conflict_count = find_equal_sets(hashes.inputs).pair_count - find_equal_sets(hashes.rows).pair_count;
    return row_count * conflict_count / count_pairs(sample_size) >= min_coverage ||
           row_count * estimate_match_probability(inputs, sampler) >= min_coverage;
}

}  // namespace clearwood
