#include "linear/regression.hpp"

#include "linear/matrix_kernels.hpp"

#include <Eigen/Core>

namespace clearwood {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// A regressor is treated as collinear with the active terms once only this fraction of its sum of squares remains.
constexpr double collinearity_tolerance = 1e-11;

/// The weights, in rows, of the parent's slopes and intercept as priors for a child's model.
constexpr double slope_prior_weight = 15;
constexpr double intercept_prior_weight = 5;
/// The weight, in rows, of a model's slopes as priors for its projection. It stabilizes nearly collinear terms.
constexpr double projection_prior_weight = 5;

auto map_vector(const std::vector<double>& values) {
    return VectorXd::Map(values.data(), std::ssize(values));
}

auto map_cross_products(const Moments& moments) {
    return MatrixXd::Map(moments.cross_products.data(), std::ssize(moments.means), std::ssize(moments.means));
}

/// The sweep operator (Goodnight, 1979), which adds a term to a regression or removes it in quadratic time.
/// Only the lower triangle is maintained. This file avoids Eigen's matrix products, because their summation order
/// depends on the CPU's cache sizes.
class SweepOperator {
public:
    explicit SweepOperator(MatrixXd products)
        : matrix_(std::move(products)),
          initial_diagonal_(matrix_.diagonal()),
          column_(initial_diagonal_.size()),
          is_active_(get_term_count()) {}

    [[nodiscard]] Index get_term_count() const { return initial_diagonal_.size() - 1; }
    [[nodiscard]] double get_active_count() const { return static_cast<double>(active_count_); }
    [[nodiscard]] bool is_active(Index term) const { return is_active_[term]; }
    [[nodiscard]] bool can_enter(Index term) const {
        return !is_active(term) && matrix_(term, term) > collinearity_tolerance * initial_diagonal_[term];
    }
    [[nodiscard]] double get_coefficient(Index term) const {
        return is_active(term) ? matrix_(get_term_count(), term) : 0;
    }
    [[nodiscard]] double get_squared_error() const {
        return std::max(matrix_(get_term_count(), get_term_count()), 0.0);
    }
    /// Returns the diagonal entry for `term` of the inverse of the active terms' cross-product matrix.
    [[nodiscard]] double get_inverse_diagonal(Index term) const { return -matrix_(term, term); }
    /// Returns the absolute change in squared error that `toggle_term(term)` would cause.
    [[nodiscard]] double get_error_change(Index term) const {
        return matrix_(get_term_count(), term) * (matrix_(get_term_count(), term) / std::abs(matrix_(term, term)));
    }

    void toggle_term(Index term) {
        const Index dimension = initial_diagonal_.size();
        const double pivot = matrix_(term, term);
        column_ << matrix_.row(term).head(term).transpose(), matrix_.col(term).tail(dimension - term);
        subtract_outer_product(matrix_.data(), {column_.data(), column_.data() + dimension}, pivot);
        column_ /= std::abs(pivot);
        column_[term] = -1 / pivot;
        matrix_.row(term).head(term) = column_.head(term).transpose();
        matrix_.col(term).tail(dimension - term) = column_.tail(dimension - term);
        active_count_ += is_active(term) ? -1 : 1;
        is_active_[term].flip();
    }

    /// Activates the term that reduces the error most; the first wins a tie.
    /// Returns its index, or -1 if no term can enter.
    Index add_best_term() {
        Index best_term = -1;
        for (Index term = 0; term < get_term_count(); ++term) {
            if (can_enter(term) &&
                (best_term < 0 || get_error_change(term) > get_error_change(best_term) * tie_factor)) {
                best_term = term;
            }
        }
        if (best_term >= 0) {
            toggle_term(best_term);
        }
        return best_term;
    }

    /// Forward selection of `max_term_count` terms, then sequential replacement (Miller, 2002): each term is exchanged
    /// for the best one given the others, until no exchange reduces the error.
    void select_terms(Index max_term_count) {
        const double tolerance = 1e-12 * get_squared_error();
        while (active_count_ < max_term_count && get_squared_error() > tolerance && add_best_term() >= 0) {
        }
        for (double previous_error = infinity; get_squared_error() < previous_error - tolerance;) {
            previous_error = get_squared_error();
            for (Index term = 0; term < get_term_count(); ++term) {
                if (is_active(term)) {
                    toggle_term(term);
                    add_best_term();
                }
            }
        }
    }

