#include "local/bin_refiner.hpp"

#include "binning/argsort.hpp"
#include "binning/sortable_bits.hpp"
#include "core/parallel.hpp"
#include "core/scatter_loop.hpp"
#include "local/bin_filter.hpp"

#include <array>
#include <mutex>
#include <numeric>
#include <utility>

namespace clearwood {
namespace {

/// Executes one `RefineRequest` by one of three methods: dictionary ranks, sub-bins or sorting.
class BinRefiner {
public:
    BinRefiner(const Dataset& dataset, const BinnedMatrix& binned_matrix, const Backend::RefineRequest& request,
               FunctionRef<Samples(std::size_t, std::size_t)> select_samples)
        : dataset_(dataset), binned_matrix_(binned_matrix), request_(request), select_samples_(select_samples) {}

    RefinedBins refine() && {
        if (const RankDictionary* dictionary = binned_matrix_.get_dictionary(request_.column)) {
            refine_by_rank(*dictionary);
        } else if (has_only_sub_bins()) {
            refine_by_sub_bin();
        } else {
            refine_by_sorting();
        }
        return request_.sub_binning.aggregate_sub_bins(std::move(result_));
    }

private:
    /// Marks the ranks that occur in the node, then replaces each mark in a selected bin by its index in the result.
    void refine_by_rank(const RankDictionary& dictionary) {
        const std::vector<double>& values = dictionary.values;
        const std::uint16_t* rank_by_row = dictionary.rank_by_row.data();
        UninitializedVector<std::uint16_t> index_by_rank(values.size() + 1, 0);
        const Samples selected_samples = select_samples_(0, samples_.size());
        const std::span<const Sample> marked_samples = needs_distinct_counts_ ? samples_ : selected_samples;
        scatter_computed_keys(
            marked_samples.size(), [&](std::size_t index) { return rank_by_row[marked_samples[index].row]; },
            [marks = index_by_rank.data()](std::size_t /*index*/, std::uint16_t rank) { marks[rank] = 1; });
        result_.values.resize(std::min(selected_samples.size(), values.size()) + 1);
        std::size_t value_count = 0;
        for (std::size_t bin = 0, first_rank = 0; bin < bin_ranges_.size();
             first_rank += dictionary.distinct_count_by_bin[bin++]) {
            const auto marks = std::span(index_by_rank).subspan(first_rank, dictionary.distinct_count_by_bin[bin]);
            if (needs_distinct_counts_) {
                result_.distinct_counts.push_back(std::reduce(marks.begin(), marks.end(), std::size_t{0}));
            }
            for (std::size_t index = 0; request_.selected_bins[bin] && index < marks.size(); ++index) {
                result_.values[value_count] = values[first_rank + index];
                const std::size_t is_present = std::exchange(marks[index], static_cast<std::uint16_t>(value_count));
                value_count += is_present;
            }
        }
        result_.values.resize(value_count);
        result_.sums.resize(value_count * encoding_.channel_count());
        add_samples(selected_samples, result_.sums, [&](std::uint32_t row) { return index_by_rank[rank_by_row[row]]; });
    }

    /// Returns true if `sub_binning` divides every selected bin into sub-bins, and no distinct counts are requested.
    [[nodiscard]] bool has_only_sub_bins() const {
        const std::vector<SubBinning::SubBinRange>& ranges = request_.sub_binning.ranges;
        return !needs_distinct_counts_ && !ranges.empty() && ranges.size() == request_.selected_bins.count() &&
               std::ranges::all_of(ranges, [](const SubBinning::SubBinRange& range) {
                   return range.shift_bits > 0 && range.shift_bits < SubBinning::single_sub_bin_shift;
               });
    }

