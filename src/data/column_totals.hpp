#pragma once

#include "data/communicator.hpp"
#include "data/dataset.hpp"

#include <cmath>

namespace clearwood {

/// Unweighted statistics of a column's non-missing values, and the number of missing ones.
struct ColumnTotals {
    double min, max, sum, count, missing_count;
};

/// Reduces `column` over the `samples` of all shards. `sum` is independent of the sharding only for integers.
[[nodiscard]] inline ColumnTotals reduce_column(const Column& column, const Samples& samples,
                                                const Communicator& communicator) {
    std::vector<double> maxima(2, -HUGE_VAL);  // Of the negated values, and of the values.
    std::vector<double> sums(3);
    for (const Sample& sample : samples) {
        const double value = column[sample.row];
        maxima[0] = std::fmax(maxima[0], -value);
        maxima[1] = std::fmax(maxima[1], value);
        sums[0] += std::isnan(value) ? 0 : value;
        ++sums[std::isnan(value) ? 2 : 1];
    }
    maxima = communicator.all_reduce(Communicator::ReduceOp::max, std::move(maxima));
    sums = communicator.all_reduce(Communicator::ReduceOp::sum, std::move(sums));
    return {-maxima[0], maxima[1], sums[0], sums[1], sums[2]};
}

}  // namespace clearwood
