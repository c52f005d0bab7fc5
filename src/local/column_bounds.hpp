#pragma once

#include "local/binary_cut_scanner.hpp"
#include "local/sorted_kernels.hpp"
#include "local/sorted_node.hpp"

namespace clearwood {

/// Returns an upper bound on the gain of every split of a node. A split that attains it ends the search.
[[nodiscard]] double compute_max_gain(const Splitter& splitter, const NodeCriterion& criterion,
                                      const SortedNode::SampleStatistics& sample_statistics);

/// Upper bounds on the gain of each column's best cut at a sorted node. They are computed in single precision, several
/// times faster than the exact search, and are so tight that it usually needs only one column.
class ColumnGainBounds {
public:
    /// Prepares for a node. Bounds exist for variance, and for Gini, which sums the variances of the classes'
    /// indicators.
    void assign(const Splitter& splitter, const NodeCriterion& criterion,
                const SortedNode::SampleStatistics& sample_statistics);

    /// Fills `bounds` for the slots of `node` from `first_slot` on. A column without a bound gets infinity, and a
    /// constant column −infinity.
    void compute_bounds(const SortedNode& node, const Schema& schema, std::size_t first_slot,
                        std::span<double> bounds) const;

    [[nodiscard]] bool empty() const { return terms_.empty() && !uses_binary_scanner_; }

private:
    /// Returns false unless the node meets the conditions of `BinaryCutScanner`.
    bool assign_binary_scanner(const Splitter& splitter, const NodeCriterion& criterion,
                               std::span<const double> weight_pairs);

    BinaryCutScanner binary_scanner_;
    bool uses_binary_scanner_ = false;
    UninitializedVector<TermPair> terms_;
    UninitializedVector<double> weights_;   // By sample, with class weights.
    UninitializedVector<double> excesses_;  // By channel, then by sample.
    double gain_per_score_ = 0;
    float min_child_weight_ = 0;
    bool assigns_missing_ = false;
};

}  // namespace clearwood
