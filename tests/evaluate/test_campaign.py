import csv
import io
import itertools
import json
import re
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import Bounds, LinearConstraint, milp

import clearwood

FEATURES = ["recency", "orders", "channel"]


@pytest.fixture(scope="module")
def samples(examples):
    table = pd.read_csv(examples / "mailing.csv")
    return table[table.mailing == "spring"], table[table.mailing == "autumn"]


def fit_tree(table, leaf_count, **options):
    estimator = clearwood.CARTClassifier(max_leaf_nodes=leaf_count, prune="none", n_jobs=1, **options)
    return estimator.fit(table[FEATURES], table.responded)


def compute_leaf_table(model, samples, weights, revenue, cost):
    """Returns the campaign's amounts by leaf, from `apply` alone."""
    training, test = samples
    rates = (training.responded == "yes").groupby(model.apply(training[FEATURES])).mean()
    leaves = pd.DataFrame({"rows": weights, "events": weights * (test.responded == "yes").to_numpy()})
    leaves = leaves.groupby(model.apply(test[FEATURES])).sum().reindex(rates.index, fill_value=0)
    return leaves.assign(
        profit=revenue * leaves.events - cost * leaves.rows, expected_profit=leaves.rows * (revenue * rates - cost)
    )


@pytest.mark.parametrize("is_weighted", [False, True])
def test_selection_equals_exhaustive_search(samples, is_weighted):
    training, test = samples
    model = fit_tree(training, 12)
    weights = np.random.default_rng(0).uniform(0.5, 1.5, len(test)) if is_weighted else np.ones(len(test))
    weights /= weights.mean()
    leaves = compute_leaf_table(model, samples, weights, 90, 2.5)
    subsets = np.array(list(itertools.product([0, 1], repeat=len(leaves))))
    for budget in [0, *range(25, 3200, 75)]:
        campaign = model.evaluate(test[FEATURES], test.responded, weights, revenue=90, cost=2.5, budget=budget).campaign
        is_feasible = 2.5 * subsets @ leaves.rows <= budget
        assert campaign.selected["expected_profit"] == pytest.approx(
            (subsets @ leaves.expected_profit)[is_feasible].max()
        )
        assert campaign.selected["profit"] == pytest.approx(leaves.profit[campaign.nodes].sum())
        assert campaign.selected["cost"] <= budget
        assert campaign.optimality_gap == 0
    np.testing.assert_allclose(campaign.leaves.sort_index()[leaves.columns], leaves, atol=1e-6)


@pytest.mark.parametrize("budget", [37, 301, 777])
def test_selection_among_many_leaves_equals_integer_program(samples, budget):
    training, test = samples
    model = fit_tree(training, 300, min_samples_leaf=1)
    leaves = compute_leaf_table(model, samples, np.ones(len(test)), 50, 2)
    assert len(leaves) > 100
    optimum = milp(
        -leaves.expected_profit,
        constraints=LinearConstraint(2 * leaves.rows.to_numpy(), ub=budget),
        integrality=1,
        bounds=Bounds(0, 1),
        options={"mip_rel_gap": 0},
    )
    campaign = model.evaluate(test[FEATURES], test.responded, revenue=50, cost=2, budget=budget).campaign
    assert campaign.selected["expected_profit"] == pytest.approx(-optimum.fun)
    assert campaign.selected["cost"] <= budget


def test_work_limit_is_reported_with_a_bound():
    """Leaves of equal rate and real weights make a subset-sum problem, which no bound prunes."""
    X = pd.DataFrame({"segment": np.repeat([f"s{index}" for index in range(90)], 4)})
    y = np.repeat([1] * 80 + [0] * 10, 4)
    model = clearwood.ID3Classifier(pos_label=1).fit(X, y)
    weights = np.random.default_rng(0).uniform(0.5, 1.5, len(y))
    evaluation = model.evaluate(X, y, weights, revenue=3, cost=1, budget=2.5 * 61)
    campaign = evaluation.campaign
    assert campaign.selected["expected_profit"] + campaign.optimality_gap == pytest.approx(5 * 61)
    assert 0 < campaign.optimality_gap < 0.01
    assert "work limit" in evaluation.text


def test_selection_ignores_evaluated_targets(samples):
    training, test = samples
    model = fit_tree(training, 12)
    first, second = (
        model.evaluate(test[FEATURES], y.to_numpy(), revenue=40, cost=5, budget=900).campaign
        for y in (test.responded, test.responded[::-1])
    )
    assert first.nodes == second.nodes != []
    assert first.selected["profit"] > second.selected["profit"]


