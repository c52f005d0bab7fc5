#pragma once

// Local search for the subset of rules with the minimum description length.

#include "core/function_ref.hpp"
#include "core/progress.hpp"
#include "core/uninitialized_vector.hpp"
#include "grow/trace.hpp"
#include "rules/sparse_bitset.hpp"

namespace clearwood {

/// Initially no rule is selected. A subclass defines the predictions of the selected rules and their loss.
class RuleSubsetSearch {
public:
    /// Each element of `rules` has a `cover` of indices below `sample_count`, which must outlive the search.
    template <class Rules>
    RuleSubsetSearch(const Rules& rules, std::size_t sample_count)
        : dirty_words_(sample_count / BitsetWord::bit_count + 1) {
        for (const auto& rule : rules) {
            rules_.push_back({.cover = rule.cover, .loss_deltas = UninitializedVector<double>(rule.cover.size())});
        }
    }
    virtual ~RuleSubsetSearch() = default;

    [[nodiscard]] bool is_selected(std::size_t rule_index) const { return rules_[rule_index].is_selected; }
    void toggle_rule(std::size_t rule_index);
    void toggle_all_rules();

    /// Toggles rules, the largest saving first, until no toggle shortens the description. `rule_bits` is the cost of
    /// each rule, and `bits_per_loss` the cost of one unit of loss. `format_rule` names a rule in `trace`.
    void minimize_description_length(std::span<const double> rule_bits, double bits_per_loss,
                                     const ProgressTracker& progress, const TraceLogger& trace,
                                     FunctionRef<std::string(std::size_t rule_index)> format_rule);

protected:
    /// Must be called when the loss changes for any reason other than `toggle_rule`.
    void invalidate_loss_deltas() { std::ranges::fill(dirty_words_, DirtyWord{.modified_version = ++version_}); }

private:
    /// A cached loss delta is recomputed only if a toggle has since affected one of the rule's rows in that word.
    struct DirtyWord {
        std::uint64_t row_mask = ~std::uint64_t{0};  ///< Rows affected since all rules were last evaluated.
        std::size_t modified_version = 1;            ///< `version_` at the last toggle that affected the word.
    };
    struct RuleState {
        std::span<const BitsetWord> cover;
        UninitializedVector<double> loss_deltas;  ///< By word of the cover.
        std::size_t evaluated_version = 0;
        bool is_selected = false;
    };

    /// Returns the increase in the loss on `rows`, a word of the rule's cover, if the rule were toggled. Thread-safe.
    [[nodiscard]] virtual double compute_word_loss_delta(std::size_t rule_index, const BitsetWord& rows) const = 0;
    /// Called for each word of a rule's cover after the rule is toggled.
    virtual void update_predictions(std::size_t rule_index, const BitsetWord& rows) = 0;

    [[nodiscard]] double compute_loss_delta(std::size_t rule_index);

    std::size_t version_ = 1;
    std::vector<DirtyWord> dirty_words_;  // By word.
    std::vector<RuleState> rules_;
    std::size_t selected_count_ = 0;
};

}  // namespace clearwood
