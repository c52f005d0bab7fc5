#include "rules/tree_path_index.hpp"

#include "core/parallel.hpp"
#include "data/take_rows.hpp"
#include "grow/row_partitioner.hpp"
#include "model/conditions.hpp"
#include "rules/bitset_kernels.hpp"

namespace clearwood {
namespace {

/// The weight of a node's scope is at most max(min_scope_weight_limit, max_scope_weight_ratio × node weight).
constexpr double min_scope_weight_limit = 32768;
constexpr double max_scope_weight_ratio = 128;

/// Returns `split` with rule semantics: a row that needs a surrogate or fractional weights takes an extra last branch.
Split make_strict_split(const Split& split) {
    const bool has_default_branch = split.surrogates.empty() && split.fallback != undecided;
    return {
        .test = split.test, .arity = split.arity + 1, .fallback = has_default_branch ? split.fallback : split.arity};
}

/// Returns the bits of word `word_index` whose sample index is less than `end`.
std::uint64_t make_prefix_mask(std::size_t end, std::size_t word_index) {
    const std::size_t count = end - std::min(end, word_index * BitsetWord::bit_count);
    return count >= BitsetWord::bit_count ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

}  // namespace

std::vector<bool> find_tested_columns(const Tree& tree, const Schema& schema) {
    std::vector<bool> is_tested(schema.inputs.size());
    std::ranges::for_each(tree.splits, [&](const Split& split) { is_tested[split.test.column] = true; });
    return is_tested;
}

TreePathIndex::TreePathIndex(const Tree& tree, const Dataset& dataset, std::span<const Sample> samples)
    : tree_(tree), schema_(dataset.schema), parents_(compute_parent_indices(tree)) {
    std::vector<bool> is_needed = find_tested_columns(tree, schema_);
    for (const Equation& equation : tree.equations) {
        std::ranges::for_each(equation.terms, [&](const Term& term) { is_needed[term.column] = true; });
    }
    dataset_ = take_rows(dataset, sort_in_tree_order(dataset, {samples.begin(), samples.end()}), is_needed);
    find_scopes();
}

Samples TreePathIndex::sort_in_tree_order(const Dataset& dataset, Samples samples) {
    const RowPartitioner partitioner{dataset, Quantizer()};
    sample_ranges_.resize(tree_.nodes.size());
    depths_.resize(tree_.nodes.size());
    conditions_.resize(tree_.nodes.size());
    sample_ranges_[0].end = samples.size();
    const auto partition_node = [&](std::int32_t node_index) {
        const Node& node = tree_.nodes[node_index];
        const Split& split = tree_.split_of(node);
        std::vector<Condition> branch_conditions = make_branch_conditions(split, schema_, ConditionMode::with_fallback);
        auto [offset, end] = sample_ranges_[node_index];
        const std::vector<Samples> branch_samples =
            partitioner.partition(make_strict_split(split), std::span(samples).subspan(offset, end - offset));
        for (std::int32_t branch = 0; branch <= split.arity; ++branch) {
            std::ranges::copy(branch_samples[branch], samples.data() + offset);
            if (branch < split.arity) {
                sample_ranges_[node.first_child + branch] = {offset, offset + branch_samples[branch].size()};
                depths_[node.first_child + branch] = depths_[node_index] + 1;
                conditions_[node.first_child + branch] = std::move(branch_conditions[branch]);
            }
            offset += branch_samples[branch].size();
        }
    };
    // A compact tree is numbered breadth-first, and the nodes at one depth have disjoint sample ranges.
    for (std::size_t begin = 0, end = 1; begin < end;) {
        parallel_for(end - begin, [&](std::size_t offset) {
            if (!tree_.nodes[begin + offset].is_leaf()) {
                partition_node(static_cast<std::int32_t>(begin + offset));
            }
        });
        for (const std::size_t level_end = end; begin < level_end; ++begin) {
            end += tree_.nodes[begin].is_leaf() ? 0 : tree_.split_of(tree_.nodes[begin]).arity;
        }
    }
    return samples;
}

void TreePathIndex::find_scopes() {
    std::vector<bool> is_scope(tree_.nodes.size());
    for (std::int32_t node = 0; node < std::ssize(tree_.nodes); ++node) {
        const double max_scope_weight =
            std::max(min_scope_weight_limit, max_scope_weight_ratio * tree_.nodes[node].output.weight);
        std::int32_t scope = node;
        for (std::size_t distance = 0; distance < RuleBuilder::max_removable_conditions && scope > 0; ++distance) {
            scope = tree_.nodes[parents_[scope]].output.weight <= max_scope_weight ? parents_[scope] : scope;
        }
        scopes_.push_back(scope);
        is_scope[scope] = true;
    }
    scope_conditions_.resize(tree_.nodes.size());
    traverse_paths(tree_, schema_, ConditionMode::with_fallback,
                   [&](std::int32_t node, std::span<const Condition> path) {
                       preorder_.push_back(node);
                       if (is_scope[node]) {
                           scope_conditions_[node].assign(path.begin(), path.end());
                       }
                       return true;
                   });
}

void TreePathIndex::for_each_path(FunctionRef<bool(const Node&)> node_filter, const ProgressTracker& progress,
                                  const TraceLogger& trace, FunctionRef<void(RuleBuilder&)> visitor) const {
    parallel_for_blocks(preorder_.size(), trace ? preorder_.size() : 128, [&](std::size_t begin, std::size_t end) {
        RuleBuilder rule_builder(*this);
        for (const std::int32_t node : std::span(preorder_).subspan(begin, end - begin)) {
            if (node > 0 && node_filter(tree_.nodes[node])) {
                progress.throw_if_cancelled();
                rule_builder.reset(node);
                visitor(rule_builder);
            }
        }
    });
}

void RuleBuilder::reset(std::int32_t node) {
    node_ = node;
    const std::int32_t scope = path_index_.scopes_[node];
    const auto [begin, end] = path_index_.sample_ranges_[scope];
    first_word_ = begin / rows_per_block * words_per_block;
    const std::size_t word_count = ceil_div(end, rows_per_block) * words_per_block - first_word_;
    scope_mask_.resize(word_count);
    visited_mask_.resize(word_count);
    single_failure_mask_.resize(word_count);
    single_failure_words_.resize(word_count + 1);
    condition_failure_words_.resize(word_count + 1);
    for (std::size_t word_index = 0; word_index < word_count; ++word_index) {
        scope_mask_[word_index] =
            make_prefix_mask(end, first_word_ + word_index) & ~make_prefix_mask(begin, first_word_ + word_index);
        visited_mask_[word_index] = ~scope_mask_[word_index];
    }

    condition_bitsets_.clear();
    retained_indices_.clear();
    for (std::int32_t path_node = node; path_node != scope; path_node = path_index_.parents_[path_node]) {
        ConditionBitset& bitset = bitset_cache_[path_index_.depths_[path_node] % max_removable_conditions];
        if (bitset.node != path_node || bitset.first_word > first_word_ ||
            bitset.first_word + bitset.words.size() < first_word_ + word_count) {
            const Condition& condition = path_index_.conditions_[path_node];
            bitset.node = path_node;
            bitset.first_word = first_word_;
            bitset.words.resize(word_count);
            mark_matching_rows(condition, path_index_.dataset_.inputs[condition.column], first_word_, bitset.words);
        }
        retained_indices_.push_back(condition_bitsets_.size());
        condition_bitsets_.push_back(&bitset);
    }
    std::ranges::reverse(condition_bitsets_);
}

void RuleBuilder::for_each_single_condition_failure(
    FunctionRef<void(std::size_t, std::span<const BitsetWord>)> visitor) {
    std::array<const std::uint64_t*, max_removable_conditions> retained_bitsets{};
    std::ranges::transform(retained_indices_, retained_bitsets.begin(),
                           [&](std::size_t condition_index) { return get_condition_words(condition_index); });
    find_single_condition_failures(std::span(retained_bitsets).first(retained_indices_.size()), visited_mask_.data(),
                                   single_failure_mask_);
    std::size_t single_failure_word_count = 0;
    for (std::size_t word_index = 0; word_index < single_failure_mask_.size(); ++word_index) {
        single_failure_words_[single_failure_word_count] = {word_index, single_failure_mask_[word_index]};
        single_failure_word_count += single_failure_mask_[word_index] != 0 ? 1 : 0;
    }
    for (std::size_t position = 0; position < retained_indices_.size() && single_failure_word_count > 0; ++position) {
        std::size_t failure_word_count = 0;
        for (const BitsetWord& word : std::span(single_failure_words_).first(single_failure_word_count)) {
            const std::uint64_t bits = word.bits & ~retained_bitsets[position][word.index];
            condition_failure_words_[failure_word_count] = {first_word_ + word.index, bits};
            failure_word_count += bits != 0 ? 1 : 0;
        }
        visitor(retained_indices_[position], std::span(condition_failure_words_).first(failure_word_count));
    }
}

std::vector<Condition> RuleBuilder::get_merged_conditions() const {
    std::vector<Condition> merged_conditions(get_fixed_conditions().begin(), get_fixed_conditions().end());
    std::ranges::for_each(retained_indices_, [&](std::size_t condition_index) {
        merge_condition(merged_conditions, get_condition(condition_index));
    });
    return merged_conditions;
}

SparseBitset RuleBuilder::compute_cover() const {
    std::vector<std::uint64_t> words = scope_mask_;
    for (const std::size_t condition_index : retained_indices_) {
        std::transform(words.begin(), words.end(), get_condition_words(condition_index), words.begin(), std::bit_and{});
    }
    SparseBitset cover;
    for (std::size_t word_index = 0; word_index < words.size(); ++word_index) {
        if (words[word_index] != 0) {
            cover.push_back({first_word_ + word_index, words[word_index]});
        }
    }
    return cover;
}

}  // namespace clearwood