    /// Sums the sub-bins without sorting.
    void refine_by_sub_bin() {
        const std::vector<SubBinning::SubBinRange>& ranges = request_.sub_binning.ranges;
        struct SubBinLayout {
            std::uint64_t min_sortable_bits;
            std::size_t first_sub_bin;
            int shift_bits;
        };
        std::array<SubBinLayout, BinRanges::max_bins + 1> layout_by_bin{};
        std::vector<double> lower_bounds;
        for (std::size_t bin = 0, range_index = 0; bin < bin_ranges_.size(); ++bin) {
            const SubBinning::SubBinRange* range = request_.selected_bins[bin] ? &ranges[range_index++] : nullptr;
            if (range == nullptr || bin_ranges_.max_values[bin] < range->min_value) {
                continue;
            }
            const SubBinLayout& layout =
                layout_by_bin[bin] = {to_sortable_bits(range->min_value), lower_bounds.size(), range->shift_bits};
            const std::uint64_t width = to_sortable_bits(bin_ranges_.max_values[bin]) - layout.min_sortable_bits;
            for (std::uint64_t sub_bin = 0; sub_bin <= width >> layout.shift_bits; ++sub_bin) {
                lower_bounds.push_back(from_sortable_bits(layout.min_sortable_bits + (sub_bin << layout.shift_bits)));
            }
        }
        const std::size_t channel_count = encoding_.channel_count();
        const std::size_t sum_count = lower_bounds.size() * channel_count;
        std::vector<double> sums;
        std::mutex mutex;
        // Near the root, one column is often the only request, so its rows are divided among the threads. Each block
        // has its own sums, which its rows must amortize.
        const std::size_t block_size =
            row_block_size * (std::max(samples_.size() / get_thread_count(), sum_count) / row_block_size + 1);
        parallel_for_blocks(samples_.size(), block_size, [&](std::size_t begin, std::size_t end) {
            std::vector<double> block_sums(sum_count);
            const auto accumulate_samples = [&, bin_by_row = bin_by_row_](const auto values) {
                add_samples(select_samples_(begin, end), block_sums, [&](std::uint32_t row) {
                    const SubBinLayout& layout = layout_by_bin[bin_by_row.stored(row)];
                    return layout.first_sub_bin +
                           ((to_sortable_bits(values[row]) - layout.min_sortable_bits) >> layout.shift_bits);
                });
            };
            std::visit(accumulate_samples, dataset_.inputs[request_.column].values());
            const std::scoped_lock lock(mutex);
            std::ranges::transform(sums, block_sums, block_sums.begin(), std::plus{});
            sums = std::move(block_sums);
        });
        result_.sums.reserve(sums.size());
        for (const auto [lower_bound, sub_bin_sums] :
             std::views::zip(lower_bounds, std::views::chunk(std::span(sums), channel_count))) {
            if (std::ranges::max(sub_bin_sums) > 0) {
                result_.values.push_back(lower_bound);
                result_.sums.append_range(sub_bin_sums);
            }
        }
    }

    /// Sorts each bin separately, because the values within one bin are close to uniformly distributed.
    void refine_by_sorting() {
        Samples selected_samples = select_samples_(0, samples_.size());
        std::array<std::size_t, BinRanges::max_bins + 1> bin_ends{};
        const auto get_bin = [&](std::size_t index) { return bin_by_row_.stored(selected_samples[index].row); };
        scatter_computed_keys(selected_samples.size(), get_bin,
                              [&](std::size_t /*index*/, std::uint8_t bin) { ++bin_ends[bin]; });
        std::exclusive_scan(bin_ends.begin(), bin_ends.end(), bin_ends.begin(), std::size_t{0});
        Samples samples_by_bin(selected_samples.size());
        scatter_computed_keys(selected_samples.size(), get_bin, [&](std::size_t index, std::uint8_t bin) {
            samples_by_bin[bin_ends[bin]++] = selected_samples[index];
        });
        selected_samples = {};
        result_.values.reserve(samples_by_bin.size());
        result_.sums.reserve(samples_by_bin.size() *
                             std::min<std::size_t>(encoding_.channel_count(), moment_channel_count));
        for (std::size_t begin = 0; const std::size_t end : bin_ends) {
            if (begin < end) {
                append_bin(std::span(samples_by_bin).subspan(begin, end - begin));
            }
            begin = end;
        }
        if (needs_distinct_counts_) {
            count_distinct_values(binned_matrix_.get_repeated_values(request_.column));
        }
    }

    /// Adds each of `samples` to the sums of group `get_group(row)`.
    void add_samples(std::span<const Sample> samples, std::span<double> sums, const auto& get_group) const {
        const StatisticsEncoding encoding = encoding_;
        const std::span<const double> targets = dataset_.targets;
        scatter_computed_keys(
            samples.size(),
            [&](std::size_t index) {
                if (!targets.empty()) {
                    __builtin_prefetch(&targets[samples[index].row]);
                }
                return get_group(samples[index].row) * encoding.channel_count() + samples[index].label;
            },
            [&](std::size_t index, std::size_t offset) {
                encoding.add_sample({samples[index].row, 0, samples[index].weight}, targets, &sums[offset]);
            });
    }

