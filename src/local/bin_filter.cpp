#include "local/bin_filter.hpp"

#include "core/parallel.hpp"
#include "core/scatter_loop.hpp"
#include "local/bin_filter_kernel.hpp"

#include <numeric>

namespace clearwood {

BinFilter::BinFilter(const BinnedMatrix& binned_matrix, std::span<const Backend::RefineRequest> requests)
    : samples_(requests[0].sum_request.row_set->samples),
      word_count_(ceil_div(samples_.size(), samples_per_word)),
      masks_(requests.size() * word_count_) {
    std::vector<ColumnFilter> filters;
    for (const auto [index, request] : std::views::enumerate(requests)) {
        if (request.selected_bins.any()) {
            filters.emplace_back(request.column, request.selected_bins, masks_.data() + index * word_count_);
        }
    }
    const std::size_t words_per_block = ceil_div(row_block_size / samples_per_word, filters.size() / 8 + 1);
    parallel_for_blocks(filters.empty() ? 0 : word_count_, words_per_block, [&](std::size_t begin, std::size_t end) {
        compute_filter_masks(binned_matrix, filters, samples_, begin, end);
    });
}

Samples BinFilter::select_samples(std::size_t request_index, std::size_t begin, std::size_t end) const {
    const auto masks = std::span(masks_).subspan(request_index * word_count_ + begin / samples_per_word,
                                                 ceil_div(end - begin, samples_per_word));
    Samples selected_samples(
        std::transform_reduce(masks.begin(), masks.end(), std::size_t{0}, std::plus{}, std::popcount<std::uint64_t>));
    Sample* output = selected_samples.data();
    for (const auto [word, mask] : std::views::enumerate(masks)) {
        output = copy_masked(&samples_[begin + word * samples_per_word], mask, output);
    }
    return selected_samples;
}

}  // namespace clearwood
