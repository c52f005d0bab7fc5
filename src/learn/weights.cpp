#include "learn/weights.hpp"

#include "core/errors.hpp"
#include "core/number_format.hpp"
#include "core/option_spelling.hpp"
#include "core/text.hpp"
#include "data/repeated_rows.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace clearwood {
namespace {

/// A double represents every integer up to 9e15.
constexpr double max_total_count = 1e15;

/// Returns Σ weight / `scale` over all shards, or the sum of the squares; no weight may exceed `scale`. The sum is in
/// fixed point, so it does not depend on the row order, and it is all-reduced as four 32-bit limbs.
double sum_scaled_weights(double scale, const Samples& samples, const Communicator& communicator,
                          bool sums_squares = false) {
    constexpr double fixed_point_one = 0x1p62;
    __uint128_t total = 0;
    for (const Sample& sample : samples) {
        const double weight = sample.weight / scale;
        total += static_cast<std::uint64_t>((sums_squares ? weight * weight : weight) * fixed_point_one);
    }
    std::vector<double> limbs;
    for (const unsigned shift : {96, 64, 32, 0}) {
        limbs.push_back(static_cast<std::uint32_t>(total >> shift));
    }
    total = 0;
    for (const double limb : communicator.all_reduce(Communicator::ReduceOp::sum, std::move(limbs))) {
        total = (total << 32U) + static_cast<std::uint64_t>(limb);
    }
    return static_cast<double>(total) / fixed_point_one;
}

/// What the rows show about their integer weights.
enum class IntegerWeights : std::uint8_t { count_table, row_counts, survey_weights };

/// Counts are large only if rows often repeat by chance, and the table then covers much of the possible combinations.
/// Large weights on any other table are taken for a survey's.
IntegerWeights classify_integer_weights(const Samples& samples, WeightedColumns columns,
                                        const Communicator& communicator) {
    constexpr double max_small_weight = 20;
    constexpr double min_survey_rows = 25;
    if (columns.target == nullptr) {
        return IntegerWeights::row_counts;
    }
    const RowSampler sampler(samples, communicator);
    const double row_count = sampler.get_total_count();
    const auto count_above = [&](double weight) {
        const auto count = std::ranges::count_if(samples, [&](const Sample& sample) { return sample.weight > weight; });
        return static_cast<double>(count);
    };
    const std::vector<double> counts =
        communicator.all_reduce(Communicator::ReduceOp::sum, {count_above(1), count_above(max_small_weight)});
    if (counts[0] > 0 && is_aggregated_table(columns.inputs, *columns.target, sampler)) {
        return IntegerWeights::count_table;
    }
    return row_count >= min_survey_rows && 2 * counts[1] > row_count ? IntegerWeights::survey_weights
                                                                     : IntegerWeights::row_counts;
}

}  // namespace

std::string choose_weight_column(const std::string& name, const Schema& schema, const Table& table) {
    return name.empty() && table.find(schema.weight_column) ? schema.weight_column : name;
}

bool are_survey_weights(const Samples& samples, WeightedColumns columns) {
    return classify_integer_weights(samples, columns, {}) == IntegerWeights::survey_weights;
}

WeightSummary apply_sample_weights(Samples& samples, const Column& weight_column, std::optional<WeightKind> kind,
                                   Notes& notes, const Communicator& communicator, WeightedColumns columns) {
    const std::string quoted_name = quote_string(weight_column.field().name);
    if (weight_column.field().kind != Kind::numeric) {
        throw_data_error("weight column {} must be numeric", quoted_name);
    }
    bool are_all_integers = true;
    double max_weight = 0;
    for (Sample& sample : samples) {
        const double weight = sample.weight = weight_column[sample.row];
        if (!std::isfinite(weight) || weight < 0) {
            throw_data_error("row {} of weight column {} is {}, expected a finite weight of 0 or more",
                             format_count(sample.row + 1.0), quoted_name,
                             std::isnan(weight) ? "missing" : format_shortest(weight));
        }
        are_all_integers = are_all_integers && weight == std::floor(weight);
        max_weight = std::max(max_weight, weight);
    }
    const std::vector<double> global_maxima =
        communicator.all_reduce(Communicator::ReduceOp::max, {max_weight, are_all_integers ? 0.0 : 1.0});
    max_weight = global_maxima[0];
    are_all_integers = global_maxima[1] == 0;
    if (max_weight == 0) {
        throw_data_error("all weights in column {} are zero; expected at least one positive weight", quoted_name);
    }
    std::erase_if(samples, [](const Sample& sample) { return sample.weight == 0; });

    const std::optional<IntegerWeights> integer_weights =
        are_all_integers && kind != WeightKind::relative
            ? std::optional(classify_integer_weights(samples, columns, communicator))
            : std::nullopt;
    const bool is_survey = integer_weights == IntegerWeights::survey_weights;
    if (kind.value_or(are_all_integers && !is_survey ? WeightKind::counts : WeightKind::relative) ==
        WeightKind::relative) {
        const double sample_count =
            communicator.all_reduce(Communicator::ReduceOp::sum, {static_cast<double>(samples.size())})[0];
        const double mean_scaled_weight = sum_scaled_weights(max_weight, samples, communicator) / sample_count;
        const double mean_square = sum_scaled_weights(max_weight, samples, communicator, true) / sample_count;
        for (Sample& sample : samples) {
            sample.weight =
                std::max(sample.weight / max_weight / mean_scaled_weight, std::numeric_limits<double>::min());
        }
        notes.emplace_back(
            NoteCode::weights_are_relative, Severity::info,
            format_text("The weights in {} are treated as relative and rescaled to mean 1.{}", quoted_name,
                        is_survey ? format_text(" They are large integers, but the rows are not an aggregated table. "
                                                "Set {} if they count rows.",
                                                format_option("weight_kind", "counts"))
                                  : ""));
        return {{.are_counts = false, .design_effect = mean_square / (mean_scaled_weight * mean_scaled_weight)},
                sample_count};
    }
    // Scaling by a power of two keeps integer weights exact.
    const double scale = std::ldexp(2.0, std::ilogb(max_weight));
    const double total =
        max_weight > max_total_count ? max_weight : sum_scaled_weights(scale, samples, communicator) * scale;
    if (total > max_total_count) {
        throw_data_error("the weights in column {} sum to more than {:g}, the limit for counts; set {}", quoted_name,
                         max_total_count, format_option("weight_kind", "relative"));
    }
    notes.emplace_back(
        NoteCode::weights_are_counts, Severity::info,
        format_text(
            "The weights in {} are treated as counts, with a total of {} rows.{}", quoted_name, format_count(total),
            kind || integer_weights == IntegerWeights::count_table
                ? ""
                : format_text(" Set {} if they are sampling weights.", format_option("weight_kind", "relative"))));
    return {{}, total, integer_weights == IntegerWeights::count_table};
}

}  // namespace clearwood
