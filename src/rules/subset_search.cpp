#include "rules/subset_search.hpp"

#include "core/parallel.hpp"
#include "rules/description_length.hpp"

#include <queue>

namespace clearwood {

void RuleSubsetSearch::toggle_rule(std::size_t rule_index) {
    RuleState& state = rules_[rule_index];
    state.is_selected = !state.is_selected;
    selected_count_ = state.is_selected ? selected_count_ + 1 : selected_count_ - 1;
    ++version_;
    for (const BitsetWord& word : state.cover) {
        dirty_words_[word.index] = {dirty_words_[word.index].row_mask | word.bits, version_};
        update_predictions(rule_index, word);
    }
}

void RuleSubsetSearch::toggle_all_rules() {
    for (std::size_t rule_index = 0; rule_index < rules_.size(); ++rule_index) {
        toggle_rule(rule_index);
    }
}

double RuleSubsetSearch::compute_loss_delta(std::size_t rule_index) {
    RuleState& state = rules_[rule_index];
    double loss_delta = 0;
    for (std::size_t word_index = 0; word_index < state.cover.size(); ++word_index) {
        const auto [dirty_rows, modified_version] = dirty_words_[state.cover[word_index].index];
        if ((dirty_rows & state.cover[word_index].bits) != 0 && modified_version > state.evaluated_version) {
            state.loss_deltas[word_index] = compute_word_loss_delta(rule_index, state.cover[word_index]);
        }
        loss_delta += state.loss_deltas[word_index];
    }
    state.evaluated_version = version_;
    return loss_delta;
}

// Lazy greedy search: a toggle is re-evaluated only when it reaches the top of the queue, so a round costs little more
// than one pass over the covers, however many rules it toggles.
void RuleSubsetSearch::minimize_description_length(std::span<const double> rule_bits, double bits_per_loss,
                                                   const ProgressTracker& progress, const TraceLogger& trace,
                                                   FunctionRef<std::string(std::size_t)> format_rule) {
    constexpr int max_rounds = 12;
    // An addition must save more than the margin, while a removal may cost up to half of it. This prevents cycles.
    constexpr double margin_bits = 0.005;
    const auto compute_saved_bits = [&](std::size_t rule_index) {
        // The order of s rules is irrelevant, which saves log2 s! bits.
        const bool is_removal = is_selected(rule_index);
        const double net_bits =
            std::max(rule_bits[rule_index] - std::log2(selected_count_ + (is_removal ? 0 : 1)), 0.0);
        return (is_removal ? theory_weight * net_bits + margin_bits / 2 : -theory_weight * net_bits - margin_bits) -
               compute_loss_delta(rule_index) * bits_per_loss;
    };
    std::vector<double> saved_bits(rule_bits.size());
    bool has_changed = true;
    for (int round = 0; has_changed && round < max_rounds; ++round) {
        progress.throw_if_cancelled();
        parallel_for(rule_bits.size(),
                     [&](std::size_t rule_index) { saved_bits[rule_index] = compute_saved_bits(rule_index); });
        std::ranges::fill(dirty_words_, DirtyWord{.row_mask = 0});
        const auto has_lower_priority = [&](std::size_t left, std::size_t right) {
            return std::pair(saved_bits[left], right) < std::pair(saved_bits[right], left);
        };
        std::priority_queue<std::size_t, std::vector<std::size_t>, decltype(has_lower_priority)> toggle_queue(
            has_lower_priority);
        for (std::size_t rule_index = 0; rule_index < rule_bits.size(); ++rule_index) {
            if (saved_bits[rule_index] > 0) {
                toggle_queue.push(rule_index);
            }
        }
        has_changed = !toggle_queue.empty();
        while (!toggle_queue.empty()) {
            const std::size_t rule_index = toggle_queue.top();
            toggle_queue.pop();
            saved_bits[rule_index] = compute_saved_bits(rule_index);
            if (saved_bits[rule_index] > 0 && !toggle_queue.empty() &&
                has_lower_priority(rule_index, toggle_queue.top())) {
                toggle_queue.push(rule_index);
            } else if (saved_bits[rule_index] > 0) {
                toggle_rule(rule_index);
                if (trace) {
                    trace.log("  {} {}, which saves {:.1f} bits", is_selected(rule_index) ? "Add" : "Remove",
                              format_rule(rule_index), saved_bits[rule_index]);
                }
            }
        }
    }
}

}  // namespace clearwood