    void append_bin(std::span<const Sample> bin_samples) {
        thread_local ArgSorter scratch;
        ArgSorter& sorter = scratch;
        for (const Sample& sample : dataset_.targets.empty() ? std::span<const Sample>() : bin_samples) {
            __builtin_prefetch(&dataset_.targets[sample.row]);
        }
        sorter.sort(dataset_.inputs[request_.column], bin_samples);
        std::size_t distinct_count = 1;
        for (std::size_t position = 1; position < bin_samples.size(); ++position) {
            distinct_count += sorter.get_value(position) > sorter.get_value(position - 1) ? 1 : 0;
        }
        const std::size_t channel_count = encoding_.channel_count();
        std::size_t value_index = result_.values.size();
        result_.values.resize(value_index + distinct_count);
        result_.sums.resize((value_index + distinct_count) * channel_count);
        scatter_computed_keys(
            bin_samples.size(),
            [&](std::size_t position) {
                return value_index +=
                       position > 0 && sorter.get_value(position) > sorter.get_value(position - 1) ? 1 : 0;
            },
            [&](std::size_t position, std::size_t index) {
                result_.values[index] = sorter.get_value(position);
                encoding_.add_sample(bin_samples[sorter[position]], dataset_.targets,
                                     &result_.sums[index * channel_count]);
            });
    }

    void count_distinct_values(const RepeatedValues& repeated_values) {
        std::vector<bool> is_counted(repeated_values.size());
        std::array<std::size_t, BinRanges::max_bins + 1> counts{};
        scatter_computed_keys(
            samples_.size(),
            [&](std::size_t index) {
                const std::uint32_t row = samples_[index].row;
                return static_cast<unsigned>(repeated_values.contains_row(row)) << 8U | bin_by_row_.stored(row);
            },
            [&](std::size_t index, unsigned flag_and_bin) {
                if (flag_and_bin <= 0xFFU) {
                    ++counts[flag_and_bin];
                } else {
                    const std::uint32_t id = repeated_values.get_id(samples_[index].row);
                    counts[flag_and_bin & 0xFFU] += is_counted[id] ? 0 : 1;
                    is_counted[id] = true;
                }
            });
        result_.distinct_counts.assign(counts.begin(), counts.begin() + bin_ranges_.size());
    }

    const Dataset& dataset_;
    const BinnedMatrix& binned_matrix_;
    const Backend::RefineRequest& request_;
    FunctionRef<Samples(std::size_t, std::size_t)> select_samples_;  // See `BinFilter::select_samples`.
    std::span<const Sample> samples_ = request_.sum_request.row_set->samples;
    bool needs_distinct_counts_ = request_.distinct_count_mode != Backend::DistinctCountMode::none;
    const StatisticsEncoding& encoding_ = request_.sum_request.encoding;
    const BinRanges& bin_ranges_ = binned_matrix_.get_bin_ranges()[request_.column];
    StridedView<std::uint8_t> bin_by_row_ = binned_matrix_.get_column_bins(request_.column, samples_.size());
    RefinedBins result_;
};

}  // namespace

std::vector<RefinedBins> compute_refined_bins(const Dataset& dataset, const BinnedMatrix& binned_matrix,
                                              std::span<const Backend::RefineRequest> requests,
                                              const ProgressTracker& progress) {
    const auto have_same_rows = [](const Backend::RefineRequest& first, const Backend::RefineRequest& second) {
        return first.sum_request.row_set == second.sum_request.row_set;
    };
    const std::vector<std::span<const Backend::RefineRequest>> requests_by_node(
        std::from_range, std::views::chunk_by(requests, have_same_rows));
    std::vector<RefinedBins> results(requests.size());
    parallel_for(requests_by_node.size(), [&](std::size_t node) {
        const auto node_requests = requests_by_node[node];
        const BinFilter filter(binned_matrix, node_requests);
        parallel_for(node_requests.size(), [&](std::size_t index) {
            progress.throw_if_cancelled();
            const Backend::RefineRequest& request = node_requests[index];
            results[&request - requests.data()] =
                BinRefiner(dataset, binned_matrix, request, [&](std::size_t begin, std::size_t end) {
                    return filter.select_samples(index, begin, end);
                }).refine();
        });
    });
    return results;
}

}  // namespace clearwood
