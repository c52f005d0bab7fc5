#include "data/folds.hpp"

#include "core/errors.hpp"
#include "core/option_spelling.hpp"
#include "core/parallel.hpp"
#include "core/scatter_loop.hpp"
#include "core/splitmix.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <ranges>

namespace clearwood {
namespace {

/// A pseudorandom permutation of `[0, count)` that `key` selects, in O(√count) memory. It is a Feistel network with
/// cycle walking (Black and Rogaway, 2002), whose round functions are tables.
class IndexPermutation {
public:
    IndexPermutation(std::uint64_t count, std::uint64_t key) : count_(count) {
        const int bit_count = std::max(static_cast<int>(std::bit_width(std::max<std::uint64_t>(count, 1) - 1)), 8);
        low_bit_count_ = bit_count / 2;
        entries_.resize(std::size_t{1} << (bit_count - low_bit_count_));
        for (std::uint64_t half = 0; half < entries_.size(); ++half) {
            for (std::uint64_t round = 0; round < round_count; ++round) {
                entries_[half].high_masks[round] =
                    (mix_bits(key + (round << 56U) + half) >> low_bit_count_) & (entries_.size() - 1);
                entries_[half].low_masks[round] =
                    mix_bits(~key + (round << 56U) + (half << low_bit_count_)) & get_low_mask();
            }
        }
    }

    [[nodiscard]] std::uint64_t operator()(std::uint64_t index) const {
        std::uint64_t high = index >> low_bit_count_;
        std::uint64_t low = index & get_low_mask();
        do {
#pragma GCC unroll 3
            for (std::size_t round = 0; round < round_count; ++round) {
                high ^= entries_[low].high_masks[round];
                low ^= entries_[high].low_masks[round];
            }
            index = high << low_bit_count_ | low;
        } while (index >= count_);
        return index;
    }

private:
    static constexpr std::size_t round_count = 3;
    /// By round: what one half of an index, which selects the entry, changes in the other half.
    struct Entry {
        std::array<std::uint32_t, round_count> high_masks;
        std::array<std::uint32_t, round_count> low_masks;
    };

    [[nodiscard]] std::uint64_t get_low_mask() const { return (std::uint64_t{1} << low_bit_count_) - 1; }

    std::uint64_t count_;
    int low_bit_count_;
    std::vector<Entry> entries_;
};

/// Returns the number of samples with each label.
std::vector<double> count_labels(std::span<const Sample> samples) {
    const auto count_block = [](std::span<const Sample> block) {
        std::vector<std::uint32_t> counts(std::ranges::max(std::views::transform(block, &Sample::label)) + 1);
        scatter_computed_keys(
            block.size(), [&](std::size_t index) { return block[index].label; },
            [&](std::size_t /*index*/, std::uint32_t label) { ++counts[label]; });
        return counts;
    };
    std::vector<double> counts;
    for (const std::vector<std::uint32_t>& block_counts : parallel_map_blocks(samples, count_block)) {
        counts.resize(std::max(counts.size(), block_counts.size()));
        std::ranges::transform(block_counts, counts, counts.begin(), std::plus{});
    }
    return counts;
}

/// A permutation of the samples of all shards: sorted by class, and shuffled within each class.
class StratifiedPermutation {
public:
    StratifiedPermutation(std::span<const Sample> samples, const Communicator& communicator) {
        const std::vector<double> local_counts = count_labels(samples);
        const std::vector<double> class_counts = communicator.all_reduce(Communicator::ReduceOp::sum, local_counts);
        const std::vector<double> preceding_counts =
            communicator.all_reduce(Communicator::ReduceOp::exclusive_scan, local_counts);
        for (std::size_t label = 0; label < class_counts.size(); ++label) {
            strata_.push_back(
                {size_, static_cast<std::uint64_t>(class_counts[label]),
                 label < preceding_counts.size() ? static_cast<std::uint64_t>(preceding_counts[label]) : 0});
            size_ += strata_.back().count;
        }
    }

    [[nodiscard]] std::uint64_t size() const { return size_; }
    [[nodiscard]] std::vector<double> get_class_counts() const {
        return {std::from_range, std::views::transform(strata_, &Stratum::count)};
    }

