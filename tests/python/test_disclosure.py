"""Model files, reports, pictures and exports contain no private values."""

import json
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier

import clearwood
from clearwood import C45Classifier, C50Classifier, CARTClassifier, CARTRegressor, CHAIDRegressor, M5Regressor

pytestmark = pytest.mark.filterwarnings(
    "error::clearwood.DataWarning", 'ignore:Dropped column "email"', "ignore:X and y both have the column 'town'"
)

MARKER = "zq7marker"
EXPORT_FORMATS = ["sql", "python", "c", "pmml", "onnx", "svg", "dot"]


def make_marked_table():
    """Only `age` predicts the target. `town` and `grade` are balanced within each age, and `email` is an identifier."""
    index = np.arange(240)
    X = pd.DataFrame(
        {
            "town": [f"{MARKER}_town{row % 3}" for row in index],
            "age": 20 + index // 12,
            "grade": pd.Categorical.from_codes(index % 4, [f"{MARKER}_{grade}" for grade in "abcd"], ordered=True),
            "email": [f"{MARKER}{row}@example.org" for row in index],
        }
    )
    return X, (X.age >= 30).rename("y")


def parse_report(html):
    return json.loads(re.search(r'id="data"[^>]*>(.*?)</script>', html, re.S)[1])


def get_report_blocks(report):
    """Returns the tables by identifier, and the charts by title."""
    blocks = (block for section in report["sections"] for block in section["tables"] + section["charts"])
    return {block.get("id", block["title"]): block for block in blocks}


def assert_no_output_has_marker(model, X, y, tmp_path):
    model.save(tmp_path / "saved.json")
    outputs = {
        "file": (tmp_path / "saved.json").read_text(),
        "pickle": pickle.dumps(model),
        "text": model.to_text() + model.to_text(rules=True),
        "rules": model.to_rules().to_csv(),
        "explanation": model.explain(X).to_csv(),
        "evaluation": model.evaluate(X, y),
        "report": parse_report(model.report()),
        "report with data": parse_report(model.report(X, y, samples={"unlabeled": X}, n_resamples=2)),
    }
    is_fractional_tree = isinstance(model, C45Classifier | C50Classifier) and not model.rules
    for export_format in EXPORT_FORMATS:
        if export_format != "pmml" or not is_fractional_tree:  # PMML cannot represent fractional routing.
            outputs[export_format] = model.export(export_format)
    assert [name for name, output in outputs.items() if MARKER in str(output)] == []


@pytest.mark.parametrize(
    "model",
    [
        *(estimator_class() for estimator_class in clearwood.all_estimators()),
        CARTClassifier(rules=True, keep_ids=True),
        CARTRegressor(rules=True),
        C45Classifier(rules=True),
        C50Classifier(trials=3, winnow=True),
        M5Regressor(trials=2, rules=True),
    ],
    ids=repr,
)
def test_marker_in_unused_column_appears_in_no_output(model, tmp_path):
    X, y = make_marked_table()
    y = y.map({False: "no", True: "yes"}) if is_classifier(model) else 10.0 * y
    model = clone(model).set_params(n_jobs=1).fit(X, y)
    assert model.feature_importances_.tolist() == [0, 1, 0, 0]
    assert_no_output_has_marker(model, X, y, tmp_path)


def test_single_leaf_discloses_no_level(tmp_path):
    X, y = make_marked_table()
    X = X.drop(columns="age")
    assert_no_output_has_marker(CARTClassifier(n_jobs=1).fit(X, y), X, y, tmp_path)


def test_version_1_model_loses_unused_levels_on_loading(tmp_path):
    X, y = make_marked_table()
    CARTClassifier(n_jobs=1).fit(X[["town", "age"]], y).save(tmp_path / "model.json")
    document = json.loads((tmp_path / "model.json").read_text()) | {"version": 1}
    document["inputs"][0]["levels"] = sorted(set(X.town))
    (tmp_path / "model.json").write_text(json.dumps(document))
    assert_no_output_has_marker(clearwood.load(tmp_path / "model.json"), X, y, tmp_path)


@pytest.mark.parametrize("subcommand", ["train", "compare"])
def test_command_ranks_unused_column_without_naming_its_levels(command, tmp_path, subcommand):
    X, y = make_marked_table()
    X.assign(y=y, town=X.town.where(X.age < 38, f"{MARKER}_old")).to_csv(tmp_path / "data.csv", index=False)
    result = command(subcommand, "data.csv", "--target", "y", "-o", "model.json")
    html = command("report", "model.json", "data.csv").stdout
    assert MARKER not in result.stdout + result.stderr + (tmp_path / "model.json").read_text() + html
    assert "town, 2 branches" in [split["branches"] for split in parse_report(html)["competitor_splits"][0]]


