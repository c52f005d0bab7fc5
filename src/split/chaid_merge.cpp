#include "split/chaid_merge.hpp"

#include "split/multiway.hpp"

#include <array>
#include <numeric>
#include <set>

namespace clearwood {
namespace {

using Id = CategoryGroups::Id;
using Pair = CategoryGroups::Pair;

/// Above `max_pairwise_categories`, adjacent categories are first merged down to this many groups.
constexpr std::size_t premerge_group_count = 128;
/// Re-splitting tries every binary partition of a nominal group of up to this many categories.
constexpr std::size_t max_exhaustive_resplit_size = 12;

/// Sorts `order` by each category's mean target, mean class rank, or fraction of the node's majority class.
void sort_by_target(std::vector<Id>& order, const IndependenceTest& independence_test,
                    const ContingencyTable& categories) {
    const NodeCriterion& criterion = independence_test.criterion;
    const auto majority_channel = std::ranges::max_element(criterion.totals) - criterion.totals.begin();
    std::ranges::stable_sort(order, {}, [&](Id category) {
        const double* sums = categories[category];
        const double sum =
            independence_test.statistic == Statistic::f ? sums[sum_channel]
            : independence_test.statistic == Statistic::row_effects
                ? std::inner_product(criterion.source_channels.begin(), criterion.source_channels.end(), sums, 0.0)
                : sums[majority_channel];
        return sum / independence_test.compute_weight(sums);
    });
}

class CategoryMerger {
public:
    CategoryMerger(const IndependenceTest& independence_test, const ContingencyTable& categories,
                   const MergeParams& params, bool needs_premerge)
        : independence_test_(independence_test),
          categories_(categories),
          params_(params),
          groups_(independence_test, categories, categories.size() - (params.scale == PredictorScale::floating ? 1 : 0),
                  needs_premerge || params.scale != PredictorScale::nominal) {
        if (needs_premerge) {
            merge_similar_groups(premerge_group_count, params.is_exhaustive ? -infinity : log_alpha_, false);
            if (groups_.size() <= max_pairwise_categories) {
                groups_.allow_any_pair();
            }
        }
    }

    std::vector<std::int32_t> run() {
        if (params_.is_exhaustive) {
            select_most_significant_grouping();
        } else {
            merge_similar_groups(2, log_alpha_, params_.can_resplit);
        }
        if (params_.scale == PredictorScale::floating) {
            assign_missing_category();
        }
        merge_undersized_groups();
        std::vector<std::int32_t> branches(categories_.size());
        for (std::int32_t branch = 0; const Id group : groups_.get_group_ids()) {
            std::ranges::for_each(groups_.get_members(group), [&](Id category) { branches[category] = branch; });
            ++branch;
        }
        return branches;
    }

private:
    void log_step(std::string_view action, const Pair& pair) const {
        if (params_.on_step) {
            params_.on_step(action, groups_.get_members(pair.first), groups_.get_members(pair.second), pair.log_p);
        }
    }

    void merge_pair(std::string_view action, const Pair& pair) {
        log_step(action, pair);
        groups_.merge_pair(pair);
    }

    void merge_similar_groups(std::size_t min_group_count, double log_alpha, bool can_resplit) {
        while (groups_.size() > min_group_count) {
            const Pair pair = *groups_.find_closest_pair();
            if (pair.log_p <= log_alpha && log_alpha > -infinity) {
                log_step("stop at", pair);
                return;
            }
            merge_pair("merge", pair);
            if (can_resplit) {
                resplit_group(pair.first);
            }
        }
    }

    /// Exhaustive CHAID: merges down to two groups, then replays the merges up to the grouping of minimum p-value.
    void select_most_significant_grouping() {
        const auto initial_snapshot = groups_.get_snapshot();
        std::vector<Pair> merges;
        std::size_t best_merge_count = 0;
        double min_log_p = groups_.compute_significance().log_p;
        while (groups_.size() > 2) {
            groups_.merge_pair(merges.emplace_back(*groups_.find_closest_pair()));
            if (const double log_p = groups_.compute_significance().log_p; log_p < min_log_p * (1 + 1e-12)) {
                min_log_p = log_p;
                best_merge_count = merges.size();
            }
        }
        groups_.restore_snapshot(initial_snapshot);
        for (const Pair& pair : std::span(merges).first(best_merge_count)) {
            merge_pair("merge", pair);
        }
        if (best_merge_count < merges.size()) {
            log_step("stop (no coarser grouping is more significant) at", merges[best_merge_count]);
        }
    }

