"""The statistics of the validation report against scikit-learn, SciPy and statsmodels."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from render.report_data import Report, make_loan_sample
from scipy import stats
from sklearn import metrics
from sklearn.calibration import calibration_curve
from statsmodels.stats.proportion import proportion_confint
from statsmodels.stats.weightstats import DescrStatsW

import clearwood

pytestmark = pytest.mark.filterwarnings("error::clearwood.DataWarning")


def test_scores_and_curves_of_weighted_samples_match_scikit_learn(loan_classifier):
    samples = {f"sample {seed}": (X, y, weights) for seed in (1, 2) for X, y, _, weights in [make_loan_sample(seed)]}
    report = Report(loan_classifier.report(samples=samples))
    assert report.get_column("scores", "") == list(samples)
    for index, (name, (X, y, weights)) in enumerate(samples.items()):
        events, probabilities = (y == "bad").to_numpy(), loan_classifier.predict_proba(X)[:, 0]
        expected_auc = metrics.roc_auc_score(events, probabilities, sample_weight=weights)
        assert report.get_column("scores", "AUC")[index] == pytest.approx(expected_auc)
        low, high = report.get_column("scores", "AUC", key="intervals")[index]
        assert low < expected_auc < high
        fpr, tpr, _ = metrics.roc_curve(events, probabilities, sample_weight=weights, drop_intermediate=False)
        assert_allclose(report.get_points("ROC curve", index + 1), [fpr, tpr])

        repeated, is_event = np.repeat(probabilities, weights), np.repeat(events, weights)
        row_fractions = [0, *(np.mean(repeated >= value) for value in np.unique(repeated)[::-1])]
        assert_allclose(report.get_points("Cumulative gains", index + 1), [row_fractions, tpr])
        event_curve, other_curve = (report.get_points(f"KS: {name}", series_index) for series_index in (1, 2))
        assert_allclose(event_curve, [row_fractions, tpr])
        expected_ks = stats.ks_2samp(repeated[is_event], repeated[~is_event]).statistic
        assert np.abs(event_curve[1] - other_curve[1]).max() == pytest.approx(expected_ks)

        by_leaf = pd.Series(is_event).groupby(np.repeat(loan_classifier.apply(X), weights)).agg(["sum", "size"])
        by_leaf = by_leaf.loc[report.get_column("leaves", "Leaf")]
        assert_allclose(report.get_column("leaves", "Events", name), by_leaf["sum"])
        expected_intervals = proportion_confint(by_leaf["sum"], by_leaf["size"], method="wilson")
        assert_allclose(report.get_column("leaves", "Event rate", name, "intervals").T, expected_intervals, atol=1e-12)


@pytest.mark.parametrize("leaf_count", [6, 150])
def test_calibration_of_weighted_ties_matches_scikit_learn(leaf_count):
    model = clearwood.CARTClassifier(max_leaf_nodes=leaf_count, min_samples_leaf=15, prune="none", n_jobs=1)
    model.fit(*make_loan_sample(0, 3000)[:2])
    X, y, _, _ = make_loan_sample(1)
    weights = np.tile([1, 3], 500)
    report = Report(model.report(X, y, weights))
    probabilities, events = np.repeat(model.predict_proba(X)[:, 0], weights), np.repeat((y == "bad").values, weights)
    assert (len(set(probabilities)) > 20) == (leaf_count > 20)
    # With one quantile per row, each distinct probability has its own bin.
    bin_count = 10 if leaf_count > 20 else len(events)
    rates, means = calibration_curve(events, probabilities, n_bins=bin_count, strategy="quantile")
    assert_allclose(report.get_points("Calibration"), [means, rates])
    rows = report.get_column("calibration", "Rows")
    expected_intervals = proportion_confint(rates * rows, rows, method="wilson")
    assert_allclose(report.get_column("calibration", "Event rate", key="intervals").T, expected_intervals, atol=1e-12)
    expected_error = np.average(abs(rates - means), weights=rows)
    assert report.get_column("scores", "expected calibration error") == pytest.approx([expected_error])
    assert report.get_column("scores", "mean predicted") == pytest.approx([probabilities.mean()])


@pytest.mark.parametrize("model", [clearwood.M5Regressor(), clearwood.CARTRegressor(max_leaf_nodes=40)], ids=repr)
def test_regression_summaries_match_statsmodels(model):
    X, _, y, _ = make_loan_sample(0)
    model.fit(X, y)
    X, _, y, weights = make_loan_sample(1)
    report = Report(model.report(X, y, weights))
    predictions, y = model.predict(X), y.to_numpy()
    edges = np.quantile(np.repeat(predictions, weights), np.arange(1, 10) / 10, method="inverted_cdf")
    bins = np.searchsorted(edges, predictions)
    values = np.column_stack([predictions, y, y - predictions])
    expected = [DescrStatsW(values[bins == index], weights[bins == index]) for index in np.unique(bins)]
    means = np.array([summary.mean for summary in expected]).T
    assert_allclose(report.get_points("Predicted against actual"), means[:2])
    assert_allclose(report.get_points("Residuals"), means[::2])
    assert_allclose(report.get_column("calibration", "Residual sd"), [summary.std[2] for summary in expected])
    expected_intervals = [np.array(summary.tconfint_mean())[:, 1] for summary in expected]
    assert_allclose(report.get_column("calibration", "Mean actual", key="intervals"), expected_intervals)
    centers, fractions = report.get_points("Distribution of residuals")
    edges = [-np.inf, *(centers[1:] + centers[:-1]) / 2, np.inf]
    assert_allclose(fractions, np.histogram(y - predictions, edges, weights=weights)[0] / weights.sum(), atol=1e-12)


def test_regression_bin_has_at_least_5_rows():
    X, _, y, _ = make_loan_sample(0)
    model = clearwood.M5Regressor().fit(X, y)
    report = Report(model.report(samples={"small": (X[:23], y[:23]), "tiny": (X[:4], y[:4])}))
    assert set(report.get_column("calibration", "Sample")) == {"small"}
    rows = report.get_column("calibration", "Rows")
    assert (rows.sum(), rows.min()) == (23, 5)
    assert np.isnan(report.get_column("scores", "mean actual")[1])
    assert np.isnan(report.get_column("columns", "Mean", "tiny")).all()


@pytest.mark.parametrize("target_index", [1, 2], ids=["classification", "regression"])
def test_psi_needs_no_target_and_matches_scipy(target_index):
    training = make_loan_sample(0)
    estimator_class = clearwood.CARTClassifier if target_index == 1 else clearwood.CARTRegressor
    model = estimator_class(max_leaf_nodes=5, prune="none").fit(training[0], training[target_index])
    shifted = make_loan_sample(1, shift=0.5)
    X, weights = shifted[0], shifted[3]
    samples = {"labeled": (X, shifted[target_index], weights), "unlabeled": (X, None, weights), "unweighted": X}
    report = Report(model.report(samples=samples))

    def compute_psi(weights):
        expected, actual = pd.Series(model.apply(training[0])).value_counts(), np.bincount(model.apply(X), weights)
        return stats.entropy(expected, actual[expected.index]) + stats.entropy(actual[expected.index], expected)

    expected_psi = [compute_psi(weights), compute_psi(weights), compute_psi(None)]
    assert_allclose(report.get_column("scores", "population stability index (PSI)"), expected_psi)
    assert report.get_column("psi", "PSI", "unlabeled").sum() == pytest.approx(expected_psi[1])
    assert np.isnan(report.get_column("scores", "mean predicted")[1:]).all()
    assert {key for output in report.data["samples"][1]["outputs"] for key in output} == {"weight"}


def test_data_summary_matches_statsmodels(loan_classifier):
    X, y, _, weights = make_loan_sample(1)
    report = Report(loan_classifier.report(X, y, weights))
    assert_allclose(report.get_column("columns", "Missing", "Test"), np.average(X.isna(), 0, weights))
    assert_allclose(report.get_column("columns", "Levels", "Test"), [np.nan, np.nan, 4])
    expected = DescrStatsW(X.age.dropna(), weights[X.age.notna()])
    assert report.get_column("columns", "Mean", "Test")[1] == pytest.approx(expected.mean)
    assert report.get_column("columns", "Sd", "Test")[1] == pytest.approx(expected.std)
