#pragma once

// Adjusts probabilities from the class frequencies of a table to `Options::priors`, by Bayes' rule.

#include <clearwood/model.hpp>

#include <span>

namespace clearwood {

/// Throws unless `options.priors` names only `declared_classes`, and is a distribution over the classes of `schema`,
/// which are those with training rows.
void validate_priors(const std::vector<std::string>& declared_classes, const Schema& schema, const Options& options);

/// Returns the prior of each class divided by its frequency in `class_totals`, or an empty vector without priors.
/// The classes that `options.priors` omits share the remainder in proportion to their totals. Multiplying the row
/// weights by the result preserves their sum.
[[nodiscard]] std::vector<double> compute_prior_weights(const Schema& schema, const Options& options,
                                                        std::span<const double> class_totals);

/// Adjusts every probability of `model` to `options.priors`, and keeps its monotonic constraints. `options` comes from
/// `resolve_constraint_options`. `class_weights` are those that the probabilities include, and may be empty.
/// `held_out_predictions` has consecutive probability vectors, which are adjusted as those of the first member.
void apply_priors(Model& model, const Options& options, std::span<const double> class_weights,
                  std::span<double> held_out_predictions = {});

/// If `model` has soft voting, sets each rule's class from its probabilities and the model's threshold or costs.
void update_rule_labels(Model& model);

}  // namespace clearwood