    /// Backward elimination: removes the weakest term while that adds at most `max_error_change` to the squared error.
    void eliminate_terms(double max_error_change) {
        while (active_count_ > 0) {
            Index weakest_term = -1;
            for (Index term = 0; term < get_term_count(); ++term) {
                if (is_active(term) &&
                    (weakest_term < 0 || get_error_change(term) <= get_error_change(weakest_term) * tie_factor)) {
                    weakest_term = term;
                }
            }
            if (get_error_change(weakest_term) > max_error_change) {
                break;
            }
            toggle_term(weakest_term);
        }
    }

    [[nodiscard]] std::vector<double> get_coefficients() const {
        std::vector<double> coefficients(get_term_count());
        for (Index term = 0; term < get_term_count(); ++term) {
            coefficients[term] = get_coefficient(term);
        }
        return coefficients;
    }

private:
    /// Error changes within this factor are tied, so that rounding does not select a term.
    static constexpr double tie_factor = 1 + 1e-9;

    MatrixXd matrix_;
    VectorXd initial_diagonal_;
    VectorXd column_;
    std::vector<bool> is_active_;
    Index active_count_ = 0;
};

double compute_squared_error(const Moments& moments, const LinearFit& fit) {
    VectorXd contrast(moments.means.size());
    contrast << map_vector(fit.coefficients), -1;
    const double offset = fit.centered_intercept - moments.means.back();
    const auto products = map_cross_products(moments);
    double centered_error = 0;
    for (Index term = 0, tail_size = contrast.size() - 1; tail_size >= 0; ++term, --tail_size) {
        centered_error += contrast[term] * (contrast[term] * products(term, term) +
                                            2 * contrast.tail(tail_size).dot(products.col(term).tail(tail_size)));
    }
    return std::max(centered_error, 0.0) + moments.weight * offset * offset;
}

/// Minimizes squared error + Σ prior_weight·variance·(slope − parent's slope)². Then removes each term whose removal
/// adds at most `elimination_threshold` times the residual variance to the squared error.
LinearFit fit_ridge_with_prior(const Moments& moments, const Moments& parent_moments, const LinearFit& parent_fit,
                               double prior_weight, double elimination_threshold) {
    const Index term_count = std::ssize(parent_fit.coefficients);
    const auto prior_coefficients = map_vector(parent_fit.coefficients);
    VectorXd penalties(term_count);
    for (Index term = 0; term < term_count; ++term) {
        // Blending in the parent's variance shrinks a slope more if the split has narrowed its regressor's range.
        const double variance = moments.get_variance(term);
        penalties[term] = variance > 0 ? prior_weight * std::lerp(variance, parent_moments.get_variance(term), 0.3) : 0;
    }
    MatrixXd products = map_cross_products(moments);
    products.diagonal().head(term_count) += penalties;
    products.row(term_count).head(term_count) += penalties.cwiseProduct(prior_coefficients).transpose();
    SweepOperator sweep(std::move(products));
    for (Index term = 0; term < term_count; ++term) {
        if (sweep.can_enter(term)) {
            sweep.toggle_term(term);
        }
    }

    const double data_fraction = moments.weight / (moments.weight + intercept_prior_weight);
    const double prior_intercept =
        parent_fit.centered_intercept +
        prior_coefficients.dot((map_vector(moments.means) - map_vector(parent_moments.means)).head(term_count));
    LinearFit fit{.coefficients = sweep.get_coefficients(),
                  .centered_intercept = std::lerp(prior_intercept, moments.means.back(), data_fraction),
                  .effective_parameter_count = data_fraction};
    for (Index term = 0; term < term_count; ++term) {
        fit.effective_parameter_count +=
            sweep.is_active(term) ? 1 - penalties[term] * sweep.get_inverse_diagonal(term) : 0;
    }
    fit.squared_error = compute_squared_error(moments, fit);
    if (elimination_threshold > 0) {
        sweep.eliminate_terms(elimination_threshold * fit.squared_error /
                              std::max(moments.weight - fit.effective_parameter_count, 1.0));
        fit.coefficients = sweep.get_coefficients();
        fit.squared_error = compute_squared_error(moments, fit);
    }
    return fit;
}

/// Fits at most `max_term_count` terms to the cross-products `products`, and measures the error on `moments`.
LinearFit fit_selected_terms(MatrixXd products, const Moments& moments, double centered_intercept, int max_term_count) {
    SweepOperator sweep(std::move(products));
    sweep.select_terms(max_term_count);
    LinearFit fit{.coefficients = sweep.get_coefficients(),
                  .centered_intercept = centered_intercept,
                  .effective_parameter_count = sweep.get_active_count() + 1};
    fit.squared_error = compute_squared_error(moments, fit);
    return fit;
}

}  // namespace

