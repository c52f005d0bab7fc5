#include "data/row_sampler.hpp"

#include "core/parallel.hpp"
#include "core/splitmix.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace clearwood {
namespace {

std::uint64_t reduce_count(Communicator::ReduceOp operation, std::size_t count, const Communicator& communicator) {
    return static_cast<std::uint64_t>(communicator.all_reduce(operation, {static_cast<double>(count)})[0]);
}

}  // namespace

RowSampler::RowSampler(std::span<const Sample> samples, const Communicator& communicator)
    : samples_(samples),
      communicator_(communicator),
      total_count_(reduce_count(Communicator::ReduceOp::sum, samples.size(), communicator)),
      first_index_(reduce_count(Communicator::ReduceOp::exclusive_scan, samples.size(), communicator)) {}

Samples RowSampler::select_random(double expected_count) const {
    if (expected_count >= get_total_count()) {
        return {samples_.begin(), samples_.end()};
    }
    const auto threshold = static_cast<std::uint64_t>(expected_count / get_total_count() * 0x1p64);
    const std::vector<Samples> blocks = parallel_map_blocks(samples_, [&](std::span<const Sample> block) {
        Samples selected;
        for (std::uint64_t index = first_index_ + (block.data() - samples_.data()); const Sample& sample : block) {
            if (mix_bits(index++ * splitmix_increment) < threshold) {
                selected.push_back(sample);
            }
        }
        return selected;
    });
    return {std::from_range, std::views::join(blocks)};
}

Samples RowSampler::select_runs(std::uint64_t run_count, std::uint64_t run_length) const {
    const std::uint64_t stride = std::max(total_count_ / run_count, run_length);
    Samples selected;
    for (std::uint64_t start = 0; start < run_count * stride; start += stride) {
        const std::uint64_t end = std::min(start + run_length, first_index_ + samples_.size());
        for (std::uint64_t index = std::max(start, first_index_); index < end; ++index) {
            selected.push_back(samples_[index - first_index_]);
        }
    }
    return selected;
}

Samples RowSampler::select_period(const Column& times, double count) const {
    if (count >= get_total_count()) {
        return {samples_.begin(), samples_.end()};
    }
    std::vector<double> quantiles = gather_values({&times, 1}, select_random(count))[0];
    std::erase_if(quantiles, [](double time) { return std::isnan(time); });
    if (quantiles.empty()) {
        return {};
    }
    std::ranges::sort(quantiles);
    const std::size_t width =
        std::min(static_cast<std::size_t>(std::ceil(count * count / get_total_count())), quantiles.size() - 1);
    const auto bounds = std::span(quantiles).subspan((quantiles.size() - 1 - width) / 2, width + 1);
    Samples selected;
    std::ranges::copy_if(samples_, std::back_inserter(selected), [&](const Sample& sample) {
        return times[sample.row] >= bounds.front() && times[sample.row] <= bounds.back();
    });
    // Any number of rows may have one time.
    return RowSampler(selected, communicator_).select_runs(1, 2 * static_cast<std::uint64_t>(count));
}

std::vector<std::vector<double>> RowSampler::gather_values(std::span<const Column> columns,
                                                           std::span<const Sample> selected) const {
    std::vector<double> cells(selected.size() * columns.size());  // Row-major, so that shards can be concatenated.
    parallel_for(columns.size(), [&](std::size_t column) {
        std::visit(
            [&](const auto& values) {
                for (std::size_t index = 0; index < selected.size(); ++index) {
                    cells[index * columns.size() + column] = values[selected[index].row];
                }
            },
            columns[column].values());
    });
    cells = gather(std::move(cells));
    std::vector<std::vector<double>> values_by_column(columns.size());
    parallel_for(columns.size(), [&](std::size_t column) {
        values_by_column[column].assign_range(cells | std::views::drop(column) | std::views::stride(columns.size()));
    });
    return values_by_column;
}

}  // namespace clearwood
