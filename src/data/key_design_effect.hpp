#pragma once

// The loss of precision from the correlation of rows in one group, or of neighbours in time.

#include "data/row_dependence.hpp"
#include "data/row_sampler.hpp"

namespace clearwood {

/// Estimates the factor by which the groups or periods of `dependence` inflate the variance of the association between
/// `target` and a typical input. It is 1 unless both are correlated between neighbouring rows (Moulton, 1986).
/// Periods must be stationary, since a trend in `target` says nothing about the correlation of its errors.
[[nodiscard]] double estimate_key_design_effect(const Dataset& dataset, const Column& target,
                                                const RowDependence& dependence, const RowSampler& sampler);

}  // namespace clearwood
