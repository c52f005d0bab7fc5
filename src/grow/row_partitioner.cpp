#include "grow/row_partitioner.hpp"

#include "core/parallel.hpp"
#include "core/scatter_loop.hpp"
#include "grow/branch_lookup.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

namespace clearwood {
namespace {

/// Divides the weight of an undecided sample among the branches, in proportion to `branch_weights`. The heaviest branch
/// receives the rounding remainder, so the parts sum to the original weight exactly.
class FractionalWeightSplitter {
public:
    FractionalWeightSplitter(std::vector<double> branch_weights, const Quantizer& quantizer)
        : fractions_(std::move(branch_weights)), quantizer_(quantizer) {
        if (std::ranges::max(fractions_) == 0) {
            std::ranges::fill(fractions_, 1);
        }
        const double total = std::accumulate(fractions_.begin(), fractions_.end(), 0.0);
        std::ranges::for_each(fractions_, [total](double& fraction) { fraction /= total; });
        heavy_branch_ = std::ranges::max_element(fractions_) - fractions_.begin();
    }

    void distribute_sample(Sample sample, std::vector<Sample*>& cursors) const {
        double remaining_weight = sample.weight;
        for (std::size_t branch = 0; branch < fractions_.size(); ++branch) {
            const double fractional_weight =
                branch == heavy_branch_ ? 0 : quantizer_.round_down(sample.weight * fractions_[branch]);
            if (fractional_weight > 0) {
                *cursors[branch]++ = {sample.row, sample.label, fractional_weight};
                remaining_weight -= fractional_weight;
            }
        }
        *cursors[heavy_branch_]++ = {sample.row, sample.label, remaining_weight};
    }

    /// Partitions all `samples` of a binary split, decided or not. The first loop is branchless: it writes each sample
    /// to both children and advances a cursor only if that child receives it, so each child needs one spare element.
    void partition_binary(std::span<const Sample> samples, const std::int32_t* branches,
                          std::vector<Sample*>& cursors) const {
        const std::size_t light_branch = 1 - heavy_branch_;
        Sample* const light_samples = cursors[light_branch];
        bool has_zero_weight = false;
        std::array<std::array<Sample*, 2>, scatter_tile_size> undecided_copies;
        for (std::size_t begin = 0; begin < samples.size(); begin += undecided_copies.size()) {
            std::size_t undecided_count = 0;
            Sample* left_cursor = cursors[0];
            Sample* right_cursor = cursors[1];
            scatter_keys(branches + begin, std::min(undecided_copies.size(), samples.size() - begin),
                         [&, tile = &samples[begin]](std::size_t index, std::int32_t branch) {
                             *left_cursor = *right_cursor = tile[index];
                             undecided_copies[undecided_count] = {left_cursor, right_cursor};
                             undecided_count += branch == undecided ? 1 : 0;
                             left_cursor += branch != 1 ? 1 : 0;
                             right_cursor += branch != 0 ? 1 : 0;
                         });
            cursors = {left_cursor, right_cursor};
            for (const auto& copies : std::span(undecided_copies).first(undecided_count)) {
                double& light_weight = copies[light_branch]->weight;
                light_weight = quantizer_.round_down(light_weight * fractions_[light_branch]);
                copies[heavy_branch_]->weight -= light_weight;
                has_zero_weight |= light_weight == 0;
            }
        }
        if (has_zero_weight) {
            cursors[light_branch] =
                std::ranges::remove(light_samples, cursors[light_branch], 0.0, &Sample::weight).begin();
        }
    }

