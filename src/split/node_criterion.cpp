#include "split/node_criterion.hpp"

#include "split/criteria.hpp"

namespace clearwood {

void NodeCriterion::assign(Impurity impurity_kind, const NodeStatistics& node_statistics,
                           std::span<const double> class_weights) {
    kind = impurity_kind;
    row_count = node_statistics.row_count;
    center = node_statistics.encoding.center;
    min_target = node_statistics.min_target;
    max_target = node_statistics.max_target;
    // Half a step per row, in this encoding and in a child's, and a few steps for the arithmetic on the sums.
    sum_error = static_cast<double>(row_count + 8) * node_statistics.encoding.sum_quantizer.step();
    source_channels.clear();
    totals.clear();
    scales.clear();
    for (std::uint32_t source_channel = 0; source_channel < node_statistics.sums.size(); ++source_channel) {
        if (!is_classification() || node_statistics.sums[source_channel] > 0) {
            source_channels.push_back(source_channel);
            totals.push_back(node_statistics.sums[source_channel]);
            scales.push_back(class_weights.empty() ? 1 : class_weights[source_channel]);
        }
    }
    zero_sums.resize(std::max(zero_sums.size(), channel_count()));
    weight = 0;
    for (std::size_t channel = 0; channel < weight_channel_count(); ++channel) {
        weight += totals[channel];
    }
    impurity = compute_impurity(*this, totals.data());
}

}  // namespace clearwood