LinearFit fit_least_squares(const Moments& moments) {
    SweepOperator sweep(map_cross_products(moments));
    const double tolerance = 1e-14 * sweep.get_squared_error();
    // With more terms than half the row count, the training error no longer estimates the test error.
    while (2 * (sweep.get_active_count() + 1) <= moments.weight && sweep.get_squared_error() > tolerance &&
           sweep.add_best_term() >= 0) {
    }
    const double variance = sweep.get_squared_error() / std::max(moments.weight - sweep.get_active_count() - 1, 1.0);
    sweep.eliminate_terms(std::max(2 * variance, tolerance));
    return {.coefficients = sweep.get_coefficients(),
            .centered_intercept = moments.means.back(),
            .squared_error = sweep.get_squared_error(),
            .effective_parameter_count = sweep.get_active_count() + 1};
}

LinearFit fit_term_subset(const Moments& moments, int max_term_count) {
    return fit_selected_terms(map_cross_products(moments), moments, moments.means.back(), max_term_count);
}

LinearFit project_to_term_subset(const Moments& moments, const LinearFit& reference_fit, int max_term_count) {
    const std::vector<double>& coefficients = reference_fit.coefficients;
    const Index target = std::ssize(coefficients);
    MatrixXd products = map_cross_products(moments);
    products.diagonal() *= 1 + projection_prior_weight / moments.weight;
    // Replace the target's cross-products with those of the reference's predictions.
    products.row(target).setZero();
    for (Index term = 0; term < target; ++term) {
        for (Index other = 0; other < target; ++other) {
            products(target, term) += products(std::max(term, other), std::min(term, other)) * coefficients[other];
        }
        products(target, target) += products(target, term) * coefficients[term];
    }
    LinearFit fit = fit_selected_terms(std::move(products), moments, reference_fit.centered_intercept, max_term_count);
    // Each term counts twice: for its coefficient, and for its selection.
    fit.effective_parameter_count =
        std::min(reference_fit.effective_parameter_count, 2 * fit.effective_parameter_count - 1);
    return fit;
}

// The k-th of p noise terms to enter reduces the squared error by about 2·ln(p/k) residual variances. A term is
// selected if it exceeds that by 2, as in AIC, either alone or cumulatively with the terms that enter after it.
std::vector<std::size_t> select_significant_terms(const Moments& moments, std::size_t candidate_count) {
    SweepOperator sweep(map_cross_products(moments));
    const double tolerance = 1e-14 * sweep.get_squared_error();
    std::vector<Index> entered_terms;
    std::ptrdiff_t selected_count = 0;
    double score_gain = 0;  // The penalized score of the entered terms minus that of the selected terms.
    while (2 * (sweep.get_active_count() + 1) <= moments.weight && sweep.get_squared_error() > tolerance) {
        const double previous_error = sweep.get_squared_error();
        if (entered_terms.emplace_back(sweep.add_best_term()) < 0) {
            break;
        }
        score_gain +=
            (moments.weight - sweep.get_active_count() - 1) * std::log(previous_error / sweep.get_squared_error()) -
            2 * std::log(static_cast<double>(candidate_count) / sweep.get_active_count()) - 2;
        if (score_gain > 0) {
            selected_count = std::ssize(entered_terms);
            score_gain = 0;
        }
    }
    return {entered_terms.begin(), entered_terms.begin() + selected_count};
}

LinearFit fit_ridge_to_parent(const Moments& moments, const Moments& parent_moments, const LinearFit& parent_fit) {
    return fit_ridge_with_prior(moments, parent_moments, parent_fit, slope_prior_weight, 0);
}

LinearFit fit_sparse_ridge(const Moments& moments, const Moments& parent_moments, const LinearFit& parent_fit) {
    return fit_ridge_with_prior(moments, parent_moments, parent_fit, slope_prior_weight, 0.5);
}

LinearFit fit_ridge(const Moments& moments) {
    const LinearFit zero_prior{.coefficients = std::vector<double>(moments.means.size() - 1),
                               .centered_intercept = moments.means.back()};
    return fit_ridge_with_prior(moments, moments, zero_prior, 1, 0);
}

}  // namespace clearwood
