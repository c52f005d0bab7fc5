#include "search/search_validation.hpp"

#include "core/parallel.hpp"
#include "search/tree_search.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

namespace clearwood {
namespace {

/// The penalties fall from 1, which leaves a single leaf, by this factor; the last is 0.
constexpr double penalty_ratio = 0.6;
constexpr std::size_t penalty_count = 24;
// Three margins, in standard errors of a paired difference in held-out loss.
/// A tree must beat a single leaf by this much, or only splits far beyond chance are kept.
constexpr double signal_margin = 2.5;
/// Or the forest must reach this z-score. Folds share training rows, so on noise its variance is up to 2.
constexpr double min_signal_score = 3.2;
/// The largest penalty within this margin of the best is selected.
constexpr double size_margin = 0.3;
/// With distillation, the penalty is multiplied by the training rows' fraction of the weight, but by at least this. The
/// final forest has the trees of every fold, so less of a small gain is noise than in validation.
constexpr double min_distilled_penalty_factor = 0.2;
/// The quick search overfits less than the final one, and a fold's forest is small, so distillation is preferred unless
/// it loses by this much.
constexpr double distillation_margin = 4;
// If the forest is no better than the plain tree, the margin falls between these two, up to `reliable_row_count` rows.
constexpr double max_weak_teacher_margin = 2;
constexpr double min_weak_teacher_margin = -1;
constexpr double reliable_row_count = 2000;
/// In rows. Isolating one misclassified row lowers the Brier score by up to 2, however little noise there is.
constexpr double min_chance_gain = 3;

double get_leaf_penalty(std::size_t step) {
    double penalty = step + 1 < penalty_count ? 1 : 0;
    for (std::size_t index = 0; index < step; ++index) {
        penalty *= penalty_ratio;
    }
    return penalty;
}

/// The held-out rows of one fold under each penalty.
struct FoldLosses {
    std::map<std::size_t, std::vector<float>> losses_by_budget;  ///< Of each test row.
    std::vector<std::size_t> budget_by_step;
};

FoldLosses evaluate_search_fold(const SearchTable& table, const TreeSearch& search,
                                std::span<const Sample> test_samples) {
    const SearchObjective& objective = search.get_objective();
    const double mean_weight = objective.input.get_mean_weight();
    FoldLosses result;
    for (std::size_t step = 0; step < penalty_count; ++step) {
        const std::size_t budget = search.get_graph().select_budget(get_leaf_penalty(step));
        if (std::vector<float>& losses = result.losses_by_budget[budget]; losses.empty()) {
            const std::vector<SearchTreeNode> nodes = extract_best_tree(search.get_graph().get_root(), budget);
            for (const Sample& sample : test_samples) {
                const SearchTreeNode* node = nodes.data();
                while (node->split != nullptr) {
                    node = &nodes[node->first_child + table.find_branch(*node->split, sample.row)];
                }
                losses.push_back(static_cast<float>(
                    objective.compute_sample_loss(node->state->sums, node->state->bounds, sample) / mean_weight));
            }
        }
        result.budget_by_step.push_back(budget);
    }
    return result;
}

/// Returns the lowest penalty at which the tree of every fold is a single leaf.
double find_min_single_leaf_penalty(std::span<const FoldLosses> folds) {
    std::size_t step = 0;
    while (step + 1 < penalty_count &&
           std::ranges::all_of(folds, [&](const FoldLosses& fold) { return fold.budget_by_step[step + 1] == 1; })) {
        ++step;
    }
    return get_leaf_penalty(step);
}

/// The held-out losses of the plain or the distilled search, at one penalty.
struct HeldOutLosses {
    std::span<const FoldLosses> folds;
    std::size_t step;

    [[nodiscard]] std::span<const float> get_losses(std::size_t fold) const {
        return folds[fold].losses_by_budget.at(folds[fold].budget_by_step[step]);
    }
    [[nodiscard]] double compute_total() const {
        double total = 0;
        for (std::size_t fold = 0; fold < folds.size(); ++fold) {
            total = std::ranges::fold_left(get_losses(fold), total, std::plus());
        }
        return total;
    }
};

class LossComparator {
public:
    LossComparator(const SearchInput& input, std::span<const TrainTestSamples> folds) : input_(input), folds_(folds) {}

    /// Returns true if the loss of `first` is below that of `second` by more than `margin` standard errors.
    [[nodiscard]] bool is_lower(const HeldOutLosses& first, const HeldOutLosses& second, double margin) const {
        double sum = 0;
        double sum_of_squares = 0;
        double count = 0;
        for (std::size_t fold = 0; fold < folds_.size(); ++fold) {
            for (const auto& [first_loss, second_loss, sample] :
                 std::views::zip(first.get_losses(fold), second.get_losses(fold), folds_[fold].test)) {
                const double difference = second_loss - first_loss;
                const double copies = input_.is_count_table ? sample.weight : 1;
                sum += difference;
                sum_of_squares += difference * difference / copies;
                count += copies;
            }
        }
        const double variance = std::max(sum_of_squares - sum * sum / count, 0.0);
        return sum > margin * std::sqrt(variance * input_.design_effect);
    }

