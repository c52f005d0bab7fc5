#include "learn/integer_cuts.hpp"

#include "core/parallel.hpp"
#include "model/conditions.hpp"

#include <atomic>
#include <bit>
#include <numeric>
#include <ranges>

namespace clearwood {

void mark_integer_columns(Dataset& dataset, const Communicator& communicator) {
    std::vector<double> is_excluded(dataset.inputs.size());
    std::ranges::transform(dataset.schema.inputs, is_excluded.begin(),
                           [](const Field& field) { return field.kind != Kind::numeric; });
    // In a row-major matrix, a tile of rows stays in the cache while its columns are read.
    parallel_for_blocks(dataset.samples.size(), row_block_size, [&](std::size_t begin, std::size_t end) {
        for (const auto tile : std::views::chunk(std::span(dataset.samples).subspan(begin, end - begin), 512)) {
            for (std::size_t column = 0; column < is_excluded.size(); ++column) {
                const auto has_fraction = [&](const auto& values) {
                    // Adding 2^52 rounds a smaller value to an integer. A missing or larger value is ignored.
                    const auto get_fraction = [&](const Sample& sample) {
                        const double value = std::min(0x1p52, std::abs(values[sample.row]));
                        return std::bit_cast<std::uint64_t>(value + 0x1p52 - 0x1p52 - value);
                    };
                    return std::transform_reduce(tile.begin(), tile.end(), std::uint64_t{0}, std::bit_or{},
                                                 get_fraction) != 0;
                };
                if (const std::atomic_ref flag(is_excluded[column]);
                    flag == 0 && std::visit(has_fraction, dataset.inputs[column].values())) {
                    flag = 1;
                }
            }
        }
    });
    is_excluded = communicator.all_reduce(Communicator::ReduceOp::max, std::move(is_excluded));
    for (const auto [field, flag] : std::views::zip(dataset.schema.inputs, is_excluded)) {
        field.is_integer = flag == 0;
    }
}

void floor_integer_cuts(Test& test, const Schema& schema) {
    if (schema.inputs[test.column].is_integer) {
        std::ranges::transform(test.cuts, test.cuts.begin(), floor_integer_cut);
    }
}

void floor_integer_cuts(Split& split, const Schema& schema) {
    if (!split.band) {  // The cut of a soft threshold affects the fractions of the values near it.
        floor_integer_cuts(split.test, schema);
    }
    for (Surrogate& surrogate : split.surrogates) {
        floor_integer_cuts(surrogate.test, schema);
    }
}

void floor_integer_cuts(Tree& tree, const Schema& schema) {
    std::ranges::for_each(tree.splits, [&](Split& split) { floor_integer_cuts(split, schema); });
}

void floor_integer_cuts(RuleSet& rule_set, const Schema& schema) {
    for (Rule& rule : rule_set.rules) {
        for (Condition& condition : rule.conditions) {
            if (schema.inputs[condition.column].is_integer &&
                floor_integer_cut(condition.low) < floor_integer_cut(condition.high)) {
                condition.low = floor_integer_cut(condition.low);
                condition.high = floor_integer_cut(condition.high);
            }
        }
    }
}

}  // namespace clearwood