    /// Applies the most significant binary split of `group` if its p-value is at most alpha. Each set of categories is
    /// split at most once, which prevents merge-split cycles.
    void resplit_group(Id group) {
        std::vector<Id> members(groups_.get_members(group).begin(), groups_.get_members(group).end());
        if (members.size() < 3 || resplit_history_.contains(members)) {
            return;
        }
        const bool is_exhaustive = !groups_.is_adjacent_only() && members.size() <= max_exhaustive_resplit_size;
        if (!groups_.is_adjacent_only() && !is_exhaustive) {
            sort_by_target(members, independence_test_, categories_);
        }
        std::vector<Id> moved_members;
        double min_log_p = infinity;
        for (std::size_t split_index = 1;
             split_index < (is_exhaustive ? std::size_t{1} << (members.size() - 1) : members.size()); ++split_index) {
            ContingencyTable side_sums{categories_.channel_count, std::vector<double>(2 * categories_.channel_count)};
            std::array<std::vector<Id>, 2> side_members;
            for (std::size_t index = 0; index < members.size(); ++index) {
                const std::size_t side =
                    is_exhaustive ? (split_index << 1U >> index) & 1U : (index >= split_index ? 1 : 0);
                side_sums.add_to_row(side, categories_[members[index]]);
                side_members.at(side).push_back(members[index]);
            }
            if (const double log_p = independence_test_(side_sums).log_p; log_p < min_log_p) {
                min_log_p = log_p;
                moved_members = std::move(side_members.at(std::ranges::count(side_members[0], group)));
            }
        }
        if (min_log_p <= log_alpha_) {
            resplit_history_.emplace(groups_.get_members(group).begin(), groups_.get_members(group).end());
            std::ranges::sort(moved_members);
            groups_.split_group(group, moved_members);
            log_step("re-split into", {group, moved_members.front(), min_log_p});
        }
    }

    /// Merges the missing category into the most similar group, unless the table is more significant without the merge.
    void assign_missing_category() {
        groups_.add_last_category();
        const Pair pair = groups_.find_closest_to(static_cast<Id>(categories_.size() - 1));
        if (groups_.size() > 2 && groups_.compute_significance(pair).log_p <= groups_.compute_significance().log_p) {
            merge_pair("merge", pair);
        } else {
            log_step("do not merge", pair);
        }
    }

    /// Repeatedly merges the most similar of the pairs that contain a group below `min_size`, as SPSS does.
    void merge_undersized_groups() {
        groups_.restrict_to_undersized(params_.min_size);
        while (const std::optional<Pair> pair = groups_.find_closest_pair()) {
            merge_pair("merge (below the minimum leaf size)", *pair);
        }
    }

    const IndependenceTest& independence_test_;
    const ContingencyTable& categories_;
    const MergeParams& params_;
    double log_alpha_ = std::log(params_.alpha);
    CategoryGroups groups_;
    std::set<std::vector<Id>> resplit_history_;
};

}  // namespace

std::vector<std::int32_t> merge_categories(const IndependenceTest& independence_test,
                                           const ContingencyTable& categories, const MergeParams& params) {
    if (params.scale != PredictorScale::nominal || categories.size() <= max_pairwise_categories) {
        return CategoryMerger(independence_test, categories, params, false).run();
    }
    std::vector<Id> order(categories.size());
    std::iota(order.begin(), order.end(), 0);
    sort_by_target(order, independence_test, categories);
    ContingencyTable sorted_categories{categories.channel_count, {}};
    for (const Id category : order) {
        sorted_categories.sums.insert(sorted_categories.sums.end(), categories[category],
                                      categories[category] + categories.channel_count);
    }
    MergeParams silent_params = params;
    silent_params.on_step = nullptr;
    const std::vector<std::int32_t> group_by_rank =
        CategoryMerger(independence_test, sorted_categories, silent_params, true).run();

    std::vector<std::int32_t> branches(order.size());
    for (std::size_t rank = 0; rank < order.size(); ++rank) {
        branches[order[rank]] = group_by_rank[rank];
    }
    renumber_by_first_occurrence(branches);
    return branches;
}

}  // namespace clearwood