def test_used_column_keeps_levels_that_no_rule_lists(tmp_path):
    X = pd.DataFrame({"town": list("abcd") * 50})
    M5Regressor(max_depth=0, n_jobs=1).fit(X, 10.0 * (X.town == "c")).save(tmp_path / "model.json")
    assert json.loads((tmp_path / "model.json").read_text())["inputs"][0]["levels"] == list("abcd")


@pytest.mark.parametrize("row_count", [10, 19])
def test_identifier_in_small_table_appears_in_no_output(row_count, tmp_path):
    X = pd.DataFrame({"email": [f"{MARKER}{row}@example.org" for row in range(row_count)], "remote": 1})
    salaries = np.random.default_rng(0).uniform(30_000, 90_000, row_count)
    model = CARTRegressor(n_jobs=1).fit(X, salaries)
    assert model.n_leaves_ == 1
    assert_no_output_has_marker(model, X, salaries, tmp_path)


def make_smooth_table(row_count, seed=0, missing_rate=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(size=(row_count, 2)), columns=["a", "b"])
    return X.mask(rng.random(X.shape) < missing_rate), 1000 * (2 + np.sin(9 * X.a) + X.b**2)


@pytest.mark.parametrize(
    ("model", "row_count"),
    [
        (CARTRegressor(), 60),
        (CARTRegressor(), 1000),
        (CARTRegressor(prune="validation"), 300),
        (CARTRegressor(missing="surrogate"), 300),
        (CHAIDRegressor(), 100),
        (M5Regressor(leaf_model="mean"), 35),
        (M5Regressor(), 300),
    ],
    ids=repr,
)
def test_default_regression_leaf_has_at_least_5_rows(model, row_count):
    X, y = make_smooth_table(row_count, missing_rate=0.03)
    leaf_sizes = pd.Series(clone(model).set_params(n_jobs=1).fit(X, y).apply(X)).value_counts()
    assert len(leaf_sizes) > 1
    assert leaf_sizes.min() >= 5


@pytest.mark.parametrize(
    "model", [CARTRegressor(), CHAIDRegressor(), M5Regressor(), M5Regressor(smoothing=False)], ids=repr
)
def test_refit_on_few_rows_saves_no_target(model, tmp_path):
    model = clone(model).set_params(n_jobs=1).fit(*make_smooth_table(600))
    for seed in (1, 2):  # The second refit starts from a model of 20 rows.
        X, y = make_smooth_table(20, seed)
        with pytest.warns(clearwood.DataWarning, match="parent's mean"):
            model = model.refit(X, y)
        model.save(tmp_path / "model.json")
        saved_numbers = np.array(re.findall(r"\d+\.\d+", (tmp_path / "model.json").read_text()), float)
        assert not np.isclose(saved_numbers[:, None], y, rtol=1e-10).any()


@pytest.mark.parametrize(
    "model", [CARTRegressor(), CHAIDRegressor(), M5Regressor(), M5Regressor(smoothing=False)], ids=repr
)
def test_refit_does_not_depend_on_the_target_of_an_isolated_row(model):
    X, y = make_smooth_table(600)
    model = clone(model).set_params(n_jobs=1).fit(X, y)
    leaves = pd.Series(model.apply(X))
    is_kept = (leaves != leaves[0]) | (leaves.index == 0)

    def list_saved_numbers(first_target):
        with pytest.warns(clearwood.DataWarning, match="parent's mean"):
            refitted = model.refit(X[is_kept], np.r_[first_target, np.asarray(y)[is_kept][1:]])
        return np.array(re.findall(r"\d+\.?\d*", json.dumps(parse_report(refitted.report())["model"])), float)

    assert list_saved_numbers(3.0) == pytest.approx(list_saved_numbers(-7.0), rel=1e-7)
    with pytest.raises(ValueError, match="under 5 rows"):
        model.refit(X[:1], y[:1])


def test_gain_after_refit_does_not_disclose_the_difference_of_two_small_leaves():
    model = CARTRegressor(min_samples_leaf=5, max_depth=1).fit(np.arange(10.0)[:, None], [0] * 5 + [1] * 5)
    with pytest.warns(clearwood.DataWarning, match="parent's mean"):
        model = model.refit([[0], [6], [7], [8], [9]], [10, 1, 2, 3, 4])
    root = parse_report(model.report())["model"]["members"][0]["nodes"][0]
    assert (root["mean"], root["split"].get("gain", 0)) == (4, 0)


