#include "data/group_folds.hpp"

#include "core/splitmix.hpp"
#include "data/row_sampler.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace clearwood {
namespace {

constexpr double infinite_key = std::numeric_limits<double>::infinity();

/// Ranges of keys, which are assigned to folds whole. In a small table each key has its own bucket. In a large one the
/// keys of a random sample of rows are the boundaries, which bounds the communication.
struct KeyBuckets {
    std::vector<double> first_keys;  ///< Ascending.
    std::vector<std::uint32_t> bucket_by_sample;
    std::size_t class_count;
    std::vector<double> counts;        ///< By bucket and class: the number of samples on all shards.
    std::vector<double> last_indices;  ///< By bucket: the index of its last sample over all shards.

    [[nodiscard]] std::size_t size() const { return first_keys.size(); }
    [[nodiscard]] std::span<const double> get_counts(std::size_t bucket) const {
        return std::span(counts).subspan(bucket * class_count, class_count);
    }
    [[nodiscard]] double count_samples(std::size_t bucket) const {
        return std::ranges::fold_left(get_counts(bucket), 0.0, std::plus{});
    }
};

KeyBuckets make_key_buckets(std::span<const Sample> samples, const Column& keys, const Communicator& communicator) {
    using enum Communicator::ReduceOp;
    constexpr double max_cell_count = 1 << 22;

    // The extreme keys are always boundaries, so that two distinct keys give two buckets.
    std::vector<double> maxima{0, -infinite_key, -infinite_key};
    for (const Sample& sample : samples) {
        const double key = get_row_key(keys, sample.row);
        maxima[0] = std::max<double>(maxima[0], sample.label);
        maxima[1] = std::max(maxima[1], key);
        maxima[2] = std::max(maxima[2], -key);
    }
    maxima = communicator.all_reduce(max, std::move(maxima));
    const double class_count = maxima[0] + 1;
    std::vector<double> first_keys{maxima[1], -maxima[2]};
    const RowSampler sampler(samples, communicator);
    for (const Sample& sample :
         sampler.select_random(std::min<double>(max_group_folds, max_cell_count / class_count))) {
        first_keys.push_back(get_row_key(keys, sample.row));
    }
    std::ranges::sort(first_keys);
    first_keys.erase(std::unique(first_keys.begin(), first_keys.end()), first_keys.end());

    KeyBuckets buckets{
        communicator.all_reduce(set_union, std::move(first_keys)), {}, static_cast<std::size_t>(class_count), {}, {}};
    buckets.counts.resize(buckets.size() * buckets.class_count);
    buckets.last_indices.resize(buckets.size());
    for (auto index = static_cast<double>(sampler.get_first_index()); const Sample& sample : samples) {
        const auto next_key = std::ranges::upper_bound(buckets.first_keys, get_row_key(keys, sample.row));
        const auto bucket = static_cast<std::uint32_t>(next_key - buckets.first_keys.begin() - 1);
        buckets.bucket_by_sample.push_back(bucket);
        ++buckets.counts[bucket * buckets.class_count + sample.label];
        buckets.last_indices[bucket] = index++;
    }
    buckets.counts = communicator.all_reduce(sum, std::move(buckets.counts));
    buckets.last_indices = communicator.all_reduce(max, std::move(buckets.last_indices));
    return buckets;
}

/// Returns the fold of each bucket. With s the fraction of a class that a fold has, it greedily minimizes
/// Σ s² / `fractions[fold]` over the folds and classes, taking the largest buckets first.
std::vector<std::uint32_t> balance_groups(const KeyBuckets& buckets, std::span<const double> class_totals,
                                          std::span<const double> fractions, std::int64_t seed) {
    const std::size_t class_count = buckets.class_count;
    // Ties are shuffled by row index rather than by key, so that the folds do not depend on how groups are labelled.
    const std::uint64_t shuffle_key = mix_bits(static_cast<std::uint64_t>(seed) + splitmix_increment);
    std::vector<std::tuple<double, std::uint64_t, std::size_t>> order;
    for (std::size_t bucket = 0; bucket < buckets.size(); ++bucket) {
        double size = 0;
        for (std::size_t label = 0; label < class_count; ++label) {
            size += buckets.get_counts(bucket)[label] / std::max(class_totals[label], 1.0);
        }
        order.emplace_back(-size, mix_bits(shuffle_key + static_cast<std::uint64_t>(buckets.last_indices[bucket])),
                           bucket);
    }
    std::ranges::sort(order);

    std::vector<std::uint32_t> fold_by_bucket(buckets.size());
    std::vector<double> fold_counts(fractions.size() * class_count);
    std::vector<double> fold_sizes(fractions.size());
    for (std::ptrdiff_t remaining_count = std::ssize(order); const auto& [size, hash, bucket] : order) {
        const std::span<const double> counts = buckets.get_counts(bucket);
        const bool needs_empty_fold = remaining_count-- <= std::ranges::count(fold_sizes, 0.0);
        std::pair min_cost{infinite_key, infinite_key};
        std::uint32_t& best_fold = fold_by_bucket[bucket];
        for (std::uint32_t fold = 0; fold < fractions.size(); ++fold) {
            double increase = 0;
            for (std::size_t label = 0; label < class_count; ++label) {
                if (counts[label] > 0) {
                    increase += counts[label] * (2 * fold_counts[fold * class_count + label] + counts[label]) /
                                (class_totals[label] * class_totals[label]);
                }
            }
            if (const std::pair cost{increase / fractions[fold], fold_sizes[fold] / fractions[fold]};
                cost < min_cost && (!needs_empty_fold || fold_sizes[fold] == 0)) {
                min_cost = cost;
                best_fold = fold;
            }
        }
        for (std::size_t label = 0; label < class_count; ++label) {
            fold_counts[best_fold * class_count + label] += counts[label];
            fold_sizes[best_fold] += counts[label];
        }
    }
    return fold_by_bucket;
}

/// Returns the fold of each bucket, and appends each fold's range to `excluded_times`. A test period has neighbours on
/// both sides, whereas new data has none, so the range extends beyond each end (hv-block cross-validation; Racine,
/// 2000): by a tenth of the rows and at least 12, or by `correlation_length` if that is less. The latter is noisy and
/// misses slow components, so the minimum is a fiftieth of the rows and at least 8. It never excludes most of the other
/// rows.
std::vector<std::uint32_t> divide_periods(const KeyBuckets& buckets, std::span<const double> fractions,
                                          std::optional<double> correlation_length,
                                          std::vector<GroupFolds::KeyRange>& excluded_times) {
    std::vector<double> starts{0};  // By bucket: the number of earlier samples. The last element is the total.
    for (std::size_t bucket = 0; bucket < buckets.size(); ++bucket) {
        starts.push_back(starts.back() + buckets.count_samples(bucket));
    }
    const double total = starts.back();
    const double max_gap =
        std::clamp(correlation_length.value_or(total), std::max(total / 50, 8.0), std::max(total / 10, 12.0));
    std::vector<std::uint32_t> fold_by_bucket(buckets.size());
    std::size_t end = buckets.size();
    for (std::uint32_t fold = 0; fold < fractions.size(); ++fold) {
        const double earlier_fraction = std::accumulate(fractions.begin() + fold + 1, fractions.end(), 0.0);
        const double ideal_start = starts[end] * earlier_fraction / (earlier_fraction + fractions[fold]);
        const std::size_t earlier_fold_count = fractions.size() - fold - 1;
        std::size_t begin = end - 1;
        while (begin > earlier_fold_count && std::midpoint(starts[begin - 1], starts[begin]) >= ideal_start) {
            --begin;
        }
        std::ranges::fill(std::span(fold_by_bucket).subspan(begin, end - begin), fold);

        const double gap = std::min(max_gap, (total - (starts[end] - starts[begin])) / 4);
        const std::size_t gap_begin = std::ranges::lower_bound(starts, starts[begin] - gap) - starts.begin();
        const std::size_t gap_end = std::ranges::upper_bound(starts, starts[end] + gap) - starts.begin() - 1;
        excluded_times.push_back(
            {buckets.first_keys[gap_begin], gap_end < buckets.size() ? buckets.first_keys[gap_end] : infinite_key});
        end = begin;
    }
    return fold_by_bucket;
}

}  // namespace

double get_row_key(const Column& keys, std::uint32_t row) {
    const double key = keys[row];
    return std::isnan(key) ? -infinite_key : key;
}

GroupFolds assign_group_folds(std::span<const Sample> samples, const RowDependence& dependence,
                              std::vector<double> fractions, std::int64_t seed, const Communicator& communicator) {
    KeyBuckets buckets = make_key_buckets(samples, *dependence.keys, communicator);
    fractions.resize(std::min(fractions.size(), buckets.size()));
    GroupFolds folds{fractions.size(), buckets.size(), std::move(buckets.bucket_by_sample),
                     std::vector<double>(buckets.class_count)};
    for (std::size_t cell = 0; cell < buckets.counts.size(); ++cell) {
        folds.class_counts[cell % buckets.class_count] += buckets.counts[cell];
    }
    const std::vector<std::uint32_t> fold_by_bucket =
        dependence.structure == RowDependence::Structure::periods
            ? divide_periods(buckets, fractions, dependence.correlation_length, folds.excluded_times)
            : balance_groups(buckets, folds.class_counts, fractions, seed);
    for (std::uint32_t& bucket : folds.fold_by_sample) {
        bucket = fold_by_bucket[bucket];
    }
    return folds;
}

}  // namespace clearwood
