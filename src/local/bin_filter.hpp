#pragma once

#include "grow/backend.hpp"

namespace clearwood {

/// Finds the samples of one node that lie in the selected bins of each of several columns. All columns are tested in
/// one pass, because reaching a row's bins costs more than testing them.
class BinFilter {
public:
    /// `requests` must have the same row set, which must outlive the filter.
    BinFilter(const BinnedMatrix& binned_matrix, std::span<const Backend::RefineRequest> requests);

    /// Returns the samples in the selected bins of `requests[request_index]`, in their original order. It considers the
    /// node's samples [`begin`, `end`), where `begin` is a multiple of 64, as is `end` unless it is their count.
    [[nodiscard]] Samples select_samples(std::size_t request_index, std::size_t begin, std::size_t end) const;

private:
    std::span<const Sample> samples_;
    std::size_t word_count_;
    std::vector<std::uint64_t> masks_;  // One bit per sample, in `word_count_` words per request.
};

}  // namespace clearwood