def test_edit_isolates_a_regression_row_only_with_explicit_min_samples_leaf():
    X, y = make_smooth_table(200)
    row = X.a.idxmin()
    condition = f"a <= {X.a[row]}"
    with pytest.raises(ValueError, match="has 1 row, but min_samples_leaf is 5"):
        CARTRegressor(n_jobs=1).fit(X, y).edit(X, y).split_node(0, condition)
    editor = CARTRegressor(min_samples_leaf=1, n_jobs=1).fit(X, y).edit(X, y).split_node(0, condition)
    assert editor.to_estimator().predict(X)[row] == pytest.approx(y[row])


def test_default_rule_of_few_rows_predicts_overall_mean():
    small_rule_count = 0
    for seed in range(20):
        X, y = make_smooth_table(150, seed, missing_rate=0.02)
        model = parse_report(CARTRegressor(rules=True, missing="surrogate", n_jobs=1).fit(X, y).report())["model"]
        (rule_set,) = model["members"]
        assert min(rule["weight"] for rule in rule_set["rules"]) >= 5
        if 0 < rule_set["otherwise"]["weight"] < 5:
            small_rule_count += 1
            assert rule_set["otherwise"]["mean"] == pytest.approx(y.mean())
    assert small_rule_count > 0


@pytest.mark.parametrize(("extrapolation", "expected"), [(0, [-1300, 5700]), (0.1, [-2000, 6300])])
def test_m5_bounds_are_rounded_outwards(extrapolation, expected):
    y = np.linspace(-1234.56, 5612.34, 100)
    model = M5Regressor(extrapolation=extrapolation, n_jobs=1).fit(y[:, None], y)
    assert model.predict([[-1e9], [1e9]]).tolist() == expected


@pytest.mark.parametrize("model", [CARTRegressor(), CARTRegressor(rules=True), M5Regressor()], ids=repr)
@pytest.mark.parametrize("weights", [None, np.tile([1, 9], 20)], ids=["unweighted", "weighted"])
def test_report_has_no_mean_of_under_5_test_rows(model, weights):
    model = clone(model).set_params(n_jobs=1).fit(*make_smooth_table(150))
    X, y = make_smooth_table(40, seed=1)
    report = parse_report(model.report(X, y, weights))
    unweighted_gains = model.evaluate(X, y).gains
    expected_gains = model.evaluate(X, y, weights).gains
    is_small = (unweighted_gains.rows < 5).to_numpy()
    assert 0 < is_small.sum() < len(is_small)
    blocks = get_report_blocks(report)
    columns = {
        column["title"]: column
        for table_id in ["leaves", "gains"]
        for column in blocks[table_id]["columns"]
        if column["group"] == "Test"
    }
    means, lifts, cumulative_gains = (
        np.array(columns[title]["cells"], float) for title in ["Mean", "Lift", "Cumulative gain"]
    )
    intervals = np.array(columns["Mean"]["intervals"], float)
    assert np.isnan(np.column_stack([means, lifts, intervals])[is_small]).all()
    np.testing.assert_array_equal(means[~is_small], expected_gains.rate[~is_small])
    outputs = report["samples"][0]["outputs"]
    for number in unweighted_gains.index[is_small]:
        assert outputs[number]["mean"] is outputs[number]["deviance"] is None
    cumulative_rows = 40 * unweighted_gains.cumulative_share[~np.isnan(cumulative_gains)]
    assert np.diff(sorted({0, *cumulative_rows.round(), 40})).min() >= 5
    if weights is None:
        gain_curve = blocks["Cumulative gains"]["series"][-1]["points"]
        assert np.diff([40 * fraction for fraction, _ in gain_curve]).round().min() >= 5


def test_report_has_no_regression_scores_of_under_5_test_rows():
    model = CARTRegressor(n_jobs=1).fit(*make_smooth_table(150))
    report = parse_report(model.report(*make_smooth_table(1, seed=1)))
    blocks = get_report_blocks(report)
    assert [column["title"] for column in blocks["scores"]["columns"]] == [
        "",
        "rows",
        "population stability index (PSI)",
    ]
    assert "calibration" not in blocks
    assert {output["mean"] for output in report["samples"][0]["outputs"]} == {None}
    assert not any(report["competitor_splits"])


def test_competitor_splits_ignore_class_without_rows(penguins):
    table = penguins[penguins.species != "Gentoo"]
    X, y = table.drop(columns="species"), table.species.astype(str)
    declared_dtype = pd.CategoricalDtype(["Adelie", "Chinstrap", "Gentoo"], ordered=True)
    model = C45Classifier(costs={("Chinstrap", "Adelie"): 5}, n_jobs=1)
    actual, expected = (
        parse_report(model.fit(X, labels).report(X, labels))["competitor_splits"]
        for labels in (y.astype(declared_dtype), y)
    )
    assert actual == expected
