#pragma once

#include "data/communicator.hpp"
#include "data/dataset.hpp"

#include <span>

namespace clearwood {

/// Selects samples by their index over all shards, so that the selection does not depend on the sharding. A method
/// returns this shard's part of the selection. `samples` and `communicator` must outlive this object.
class RowSampler {
public:
    RowSampler(std::span<const Sample> samples, const Communicator& communicator);

    /// Returns the number of samples on all shards.
    [[nodiscard]] double get_total_count() const { return static_cast<double>(total_count_); }

    /// Returns the number of samples on the preceding shards.
    [[nodiscard]] std::uint64_t get_first_index() const { return first_index_; }

    /// Selects each sample independently, `expected_count` in total; or all samples if there are no more than that.
    [[nodiscard]] Samples select_random(double expected_count) const;

    /// Selects `run_count` evenly spaced runs of `run_length` consecutive samples, or all samples if they overlap.
    [[nodiscard]] Samples select_runs(std::uint64_t run_count, std::uint64_t run_length) const;

    /// Selects about `count` samples that are consecutive in the order of `times`, around its median; or all samples if
    /// there are no more than that.
    [[nodiscard]] Samples select_period(const Column& times, double count) const;

    /// Returns, for each of `columns`, its values in the `selected` samples of all shards.
    [[nodiscard]] std::vector<std::vector<double>> gather_values(std::span<const Column> columns,
                                                                 std::span<const Sample> selected) const;

    /// Returns the concatenation of the `values` of all shards.
    [[nodiscard]] std::vector<double> gather(std::vector<double> values) const {
        return communicator_.all_reduce(Communicator::ReduceOp::concatenate, std::move(values));
    }

private:
    std::span<const Sample> samples_;
    const Communicator& communicator_;
    std::uint64_t total_count_;
    std::uint64_t first_index_;
};

}  // namespace clearwood
