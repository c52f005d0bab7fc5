#include "search/tree_search.hpp"

#include "core/parallel.hpp"
#include "search/candidate_splits.hpp"

#include <algorithm>
#include <ranges>

namespace clearwood {
namespace {

constexpr std::size_t initial_budget_factor = 2;
/// The probability that a pass also descends below the best unvisited split on another column.
constexpr double exploration_probability = 0.3;
/// The screening of interactions tries only as many columns as take about this many additions.
constexpr std::size_t max_screening_work = 200'000'000;
constexpr std::size_t completed_interaction_count = 2;

/// A few leaves beyond the budget let the losses drop a split that only exposes a better one. A rollout that repeats a
/// whole tree in both branches needs more.
std::size_t get_rollout_leaf_count(const RolloutCandidate& candidate, std::size_t budget) {
    const bool repeats_whole_tree = !candidate.guide_tree.empty() && candidate.guide_indices[0] == 0;
    return budget < 3 ? budget : budget + 1 + (repeats_whole_tree ? 2 * budget / 5 : budget / 6);
}

/// Returns the best split of `state` that no pass has descended below, on a column other than `excluded_column`.
SearchState::Choice choose_unvisited_split(SearchState& state, std::size_t budget, std::uint32_t excluded_column) {
    SearchState::Choice best;
    for (SearchState::Edge& edge : state.edges) {
        if (!edge.is_visited && edge.split.column != excluded_column) {
            const SearchState::Choice choice = SearchState::divide_budget(edge, budget);
            best = choice.objective < best.objective ? choice : best;
        }
    }
    return best;
}

}  // namespace

TreeSearch::TreeSearch(const SearchTable& table, SearchObjective objective, const Monitor& monitor)
    : table_(table),
      objective_(std::move(objective)),
      graph_(objective_),
      cancellation_(monitor, 1),
      root_{&graph_.get_root(), objective_.rows} {
    SearchState& root = *root_.state;
    const std::size_t max_budget = objective_.input.max_leaf_count;
    use_grower([&](RolloutGrower& grower) {
        root.is_scanned = true;
        if (max_budget > 1 && grower.scanner.can_split(root)) {
            grower.histogram_builder.build_histogram(root_.histogram, root, root_.rows);
            grower.scanner.scan_state(root, root_.histogram);
            root.greedy_split = grower.scanner.find_greedy_split();
        }
        if (root.greedy_split) {
            grower.grow(root_, {*root.greedy_split}, initial_budget_factor * max_budget).merge_into(graph_, max_budget);
        }
    });
}

void TreeSearch::use_grower(FunctionRef<void(RolloutGrower&)> task) {
    cancellation_.throw_if_cancelled();
    std::unique_ptr<RolloutGrower> grower;
    if (const std::scoped_lock lock(mutex_); !idle_growers_.empty()) {
        grower = std::move(idle_growers_.back());
        idle_growers_.pop_back();
    }
    if (grower == nullptr) {
        grower = std::make_unique<RolloutGrower>(table_, objective_, graph_);
    }
    task(*grower);
    const std::scoped_lock lock(mutex_);
    idle_growers_.push_back(std::move(grower));
}

std::size_t TreeSearch::count_work() const {
    std::size_t work_count = 0;
    for (const std::unique_ptr<RolloutGrower>& grower : idle_growers_) {
        work_count += grower->histogram_builder.work_count + grower->scanner.work_count;
    }
    return work_count;
}

void TreeSearch::run_rollouts(std::span<const Visit> visits, std::optional<std::size_t> leaf_count) {
    std::vector<std::pair<const Visit*, const RolloutCandidate*>> jobs;
    for (const Visit& visit : visits) {
        for (const RolloutCandidate& candidate : visit.candidates) {
            jobs.emplace_back(&visit, &candidate);
        }
    }
    std::vector<Rollout> rollouts(jobs.size());
    parallel_for(jobs.size(), [&](std::size_t index) {
        const auto [visit, candidate] = jobs[index];
        use_grower([&](RolloutGrower& grower) {
            rollouts[index] = grower.grow(visit->node, *candidate,
                                          leaf_count.value_or(get_rollout_leaf_count(*candidate, visit->budget)));
        });
    });
    for (std::size_t index = 0; index < jobs.size(); ++index) {
        SearchState::Edge& edge = std::move(rollouts[index]).merge_into(graph_, objective_.input.max_leaf_count);
        if (const auto [visit, candidate] = jobs[index]; candidate->guide_tree.empty()) {
            edge.rollout_budget = std::max(edge.rollout_budget, visit->budget);
        } else {
            edge.guide_objective = visit->best_objective;
        }
    }
}

void TreeSearch::screen_interactions() {
    SearchState& root = *root_.state;
    if (!root.greedy_split || objective_.input.max_leaf_count < 3) {
        return;
    }
    Visit visit{root_, 0};
    use_grower([&](RolloutGrower& grower) {
        grower.scanner.scan_state(root, root_.histogram);
        const std::size_t work_per_column =
            root_.rows.size() * table_.get_columns().size() / 2 + 8 * root_.histogram.size();
        for (const std::uint32_t column :
             std::views::take(grower.scanner.rank_columns(), static_cast<int>(max_screening_work / work_per_column))) {
            visit.candidates.push_back({grower.scanner.find_balanced_split(column)});
        }
    });
    run_rollouts({&visit, 1}, 3);
    for (StateSplit& candidate : visit.candidates) {
        for (const SearchState* child : root.find_edge(candidate.split)->children) {
            candidate.gain += child->greedy_split ? child->greedy_split->gain : 0;
        }
    }
    std::ranges::stable_sort(visit.candidates, std::greater(), &StateSplit::gain);
    visit.candidates.resize(std::min(visit.candidates.size(), completed_interaction_count));
    visit.budget = objective_.input.max_leaf_count;
    run_rollouts({&visit, 1});
}

void TreeSearch::add_child_visits(const Visit& visit, const SearchState::Choice& choice,
                                  std::vector<Visit>& visits) const {
    // With two leaves the greedy split is the best, unless errors are counted.
    const std::size_t min_budget = objective_.minimizes_errors ? 2 : 3;
    choice.edge->is_visited = true;
    if (std::ranges::max(choice.budgets) < min_budget) {
        return;
    }
    std::vector<std::uint32_t> rows = visit.node.rows;
    UninitializedVector<std::uint32_t> scratch;
    const auto middle =
        rows.begin() + static_cast<std::ptrdiff_t>(table_.partition_rows(choice.edge->split, rows, scratch));
    for (std::size_t branch = 0; branch < 2; ++branch) {
        SearchState* child = choice.edge->children[branch];
        if (choice.budgets[branch] >= min_budget && (!child->is_scanned || child->greedy_split)) {
            visits.push_back({MaterializedState{child, branch == 0 ? std::vector(rows.begin(), middle)
                                                                   : std::vector(middle, rows.end())},
                              choice.budgets[branch]});
        }
    }
}

void TreeSearch::run_pass() {
    if (!root_.state->greedy_split) {
        return;
    }
    const auto seed = static_cast<std::uint64_t>(objective_.input.options.random_state);
    SearchRandom random(seed, pass_count_);
    std::vector<SearchState*> visited_states;
    std::vector<Visit> visits;
    visits.emplace_back(root_, objective_.input.max_leaf_count);
    while (!visits.empty()) {
        parallel_for(visits.size(), [&](std::size_t index) {
            use_grower([&, &visit = visits[index], &node = visits[index].node](RolloutGrower& grower) {
                if (node.histogram.empty()) {
                    grower.histogram_builder.build_histogram(node.histogram, *node.state, node.rows);
                }
                grower.scanner.scan_state(*node.state, node.histogram);
                visit.best_tree = extract_best_tree(*node.state, visit.budget);
                visit.best_objective = node.state->get_loss(visit.budget).objective;
                visit.candidates = propose_candidates(visit.best_tree, grower.scanner,
                                                      SearchRandom(seed + (pass_count_ << 32U), node.state->key));
            });
        });
        run_rollouts(visits);
        std::vector<Visit> child_visits;
        for (const Visit& visit : visits) {
            SearchState& state = *visited_states.emplace_back(visit.node.state);
            ++state.visit_count;
            const SearchState::Choice best = state.choose_split(visit.budget);
            if (best.edge == nullptr) {
                continue;
            }
            add_child_visits(visit, best, child_visits);
            if (visit.budget > 3 && pass_count_ > 0 && random.draw_fraction() < exploration_probability) {
                if (const auto other = choose_unvisited_split(state, visit.budget, best.edge->split.column);
                    other.edge) {
                    add_child_visits(visit, other, child_visits);
                }
            }
        }
        visits = std::move(child_visits);
    }
    for (SearchState* state : std::views::reverse(visited_states)) {
        for (const SearchState::Edge& edge : state->edges) {
            if (edge.is_visited) {
                state->relax_losses(edge, objective_.input.max_leaf_count);
            }
        }
    }
    ++pass_count_;
}

}  // namespace clearwood
