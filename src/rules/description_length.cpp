#include "rules/description_length.hpp"

#include "binning/argsort.hpp"
#include "core/parallel.hpp"
#include "grow/row_partitioner.hpp"

namespace clearwood {
namespace {

double log2_factorial(std::size_t count) {
    double bits = 0;
    for (std::size_t factor = 2; factor <= count; ++factor) {
        bits += std::log2(factor);
    }
    return bits;
}

double log2_binomial(std::size_t total_count, std::size_t subset_count) {
    double bits = 0;
    for (std::size_t index = 0; index < std::min(subset_count, total_count - subset_count); ++index) {
        bits += std::log2(static_cast<double>(total_count - index) / static_cast<double>(index + 1));
    }
    return bits;
}

/// An interval with two bounds is encoded as two tests.
int count_tests(const Condition& condition) {
    return condition.low > -infinity && condition.high < infinity ? 2 : 1;
}

std::size_t count_distinct_values(const Column& column, std::span<const Sample> samples) {
    ArgSorter sorter;
    sorter.sort(column, samples);
    std::size_t count = 0;
    for (std::size_t rank = 0; rank < sorter.non_missing_count(); ++rank) {
        count += rank == 0 || sorter.get_value(rank) != sorter.get_value(rank - 1) ? 1 : 0;
    }
    return count;
}

std::vector<double> compute_level_weights(const Column& column, std::span<const Sample> samples) {
    std::vector<double> weights(column.field().levels.size());
    const auto& levels = std::get<StridedView<std::int32_t>>(column.values());
    for (const Sample& sample : samples) {
        if (const std::int32_t level = levels.stored(sample.row); level >= 0) {
            weights[level] += sample.weight;
        }
    }
    std::erase(weights, 0);
    return weights;
}

}  // namespace

DescriptionLength::DescriptionLength(const Dataset& dataset, std::span<const Sample> samples,
                                     const std::vector<bool>& is_used)
    : column_index_bits_(std::log2(std::max<std::size_t>(dataset.inputs.size(), 1))),
      column_code_lengths_(dataset.inputs.size()) {
    const double total_weight = compute_total_weight(samples);
    parallel_for(column_code_lengths_.size(), [&](std::size_t column_index) {
        const Column& column = dataset.inputs[column_index];
        ColumnCodeLength& code_length = column_code_lengths_[column_index];
        if (is_used[column_index] && column.field().kind == Kind::categorical) {
            for (const double weight : compute_level_weights(column, samples)) {
                code_length.bits += weight / total_weight * std::log2(total_weight / weight);
                ++code_length.level_count;
            }
        } else if (is_used[column_index]) {
            const std::size_t distinct_count = count_distinct_values(column, samples);
            code_length = {.bits = distinct_count < 3 ? 0 : 1 + std::log2(distinct_count - 1) / 2,
                           .level_count = distinct_count};
        }
    });
}

double DescriptionLength::compute_bits(const Condition& condition) const {
    const auto [outcome_bits, level_count] = column_code_lengths_[condition.column];
    if (condition.levels.size() > 1 && level_count > 1) {
        return column_index_bits_ + log2_binomial(level_count, std::min(condition.levels.size(), level_count - 1));
    }
    return (column_index_bits_ + outcome_bits) * count_tests(condition);
}

double DescriptionLength::compute_bits(std::span<const Condition> conditions) const {
    double total_bits = 0;
    std::size_t test_count = 0;
    for (const Condition& condition : conditions) {
        total_bits += compute_bits(condition);
        test_count += count_tests(condition);
    }
    return test_count == 0 ? 0 : std::max(total_bits - log2_factorial(test_count - 1), 0.0);
}

}  // namespace clearwood
