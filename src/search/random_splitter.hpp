#pragma once

#include "grow/splitter.hpp"

namespace clearwood {

/// The splitter of extremely randomized trees (Geurts, Ernst and Wehenkel, 2006): the best split among a random subset
/// of the columns, usually with a random cut in each ordered one. Without a seed it selects the best of all splits.
class RandomSplitter : public Splitter {
public:
    RandomSplitter(GrowthParams params, std::optional<std::uint64_t> seed);

    [[nodiscard]] std::optional<SplitCandidate> find_best_split(
        const SearchContext& context, const ColumnStatistics& column_statistics) const override;
    [[nodiscard]] const SplitCandidate* select_candidate(const SearchContext& context,
                                                         std::span<const SplitCandidate> candidates) const override;

private:
    std::optional<std::uint64_t> seed_;
};

}  // namespace clearwood