    [[nodiscard]] HeldOutLosses select_step(std::span<const FoldLosses> folds) const {
        const auto compute_total = [&](std::size_t step) { return HeldOutLosses{folds, step}.compute_total(); };
        const HeldOutLosses best{folds, std::ranges::min(std::views::iota(0UZ, penalty_count), {}, compute_total)};
        HeldOutLosses selected{folds, 0};
        while (is_lower(best, selected, size_margin)) {
            ++selected.step;
        }
        return selected;
    }

private:
    const SearchInput& input_;
    std::span<const TrainTestSamples> folds_;
};

/// Returns a leaf penalty that the best split of pure noise rarely exceeds, in a tree whose loss is
/// `unexplained_fraction` of a single leaf's.
/// The gain of a fixed split on noise is σ²·χ²(d)/d, whose tail is bounded as in Laurent and Massart (2000).
double compute_chance_penalty(const SearchTable& table, const SearchObjective& objective, double unexplained_fraction) {
    const ChannelSums& sums = objective.total_sums;
    const double log_split_count = std::ceil(std::log(static_cast<double>(table.get_slot_count() + 1)));
    const double ratio = log_split_count / objective.compute_degrees_of_freedom(sums);
    double gain = unexplained_fraction * (1 + 2 * std::sqrt(ratio) + 2 * ratio);
    if (const double root_loss = objective.compute_leaf_loss(sums, objective.root_bounds).squared;
        objective.input.get_class_count() > 0 && root_loss > 0) {
        gain = std::max(gain, min_chance_gain * sums[0][loss_weight_channel] / root_loss);
    }
    return gain / objective.input.effective_row_count;
}

}  // namespace

ValidationResult validate_search(const SearchInput& input, const SearchTable& table,
                                 std::span<const TrainTestSamples> folds, bool tries_plain,
                                 const DistilledRows* distilled_rows, double noise_fraction, const Monitor& monitor) {
    std::vector<FoldLosses> plain_folds(tries_plain ? folds.size() : 0);
    std::vector<FoldLosses> distilled_folds(distilled_rows != nullptr ? folds.size() : 0);
    parallel_for(plain_folds.size() + distilled_folds.size(), [&](std::size_t job) {
        const std::size_t fold = job % folds.size();
        const bool is_distilled = job < distilled_folds.size();
        TreeSearch search(
            table,
            SearchObjective(input, folds[fold].train,
                            is_distilled ? distilled_rows->get_fold_targets(fold) : SoftTargets{}, noise_fraction),
            monitor);
        if (!is_distilled) {
            search.screen_interactions();
        }
        (is_distilled ? distilled_folds : plain_folds)[fold] = evaluate_search_fold(table, search, folds[fold].test);
    });

    const LossComparator comparator(input, folds);
    const HeldOutLosses single_leaf{tries_plain ? plain_folds : distilled_folds, 0};
    const HeldOutLosses plain = comparator.select_step(single_leaf.folds);
    const HeldOutLosses distilled = distilled_rows != nullptr ? comparator.select_step(distilled_folds) : plain;
    const auto compute_relative_loss = [&](const HeldOutLosses& losses) {
        return losses.compute_total() / single_leaf.compute_total();
    };
    const bool is_teacher_weak =
        distilled_rows != nullptr && distilled_rows->get_teacher().unexplained_fraction >= compute_relative_loss(plain);
    const double reliability = std::min(input.effective_row_count / reliable_row_count, 1.0);
    const double margin = is_teacher_weak ? std::lerp(max_weak_teacher_margin, min_weak_teacher_margin, reliability)
                                          : distillation_margin;
    ValidationResult result{
        .prefers_distillation = distilled_rows != nullptr && !comparator.is_lower(plain, distilled, margin),
        .plain_loss = tries_plain ? compute_relative_loss(plain) : blank,
        .distilled_loss = distilled_rows != nullptr ? compute_relative_loss(distilled) : blank};
    const HeldOutLosses& selected = result.prefers_distillation ? distilled : plain;
    const SearchObjective objective(input, input.samples, {}, noise_fraction);
    result.leaf_penalty = get_leaf_penalty(selected.step);
    result.prunes_folds = std::ranges::any_of(selected.folds, [&](const FoldLosses& fold) {
        return fold.budget_by_step[selected.step] != fold.budget_by_step.back();
    });
    // If no fold was pruned, a wide range of penalties ties, and the final tree may have weaker leaves than any fold's.
    // On a large table with little noise, a leaf that gains far more than chance is kept despite the folds.
    const bool is_chance_reliable = distilled_rows == nullptr && result.plain_loss < max_unregularized_noise_fraction;
    if (result.prefers_distillation || !result.prunes_folds || is_chance_reliable) {
        result.leaf_penalty =
            std::min(result.leaf_penalty, compute_chance_penalty(table, objective, compute_relative_loss(selected)));
    }
    if (result.prefers_distillation) {
        result.leaf_penalty *= std::max(distilled_rows->compute_training_fraction(), min_distilled_penalty_factor);
    }
    if (!comparator.is_lower(selected, {selected.folds, 0}, signal_margin) &&
        (distilled_rows == nullptr || distilled_rows->get_teacher().signal_score < min_signal_score)) {
        result.prefers_distillation = !tries_plain;
        result.leaf_penalty =
            std::max(compute_chance_penalty(table, objective, 1), find_min_single_leaf_penalty(single_leaf.folds));
    }
    return result;
}

}  // namespace clearwood
