#include "evaluate/curves.hpp"

#include "binning/argsort.hpp"

namespace clearwood {

RankedPredictions::RankedPredictions(std::span<const Sample> samples, StridedView<double> scores,
                                     FunctionRef<double(const Sample&)> get_outcome, std::size_t min_group_size,
                                     const ScoringParams& params)
    : cumulative_sums_(1) {
    ArgSorter sorter;
    sorter.sort(Column({}, scores, samples.back().row + 1), samples);
    CumulativeSums sums;
    std::size_t group_end = samples.size();
    for (std::size_t rank = samples.size(); rank-- > 0;) {
        const Sample& sample = samples[sorter[rank]];
        const double outcome = get_outcome(sample);
        const auto [weight, squared_weight] = params.get_weight_sums(sample);
        sums.positive_weight += weight * outcome;
        sums.negative_weight += weight * (1 - outcome);
        sums.weight += weight;
        sums.positive_squared_weight += squared_weight * outcome;
        sums.negative_squared_weight += squared_weight * (1 - outcome);
        if (rank == 0 || (sorter.get_value(rank - 1) != sorter.get_value(rank) &&
                          std::min(group_end - rank, rank) >= min_group_size)) {
            sums.score = sorter.get_value(rank);
            cumulative_sums_.push_back(sums);
            group_end = rank;
        }
    }
}

double RankedPredictions::compute_auc() const {
    double area = 0;
    for_each_group([&](const CumulativeSums& before, const CumulativeSums& after) {
        area += (after.negative_weight - before.negative_weight) * (after.positive_weight + before.positive_weight) / 2;
    });
    return has_both_classes() ? std::min(area / (get_totals().positive_weight * get_totals().negative_weight), 1.0)
                              : blank;
}

double RankedPredictions::compute_ks_statistic() const {
    double max_distance = 0;
    for (const CumulativeSums& sums : cumulative_sums_) {
        max_distance = std::max(max_distance, sums.positive_weight / get_totals().positive_weight -
                                                  sums.negative_weight / get_totals().negative_weight);
    }
    return has_both_classes() ? max_distance : blank;
}

std::vector<Point> RankedPredictions::compute_curve(double CumulativeSums::* x_member) const {
    constexpr double min_point_distance = 0.005;
    std::vector<Point> points(1);
    for (const CumulativeSums& sums : cumulative_sums_) {
        const Point point{sums.*x_member / cumulative_sums_.back().*x_member,
                          sums.positive_weight / cumulative_sums_.back().positive_weight};
        if (point.x - points.back().x + point.y - points.back().y >= min_point_distance ||
            &sums == &cumulative_sums_.back()) {
            points.push_back(point);
        }
    }
    return points;
}

std::vector<Point> RankedPredictions::compute_roc_curve() const {
    return has_both_classes() ? compute_curve(&CumulativeSums::negative_weight) : std::vector<Point>();
}

std::vector<Point> RankedPredictions::compute_gain_curve() const {
    return cumulative_sums_.back().positive_weight > 0 &&
                   std::ranges::is_sorted(cumulative_sums_, {}, &CumulativeSums::positive_weight)
               ? compute_curve(&CumulativeSums::weight)
               : std::vector<Point>();
}

RankedPredictions rank_by_probability(std::span<const Sample> samples, std::span<const double> probabilities,
                                      std::size_t class_count, std::size_t label, const ScoringParams& params) {
    return {samples,
            {&probabilities[label], static_cast<std::ptrdiff_t>(class_count)},
            [&](const Sample& sample) { return sample.label == label ? 1.0 : 0.0; },
            1,
            params};
}

double compute_mean_auc(std::span<const double> auc_by_class) {
    double auc_sum = 0;
    double auc_count = 0;
    for (const double auc : auc_by_class) {
        auc_sum += std::isnan(auc) ? 0 : auc;
        auc_count += std::isnan(auc) ? 0 : 1;
    }
    return auc_sum / auc_count;
}

}  // namespace clearwood
