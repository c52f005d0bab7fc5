#include "rules/classification_search.hpp"

#include "model/leaf_prediction.hpp"
#include "prune/loss.hpp"

#include <array>

namespace clearwood {
namespace {

/// First-match prediction. Each rule has a score that decreases with its index, so the highest score wins.
class OrderedListSearch final : public ClassificationSubsetSearch {
public:
    OrderedListSearch(std::span<const CandidateRule> rules, const CostWeightedSamples& weighted_samples)
        : ClassificationSubsetSearch(rules, weighted_samples),
          rule_words_(weighted_samples.samples.size() / BitsetWord::bit_count + 1) {}

private:
    struct RuleWord {
        ScoredLabel scored_label;
        std::uint64_t bits;
    };

    [[nodiscard]] ScoredLabel get_rule_scored_label(std::size_t rule_index) const {
        return make_scored_label(rules_.size() - rule_index, rules_[rule_index].label);
    }

    [[nodiscard]] double compute_word_loss_delta(std::size_t rule_index, const BitsetWord& rows) const override {
        const ScoredLabel rule_scored_label = get_rule_scored_label(rule_index);
        double loss_delta = 0;
        for_each_set_bit(rows, [&](std::size_t sample_index) {
            const auto [first, second] = top_two_[sample_index];
            loss_delta += compute_sample_loss_delta(
                sample_index, get_label(first == rule_scored_label ? second : std::max(first, rule_scored_label)));
        });
        return loss_delta;
    }

    void update_predictions(std::size_t rule_index, const BitsetWord& rows) override {
        const ScoredLabel rule_scored_label = get_rule_scored_label(rule_index);
        std::vector<RuleWord>& rule_words = rule_words_[rows.index];
        const auto insert_label = [&](ScoredLabel scored_label, std::uint64_t bits) {
            for_each_set_bit(BitsetWord{rows.index, bits},
                             [&](std::size_t sample_index) { top_two_[sample_index].insert(scored_label); });
        };
        if (is_selected(rule_index)) {
            rule_words.push_back({rule_scored_label, rows.bits});
            insert_label(rule_scored_label, rows.bits);
        } else {
            std::erase_if(rule_words,
                          [&](const RuleWord& rule_word) { return rule_word.scored_label == rule_scored_label; });
            for_each_set_bit(rows, [&](std::size_t sample_index) { top_two_[sample_index] = {}; });
            std::ranges::for_each(rule_words, [&](const RuleWord& rule_word) {
                insert_label(rule_word.scored_label, rule_word.bits & rows.bits);
            });
        }
        for_each_set_bit(rows, [&](std::size_t sample_index) {
            predictions_[sample_index] = get_label(top_two_[sample_index].first);
        });
    }

    std::vector<std::vector<RuleWord>> rule_words_;  // By word: the covers of the selected rules.
};

/// Voting prediction. Each matching rule adds its vote to its class, and the score of a class is its vote total.
class VotingSearch final : public ClassificationSubsetSearch {
public:
    VotingSearch(std::span<const CandidateRule> rules, const CostWeightedSamples& weighted_samples)
        : ClassificationSubsetSearch(rules, weighted_samples),
          vote_totals_(weighted_samples.samples.size() / BitsetWord::bit_count + 1) {
        std::ranges::transform(rules, std::back_inserter(votes_),
                               [](const CandidateRule& rule) { return rule.coverage.compute_vote(); });
    }

private:
    using RowTotals = std::array<std::uint32_t, BitsetWord::bit_count>;

    /// Vote totals for the rows of one word. Only the classes that have received a vote in that word are stored.
    struct VoteTotals {
        std::vector<std::uint32_t> labels;
        std::vector<RowTotals> totals;

        [[nodiscard]] std::size_t find_label(std::uint32_t label) const {
            return std::ranges::find(labels, label) - labels.begin();
        }
    };

    /// Returns the prediction for a sample if the votes for `label` summed to `vote_total`.
    [[nodiscard]] std::int32_t predict_with_votes(std::size_t sample_index, std::uint32_t label,
                                                  std::uint32_t vote_total) const {
        const auto [first, second] = top_two_[sample_index];
        const ScoredLabel best_other_label = std::cmp_equal(get_label(first), label) ? second : first;
        return weighted_samples_.dataset.costs.empty() || best_other_label == 0
                   ? get_label(std::max(best_other_label, make_scored_label(vote_total, label)))
                   : predict_min_cost_with_votes(sample_index, label, vote_total);
    }