@pytest.mark.parametrize(
    ("options", "column"), [({"class_weight": "balanced"}, "event_rate"), ({"priors": {"yes": 0.02}}, "probability")]
)
def test_expected_rate_follows_priors_but_not_class_weights(samples, options, column):
    training, test = samples
    model = fit_tree(training, 6, **options)
    campaign = model.evaluate(test[FEATURES], test.responded, revenue=40, cost=2).campaign
    rates = model.to_rules().set_index("rule")[column].sort_index()
    np.testing.assert_allclose(campaign.leaves.expected_rate.sort_index(), rates)
    assert campaign.nodes == list(rates.index[40 * rates > 2])


def test_regression_revenue_is_per_unit_of_target(samples):
    training, test = samples
    columns = ["recency", "responded"]
    model = clearwood.CARTRegressor(max_leaf_nodes=4, prune="none").fit(training[columns], training.orders)
    campaign = model.evaluate(test[columns], test.orders, revenue=2, cost=8).campaign
    is_selected = 2 * model.predict(test[columns]) > 8
    assert 0 < is_selected.sum() < len(test)
    assert campaign.selected["profit"] == pytest.approx((2 * test.orders - 8)[is_selected].sum())


def test_printed_nodes_select_the_campaign_rows_in_sql(samples, command, tmp_path):
    training, test = samples
    fit_tree(training, 8).save(tmp_path / "model.json")
    test.to_csv(tmp_path / "test.csv", index=False)
    arguments = ["evaluate", "model.json", "test.csv", "--revenue", 40, "--cost", 5, "--budget", 1000]
    text = command(*arguments).stdout
    nodes = re.search(r"--nodes ([\d,]+)", text)[1]
    assert max(map(len, text[text.index("Campaign") :].splitlines())) <= 100
    campaign = json.loads(command(*arguments, "--json").stdout)["campaign"]
    csv_rows = list(csv.DictReader(io.StringIO(command(*arguments, "--csv").stdout)))
    assert {row["leaf"] for row in csv_rows if row["selected"] == "true"} == set(nodes.split(","))
    assert [float(row["profit"]) for row in csv_rows] == [leaf["profit"] for leaf in campaign["leaves"]]
    query = command("export", "model.json", "--to", "sql", "--nodes", nodes, "--keep", "responded").stdout
    with closing(sqlite3.connect(":memory:")) as database:
        test.to_sql("data", database)
        selected = pd.read_sql(query, database)
    assert campaign["selected"]["rows"] == len(selected)
    assert campaign["selected"]["profit"] == 40 * (selected.responded == "yes").sum() - 5 * len(selected)
    assert "each profitable leaf costs more than the budget" in command(*arguments[:-1], 1).stdout
    assert '--cost must be a finite number, not "$5"' in command(*arguments[:5], "--cost", "$5", status=2).stderr


@pytest.mark.parametrize(
    "estimator", [clearwood.C45Classifier(), clearwood.C50Classifier(soft_thresholds=True)], ids=repr
)
def test_sql_selects_the_counted_rows_of_a_tree_with_fractional_routing(samples, estimator):
    rng = np.random.default_rng(0)
    training, test = (table[FEATURES].mask(rng.random((len(table), 3)) < 0.2) for table in samples)
    model = estimator.set_params(class_weight="balanced", n_jobs=1).fit(training, samples[0].responded)
    campaign = model.evaluate(test, samples[1].responded, revenue=40, cost=5).campaign
    with closing(sqlite3.connect(":memory:")) as database:
        test.assign(responded=samples[1].responded).to_sql("data", database)
        selected = pd.read_sql(model.export("sql", nodes=campaign.nodes), database)
    assert selected[FEATURES].isna().any().all() and len(selected) < len(test)
    assert (campaign.selected["rows"], campaign.all["rows"]) == (len(selected), len(test))
    assert campaign.selected["profit"] == 40 * (selected.responded == "yes").sum() - 5 * len(selected)


@pytest.mark.parametrize(
    ("options", "amounts", "message"),
    [
        ({}, {"cost": 1}, "cost requires revenue"),
        ({}, {"revenue": 9, "budget": 5}, "budget requires a positive cost"),
        ({}, {"revenue": -1}, "revenue must be a finite number >= 0, got -1"),
        ({}, {"revenue": 9, "cost": 1, "budget": np.nan}, "budget must be a finite number"),
        ({}, {"revenue": 1e308}, "the profit overflows"),
        ({}, {"revenue": "9"}, "revenue must be a number or None, got '9'"),
        ({"rules": True}, {"revenue": 9}, "requires a single tree.*a rule set"),
    ],
)
def test_invalid_campaign_is_rejected(samples, options, amounts, message):
    training, test = samples
    with pytest.raises((ValueError, TypeError), match=message):
        fit_tree(training, 4, **options).evaluate(test[FEATURES], test.responded, **amounts)
