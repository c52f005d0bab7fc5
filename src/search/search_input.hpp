#pragma once

#include "core/splitmix.hpp"
#include "grow/backend.hpp"

#include <span>
#include <vector>

namespace clearwood {

/// The training rows of the lookahead learner, renumbered from 0, and the limits on its tree.
struct SearchInput {
    SearchInput(const Backend& training_backend, const SubtreeTask& root_task, GrowthParams growth_params,
                const Options& training_options);

    [[nodiscard]] const Dataset& get_dataset() const { return backend.dataset(); }
    [[nodiscard]] std::size_t get_class_count() const { return backend.schema().classes(); }
    [[nodiscard]] std::size_t get_column_count() const { return backend.schema().inputs.size(); }
    /// Returns the number of values in a prediction: a probability for each class, or a mean.
    [[nodiscard]] std::size_t get_output_count() const { return std::max(get_class_count(), 1UZ); }
    /// Returns the factor on a class in the loss, from its class weight and costs.
    [[nodiscard]] double get_class_scale(std::size_t label) const {
        return params.class_weights.empty() ? 1 : params.class_weights[label];
    }
    /// Returns the weight of one of the `effective_row_count` rows.
    [[nodiscard]] double get_mean_weight() const { return root.statistics.get_weight() / effective_row_count; }
    /// Returns the folds of validation, in the numbering of `samples`. Each has training and test rows.
    [[nodiscard]] std::vector<TrainTestSamples> make_folds() const;

    const Backend& backend;
    const SubtreeTask& root;
    GrowthParams params;
    const Options& options;
    std::size_t max_leaf_count;
    Samples samples;              ///< Those of `root`, each with its index as its row.
    std::vector<double> targets;  ///< Regression: (target − `target_center`) / `target_scale`, which is in [−1, 1].
    double target_center = 0;
    double target_scale = 1;
    double target_kurtosis = 0;  ///< 0 in classification.
    /// The number of independent rows of equal weight that would give a mean the same variance.
    double effective_row_count = 0;
    bool is_count_table = false;  ///< Whether a weight is a number of independent rows.
    double design_effect = 1;     ///< The factor by which the dependence of the rows raises a variance.
};

inline constexpr int default_lookahead_leaf_count = 16;

/// The SplitMix64 generator, whose output is the same on every platform.
class SearchRandom {
public:
    SearchRandom(std::uint64_t seed, std::uint64_t stream) : state_(mix_bits(mix_bits(seed) + stream)) {}

    std::uint64_t draw_bits() { return mix_bits(state_ += splitmix_increment); }
    /// `count` is from 1 to 2³².
    std::size_t draw_index(std::size_t count) { return ((draw_bits() >> 32U) * count) >> 32U; }
    double draw_fraction() { return static_cast<double>(draw_bits() >> 11U) * 0x1p-53; }

private:
    std::uint64_t state_;
};

}  // namespace clearwood