    [[nodiscard]] std::int32_t predict_min_cost_with_votes(std::size_t sample_index, std::uint32_t label,
                                                           std::uint32_t vote_total) const {
        thread_local std::vector<double> probabilities;
        probabilities.assign(weighted_samples_.class_scales.size(), 0);
        const VoteTotals& vote_totals = vote_totals_[sample_index / BitsetWord::bit_count];
        for (std::size_t label_index = 0; label_index < vote_totals.labels.size(); ++label_index) {
            probabilities[vote_totals.labels[label_index]] =
                vote_totals.totals[label_index][sample_index % BitsetWord::bit_count];
        }
        probabilities[label] = vote_total;
        const double max_vote_total = std::ranges::max(probabilities);
        std::ranges::for_each(probabilities, [&](double& probability) { probability /= max_vote_total; });
        return choose_label(probabilities, weighted_samples_.dataset.costs);
    }

    [[nodiscard]] double compute_word_loss_delta(std::size_t rule_index, const BitsetWord& rows) const override {
        static constexpr RowTotals no_votes{};
        const std::uint32_t label = rules_[rule_index].label;
        const VoteTotals& vote_totals = vote_totals_[rows.index];
        const std::size_t label_index = vote_totals.find_label(label);
        const RowTotals& totals = label_index < vote_totals.totals.size() ? vote_totals.totals[label_index] : no_votes;
        const std::uint32_t vote_delta = is_selected(rule_index) ? -votes_[rule_index] : votes_[rule_index];
        double loss_delta = 0;
        for_each_set_bit(rows, [&](std::size_t sample_index) {
            loss_delta += compute_sample_loss_delta(
                sample_index,
                predict_with_votes(sample_index, label, totals[sample_index % BitsetWord::bit_count] + vote_delta));
        });
        return loss_delta;
    }

    void update_predictions(std::size_t rule_index, const BitsetWord& rows) override {
        const std::uint32_t label = rules_[rule_index].label;
        VoteTotals& vote_totals = vote_totals_[rows.index];
        const std::size_t label_index = vote_totals.find_label(label);
        if (label_index == vote_totals.labels.size()) {
            vote_totals.labels.push_back(label);
            vote_totals.totals.emplace_back();
        }
        for_each_set_bit(rows, [&](std::size_t sample_index) {
            std::uint32_t& vote_total = vote_totals.totals[label_index][sample_index % BitsetWord::bit_count];
            const std::uint32_t previous_total = vote_total;
            vote_total += is_selected(rule_index) ? votes_[rule_index] : -votes_[rule_index];
            predictions_[sample_index] = predict_with_votes(sample_index, label, vote_total);
            if (TopTwo& top_two = top_two_[sample_index];
                make_scored_label(std::max(previous_total, vote_total), label) >= top_two.second) {
                top_two = {};
                for (std::size_t index = 0; index < vote_totals.labels.size(); ++index) {
                    top_two.insert(make_scored_label(vote_totals.totals[index][sample_index % BitsetWord::bit_count],
                                                     vote_totals.labels[index]));
                }
            }
        });
    }

    std::vector<std::uint32_t> votes_;     // By rule.
    std::vector<VoteTotals> vote_totals_;  // By word.
};

}  // namespace

std::unique_ptr<ClassificationSubsetSearch> ClassificationSubsetSearch::create(
    std::span<const CandidateRule> rules, const CostWeightedSamples& weighted_samples, RuleSet::Combine combine) {
    if (combine == RuleSet::Combine::first) {
        return std::make_unique<OrderedListSearch>(rules, weighted_samples);
    }
    return std::make_unique<VotingSearch>(rules, weighted_samples);
}

ClassificationSubsetSearch::ClassificationSubsetSearch(std::span<const CandidateRule> rules,
                                                       const CostWeightedSamples& weighted_samples)
    : RuleSubsetSearch(rules, weighted_samples.samples.size()),
      rules_(rules),
      weighted_samples_(weighted_samples),
      top_two_(weighted_samples.samples.size()),
      predictions_(weighted_samples.samples.size(), -1),
      mean_costs_(compute_mean_costs(weighted_samples.dataset)) {
    std::ranges::replace(mean_costs_, 0.0, 1.0);  // They are divisors, and the costs of such a class are all 0.
}

double ClassificationSubsetSearch::compute_error_weight() const {
    double error_weight = 0;
    for (std::size_t sample_index = 0; sample_index < predictions_.size(); ++sample_index) {
        error_weight += compute_sample_loss(sample_index, predictions_[sample_index]);
    }
    return error_weight;
}

void ClassificationSubsetSearch::set_default_class(std::int32_t label) {
    default_class_ = label;
    invalidate_loss_deltas();
}

}  // namespace clearwood