    /// Returns `get_fold(position)` for each of `samples`, where `position` is the sample's index in the permutation.
    template <class GetFold>
    std::vector<std::uint32_t> assign_folds(std::span<const Sample> samples, std::int64_t seed,
                                            const GetFold& get_fold) const {
        const std::uint64_t key = mix_bits(static_cast<std::uint64_t>(seed) + splitmix_increment);
        std::vector<IndexPermutation> permutations;
        permutations.reserve(strata_.size());
        for (const Stratum& stratum : strata_) {
            permutations.emplace_back(stratum.count, mix_bits(key + stratum.start));
        }
        std::vector<std::uint32_t> folds(samples.size());
        // `folds` first holds each sample's index among the shard's samples of its class.
        std::vector<std::uint32_t> next_indices(strata_.size());
        scatter_computed_keys(
            samples.size(), [&](std::size_t index) { return samples[index].label; },
            [&](std::size_t index, std::uint32_t label) { folds[index] = next_indices[label]++; });
        parallel_for_blocks(samples.size(), row_block_size, [&](std::size_t begin, std::size_t end) {
            for (std::size_t index = begin; index < end; ++index) {
                const Stratum& stratum = strata_[samples[index].label];
                const std::uint64_t position =
                    permutations[samples[index].label](stratum.preceding_count + folds[index]);
                folds[index] = static_cast<std::uint32_t>(get_fold(stratum.start + position));
            }
        });
        return folds;
    }

private:
    /// The range of the permutation that one class occupies.
    struct Stratum {
        std::uint64_t start;
        std::uint64_t count;            // Over all shards.
        std::uint64_t preceding_count;  // Of this class's samples, on the preceding shards.
    };