    [[nodiscard]] bool has_weight(std::size_t branch) const { return fractions_[branch] > 0; }

private:
    std::vector<double> fractions_;
    Quantizer quantizer_;
    std::size_t heavy_branch_;
};

/// Counts the undecided samples in `counts[0]`, and those of branch b in `counts[b + 1]`. For a binary split the counts
/// are derived from Σ slot and Σ ⌊slot/2⌋, kept in registers to avoid a store-to-load dependency chain.
void count_branches(std::span<const std::int32_t> branches, std::span<std::size_t> counts) {
    if (counts.size() != 3) {
        std::ranges::for_each(branches, [&](std::int32_t branch) { ++counts[branch + 1]; });
        return;
    }
    std::uint32_t slot_sum = 0;
    std::uint32_t right_count = 0;
#pragma GCC unroll 4
    for (const std::int32_t branch : branches) {
        const auto slot = static_cast<std::uint32_t>(branch + 1);
        slot_sum += slot;
        right_count += slot / 2;
    }
    std::ranges::copy(
        std::array<std::size_t, 3>{branches.size() - slot_sum + right_count, slot_sum - 2 * right_count, right_count},
        counts.begin());
}

/// Returns the weight of the decided samples in each branch. Consecutive samples use separate accumulators, to shorten
/// the dependency chain.
std::vector<double> sum_branch_weights(std::span<const Sample> samples, std::span<const std::int32_t> branches,
                                       std::size_t arity) {
    constexpr std::size_t accumulator_count = 4;
    std::vector<double> sums((arity + 1) * accumulator_count);
    scatter_keys(branches.data(), samples.size(), [&](std::size_t index, std::int32_t branch) {
        sums[(branch + 1) * accumulator_count + index % accumulator_count] += samples[index].weight;
    });
    for (std::size_t branch = 0; branch < arity; ++branch) {
        const double* accumulators = &sums[(branch + 1) * accumulator_count];
        sums[branch] = std::accumulate(accumulators, accumulators + accumulator_count, 0.0);
    }
    sums.resize(arity);
    return sums;
}

/// Partitions `samples`, some of which are undecided. `counts` is the result of `count_branches`.
void partition_fractionally(std::span<const Sample> samples, std::span<const std::int32_t> branches,
                            std::span<const std::size_t> counts, std::span<const double> branch_weights,
                            const Quantizer& quantizer, std::vector<Samples>& children) {
    const FractionalWeightSplitter weight_splitter(branch_weights.empty()
                                                       ? sum_branch_weights(samples, branches, children.size())
                                                       : std::vector(branch_weights.begin(), branch_weights.end()),
                                                   quantizer);
    std::vector<Sample*> cursors(children.size());
    for (std::size_t branch = 0; branch < children.size(); ++branch) {
        children[branch].resize(counts[branch + 1] +
                                (children.size() == 2 || weight_splitter.has_weight(branch) ? counts[0] : 0) + 1);
        cursors[branch] = children[branch].data();
    }
    if (children.size() == 2) {
        weight_splitter.partition_binary(samples, branches.data(), cursors);
    } else {
        for (std::size_t index = 0; index < samples.size(); ++index) {
            if (branches[index] == undecided) {
                weight_splitter.distribute_sample(samples[index], cursors);
            } else {
                *cursors[branches[index]]++ = samples[index];
            }
        }
    }
    for (std::size_t branch = 0; branch < children.size(); ++branch) {
        children[branch].resize(cursors[branch] - children[branch].data());
    }
}

/// Copies each sample to its child, starting at that child's element of `offsets`.
void scatter_samples(std::span<const Sample> samples, const std::int32_t* branches, std::span<std::size_t> offsets,
                     std::vector<Samples>& children) {
    if (children.size() == 2) {
        scatter_to_two(samples, branches, children[0].data() + offsets[0], children[1].data() + offsets[1]);
    } else {
        scatter_keys(branches, samples.size(), [&](std::size_t index, std::int32_t branch) {
            children[branch][offsets[branch]++] = samples[index];
        });
    }
}

}  // namespace

std::vector<Samples> RowPartitioner::partition(const Split& split, std::span<const Sample> samples,
                                               std::span<const double> branch_weights) const {
    const auto arity = static_cast<std::size_t>(split.arity);
    std::vector<Samples> children(arity);
    thread_local UninitializedVector<std::int32_t> scratch_branches;  // Saves an allocation per small node.
    UninitializedVector<std::int32_t> local_branches;
    UninitializedVector<std::int32_t>& branches = samples.size() <= row_block_size ? scratch_branches : local_branches;
    branches.resize(samples.size());
    // `counts` has one row per block, which a prefix sum turns into write offsets, and a final row of totals.
    const std::size_t block_count = ceil_div(samples.size(), row_block_size);
    thread_local std::vector<std::size_t> scratch_counts;
    std::vector<std::size_t>& counts = scratch_counts;
    counts.assign((block_count + 1) * (arity + 1), 0);
    const auto get_block_counts = [&](std::size_t block) {
        return std::span(counts).subspan(block * (arity + 1), arity + 1);
    };
    parallel_for_blocks(samples.size(), row_block_size, [&](std::size_t begin, std::size_t end) {
        compute_branch_indices(*this, split, samples.subspan(begin, end - begin), samples.size(), &branches[begin]);
        count_branches(std::span(branches).subspan(begin, end - begin), get_block_counts(begin / row_block_size));
    });
    const auto totals = get_block_counts(block_count);
    for (std::size_t block = 0; block < block_count; ++block) {
        for (std::size_t slot = 0; slot <= arity; ++slot) {
            totals[slot] += std::exchange(get_block_counts(block)[slot], totals[slot]);
        }
    }
    if (totals[0] > 0) {
        partition_fractionally(samples, branches, totals, branch_weights, quantizer, children);
        return children;
    }
    for (std::size_t branch = 0; branch < arity; ++branch) {
        children[branch].resize(totals[branch + 1]);
    }
    parallel_for_blocks(samples.size(), row_block_size, [&](std::size_t begin, std::size_t end) {
        scatter_samples(samples.subspan(begin, end - begin), &branches[begin],
                        get_block_counts(begin / row_block_size).subspan(1), children);
    });
    return children;
}

void RowPartitioner::traverse_tree(const Tree& tree, std::span<const Sample> samples,
                                   FunctionRef<bool(std::int32_t, std::span<const Sample>)> visit) const {
    std::vector<std::pair<std::int32_t, Samples>> stack;
    stack.emplace_back(0, Samples(samples.begin(), samples.end()));
    std::vector<double> branch_weights;
    while (!stack.empty()) {
        const auto [index, node_samples] = std::move(stack.back());
        stack.pop_back();
        const Node& node = tree.nodes[index];
        if (!visit(index, node_samples) || node.is_leaf()) {
            continue;
        }
        const Split& split = tree.split_of(node);
        branch_weights.clear();
        for (std::int32_t branch = 0; split.fallback == undecided && branch < split.arity; ++branch) {
            branch_weights.push_back(tree.nodes[node.first_child + branch].output.weight);
        }
        std::vector<Samples> children = partition(split, node_samples, branch_weights);
        for (std::int32_t branch = split.arity - 1; branch >= 0; --branch) {
            if (!children[branch].empty()) {
                stack.emplace_back(node.first_child + branch, std::move(children[branch]));
            }
        }
    }
}

double compute_total_weight(std::span<const Sample> samples) {
    const auto sum_block = [](std::span<const Sample> block) {
        return std::transform_reduce(block.begin(), block.end(), 0.0, std::plus{},
                                     [](const Sample& sample) { return sample.weight; });
    };
    return samples.size() <= row_block_size
               ? sum_block(samples)
               : std::ranges::fold_left(parallel_map_blocks(samples, sum_block), 0.0, std::plus{});
}

}  // namespace clearwood