    std::vector<Stratum> strata_;
    std::uint64_t size_ = 0;
};

/// Returns the samples whose row is in `rows`. A repeated row, as in a bootstrap, has its weight multiplied.
Samples select_samples(std::span<const Sample> samples, std::span<const std::uint32_t> rows) {
    std::vector<std::uint32_t> multiplicities(samples.empty() ? 0 : samples.back().row + 1);
    for (const std::uint32_t row : rows) {
        if (row < multiplicities.size()) {
            ++multiplicities[row];
        }
    }
    Samples selected;
    selected.reserve(rows.size());
    for (const Sample& sample : samples) {
        if (multiplicities[sample.row] > 0) {
            selected.push_back({sample.row, sample.label, sample.weight * multiplicities[sample.row]});
        }
    }
    return selected;
}

/// Splits `samples` into `test_fold` and the rest.
TrainTestSamples split_train_test(std::span<const Sample> samples, std::span<const std::uint32_t> fold_by_sample,
                                  std::uint32_t test_fold) {
    std::vector<std::size_t> test_ends = parallel_map_blocks(fold_by_sample, [&](std::span<const std::uint32_t> block) {
        return static_cast<std::size_t>(std::ranges::count(block, test_fold));
    });
    test_ends.insert(test_ends.begin(), 0);
    std::partial_sum(test_ends.begin(), test_ends.end(), test_ends.begin());
    TrainTestSamples train_test{Samples(samples.size() - test_ends.back()), Samples(test_ends.back())};
    parallel_for_blocks(samples.size(), row_block_size, [&](std::size_t begin, std::size_t end) {
        for (std::size_t index = begin, test_index = test_ends[begin / row_block_size]; index < end; ++index) {
            (fold_by_sample[index] == test_fold ? train_test.test[test_index++]
                                                : train_test.train[index - test_index]) = samples[index];
        }
    });
    return train_test;
}

/// Merges the expanded copies of each row, which are adjacent.
Samples merge_copies(std::span<const Sample> samples) {
    Samples merged;
    for (const Sample& sample : samples) {
        if (!merged.empty() && merged.back().row == sample.row) {
            merged.back().weight += sample.weight;
        } else {
            merged.push_back(sample);
        }
    }
    return merged;
}

}  // namespace

Samples expand_count_table(std::span<const Sample> samples, const Communicator& communicator) {
    constexpr double max_expanded_rows = 500'000;
    const double row_count =
        communicator.all_reduce(Communicator::ReduceOp::sum, {static_cast<double>(samples.size())})[0];
    const double max_copies = std::clamp(std::floor(max_expanded_rows / row_count), 10.0, 10'000.0);
    Samples expanded;
    for (const Sample& sample : samples) {
        const double copy_weight = std::ceil(sample.weight / max_copies);
        for (int copy = 0; copy * copy_weight < sample.weight; ++copy) {
            expanded.push_back({sample.row, sample.label, std::min(sample.weight - copy * copy_weight, copy_weight)});
        }
    }
    return expanded;
}

std::size_t get_fold_count(const Options& options, double row_count) {
    constexpr double default_fold_count = 10;
    constexpr double min_held_out_rows = 30'000;
    if (!has_automatic_folds(options)) {
        return options.folds.empty() ? static_cast<std::size_t>(options.cv.value_or(0)) : options.folds.size();
    }
    return static_cast<std::size_t>(
        std::ceil(default_fold_count * min_held_out_rows / std::max(row_count, min_held_out_rows)));
}

double count_effective_rows(std::span<const double> class_counts) {
    const double row_count = std::ranges::fold_left(class_counts, 0.0, std::plus{});
    return class_counts.size() > 1 ? std::min(row_count, 10 * (row_count - std::ranges::max(class_counts))) : row_count;
}

void FoldAssignment::skip_unneeded_folds(std::span<const double> class_counts, const Options& options) {
    if (!has_automatic_folds(options)) {
        return;
    }
    const double design_effect = dependence_ != nullptr ? dependence_->design_effect : 1;
    skipped_count_ = fold_count_ -
                     std::min(fold_count_, get_fold_count(options, count_effective_rows(class_counts) / design_effect));
    fold_count_ -= skipped_count_;
}

FoldAssignment::FoldAssignment(std::span<const Sample> samples, const RowDependence* dependence, const Options& options,
                               HoldoutMode mode, const Communicator& communicator)
    : samples_(samples),
      dependence_(dependence),
      fold_count_(mode == HoldoutMode::single_split ? 1 : get_fold_count(options)) {
    if (mode == HoldoutMode::k_fold && !options.folds.empty()) {
        predefined_folds_ = options.folds;
        return;
    }
    if (dependence != nullptr && dependence->keys) {
        const std::vector<double> fractions =
            mode == HoldoutMode::k_fold ? std::vector<double>(std::min(fold_count_, max_group_folds), 1)
                                        : std::vector{options.validation_fraction, 1 - options.validation_fraction};
        GroupFolds folds = assign_group_folds(samples, *dependence, fractions, options.random_state, communicator);
        // The training rows of an outer fold may all have one key. They are then divided at random.
        if (folds.fold_count > 1) {
            fold_count_ = std::min(fold_count_, folds.fold_count);
            fold_by_sample_ = std::move(folds.fold_by_sample);
            if (mode == HoldoutMode::k_fold) {
                excluded_times_ = std::move(folds.excluded_times);
                // One period, or a few groups, would not represent the table.
                if (excluded_times_.empty() && folds.key_count >= max_group_folds / 2) {
                    skip_unneeded_folds(folds.class_counts, options);
                }
            }
            return;
        }
    }
    if (mode == HoldoutMode::single_split) {
        const StratifiedPermutation permutation(samples, communicator);
        const std::uint64_t count = permutation.size();
        const auto requested_count = std::llround(options.validation_fraction * static_cast<double>(count));
        const __uint128_t test_count = count < 2 ? 0 : std::clamp<std::uint64_t>(requested_count, 1, count - 1);
        // Systematic sampling of the permutation gives each class its proportion of the test set to within one row.
        fold_by_sample_ = permutation.assign_folds(samples, options.random_state, [&](std::uint64_t position) {
            return (count / 2 + position * test_count) % count + test_count < count;
        });
    } else {
        if (dependence != nullptr && dependence->structure == RowDependence::Structure::count_table) {
            expanded_samples_ = expand_count_table(samples, communicator);
        }
        const std::span<const Sample> assigned_samples = expanded_samples_.empty() ? samples : expanded_samples_;
        const StratifiedPermutation permutation(assigned_samples, communicator);
        fold_count_ = std::min<std::size_t>(permutation.size(), fold_count_);
        fold_by_sample_ = permutation.assign_folds(assigned_samples, options.random_state,
                                                   [&](std::uint64_t position) { return position % fold_count_; });
        skip_unneeded_folds(permutation.get_class_counts(), options);
    }
}

TrainTestSamples FoldAssignment::operator[](std::size_t fold) const {
    if (predefined_folds_.empty()) {
        TrainTestSamples train_test = split_train_test(expanded_samples_.empty() ? samples_ : expanded_samples_,
                                                       fold_by_sample_, static_cast<std::uint32_t>(fold));
        if (!expanded_samples_.empty()) {
            train_test = {merge_copies(train_test.train), merge_copies(train_test.test)};
        }
        if (!excluded_times_.empty()) {
            std::erase_if(train_test.train, [&](const Sample& sample) {
                const double time = get_row_key(*dependence_->keys, sample.row);
                return time >= excluded_times_[fold].begin && time < excluded_times_[fold].end;
            });
        }
        return train_test;
    }
    TrainTestSamples train_test{select_samples(samples_, predefined_folds_[fold].train),
                                select_samples(samples_, predefined_folds_[fold].test)};
    if (train_test.train.empty()) {
        throw_usage_error(
            "fold {} of {} has no training rows; expected at least one row with a target and a positive weight",
            fold + 1, format_option("cv"));
    }
    return train_test;
}

}  // namespace clearwood
