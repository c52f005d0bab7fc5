import json
import math
import re
import runpy
import sqlite3

import numpy as np
import pandas as pd
import pytest
from model.generated import (
    MODEL_CONFIGS,
    iterate_json_objects,
    make_boundary_rows,
    make_chain_tree,
    make_field,
    make_full_tree,
    make_model_document,
    make_random_model,
    run_predict,
)
from model.reference import Reference, are_close
from sklearn.base import is_classifier

import clearwood


def is_unsupported_by_pmml(model):
    elements = list(iterate_json_objects(model["members"]))
    has_fractional_routing = any(
        "band" in element or ("split" in element and "fallback" not in element["split"]) for element in elements
    )
    has_voting = len(model["members"]) > 1 or any(element.get("combine") == "all" for element in elements)
    return has_fractional_routing or ("costs" in model and has_voting)


@pytest.fixture
def check_export(command, tmp_path, consumer):
    """Returns a function that exports `model`, runs it on `rows` in the consumer and compares with `predict`."""
    _, export_format, run = consumer

    def compare(model, rows, *flags):
        expected = run_predict(command, tmp_path, model, rows)
        (tmp_path / "out").unlink(missing_ok=True)
        if export_format == "pmml" and is_unsupported_by_pmml(model):
            assert "train with" in command("export", "model.json", "--to", export_format, "-o", "out", status=2).stderr
            assert not (tmp_path / "out").exists()
            return
        if export_format == "sql":
            flags += ("--keep", "id", "--leaf", *(["--proba"] if "levels" in model["target"] else []))
        command("export", "model.json", "--to", export_format, "-o", "out", *flags)
        reference = Reference(model)
        for row, expected_row, (prediction, probabilities, leaf) in zip(
            rows, expected, run(tmp_path / "out", model, rows), strict=True
        ):
            assert are_close([prediction], expected_row[:1], 1e-9), row
            assert probabilities is None or are_close(probabilities, expected_row[1], 1e-9), row
            assert leaf is None or leaf == reference.predict_member(model["members"][0], row)[2], row

    return compare


@pytest.mark.parametrize("config", MODEL_CONFIGS)
def test_export_matches_predict_for_generated_models(check_export, config):
    model = make_random_model(7, **{"depth": 4} | MODEL_CONFIGS[config])
    check_export(model, make_boundary_rows(model, 100))


@pytest.mark.parametrize(
    ("config", "has_priors"),
    [
        ("fractions", False),
        ("ordered rules", False),
        ("voting rules", True),
        ("boosted trees", False),
        ("boosted voting rules", True),
    ],
)
def test_export_applies_a_threshold_that_equals_a_probability(command, tmp_path, check_export, config, has_priors):
    model = make_random_model(7, **{"depth": 2} | MODEL_CONFIGS[config])
    classes = model["target"]["levels"]
    if has_priors:
        model["options"]["priors"] = {classes[1]: 0.1}
    rows = make_boundary_rows(model, 40)
    probabilities = sorted({row[1][1] for row in run_predict(command, tmp_path, model, rows)})
    model["threshold"] = {"class": classes[1], "probability": probabilities[len(probabilities) // 2]}
    check_export(model, rows)


@pytest.mark.parametrize("votes", [(0.3, 0.9), (0.9, 0.3)])
def test_tie_between_voting_members_goes_to_the_first_class(check_export, votes):
    output = {"weight": 3, "counts": [1, 1, 1]}
    members = [
        {
            "combine": "all",
            "overall": output,
            "rules": [output | {"conditions": [{"column": "x", "above": 0}], "class": label, "vote": vote}],
            "otherwise": output | {"class": label, "vote": vote},
        }
        for label, vote in zip("ab", votes, strict=True)
    ]
    model = make_model_document([make_field("x")], make_field("y", "categorical", *"abc"), members)
    check_export(model, [{"x": 1.0}, {"x": -1.0}])


def test_infinite_value_is_imputed_in_equation(check_export):
    terms = [{"column": "a", "coefficient": 2, "fill": 5}, {"column": "b", "coefficient": 3, "fill": 7}]
    leaf = {"node": 0, "weight": 1, "mean": 0, "equation": {"intercept": 1, "terms": terms}}
    model = make_model_document([make_field("a"), make_field("b")], make_field("y"), [{"nodes": [leaf]}])
    values = [math.inf, -math.inf, None, 1.5]
    check_export(model, [{"a": a, "b": b} for a in values for b in values])


@pytest.mark.parametrize("consumer", ["sqlite", "duckdb", "postgresql"], indirect=True)
def test_engine_specific_sql_dialect_matches_predict(check_export, consumer):
    model = make_random_model(3, **MODEL_CONFIGS["equations"])
    check_export(model, make_boundary_rows(model, 150), "--dialect", consumer[0])


@pytest.mark.parametrize(
    "model",
    [make_full_tree(12, fallback=0), make_chain_tree(2000, fallback=1), make_full_tree(8), make_chain_tree(130)],
    ids=["4096 leaves", "depth 2000", "256 leaves, fractional", "depth 130, fractional"],
)
def test_large_trees_stay_within_consumer_limits(check_export, model):
    check_export(model, make_boundary_rows(model, 20))


@pytest.fixture(scope="module", params=clearwood.all_estimators(), ids=lambda estimator_class: estimator_class.__name__)
def trained_models(request, examples, tmp_path_factory):
    """Returns one learner's parsed model files: with defaults, and with each option that changes the structure."""
    table = clearwood.read(examples / "penguins.csv")
    table["year"] = (table["year"].astype(int).astype(str) + "-02-28").astype("datetime64[s]")
    target = "species" if is_classifier(request.param()) else "body_mass_g"
    table = table.dropna(subset=target)
    path = tmp_path_factory.mktemp("trained") / "model.json"
    variants = [
        {},
        {"missing": "surrogate"},
        {"missing": "fractional"},
        {"rules": True},
        {"trials": 3},
        {"soft_thresholds": True},
    ]
    models = {}
    for options in variants:
        if options.keys() <= request.param().get_params().keys():
            try:
                request.param(**options).fit(table.drop(columns=target), table[target]).save(path)
            except ValueError as error:
                assert "missing" in options, error  # Some learners do not support this `missing` policy.
                continue
            model = json.loads(path.read_text())
            models[json.dumps(model["members"])] = model
    return list(models.values())


@pytest.mark.filterwarnings("error::clearwood.DataWarning")
def test_export_matches_predict_for_trained_models(check_export, trained_models):
    for model in trained_models:
        check_export(model, make_boundary_rows(model, 60))


def test_strict_threshold_of_an_edit_is_exported_as_typed(check_export, tmp_path):
    X, y = pd.DataFrame({"x": [-1.5, 0, 65.1]}), ["a", "b", "c"]
    edited = clearwood.CARTClassifier(max_depth=0).fit(X, y).edit(X, y).split_node(0, "0 <= x < 65.1").to_estimator()
    for export_format in ("sql", "python", "c", "pmml"):
        assert not re.search(r"65\.0999|e-3\d\d", edited.export(export_format))
    edited.save(tmp_path / "edited.json")
    rows = [{"x": value} for bound in (0.0, 65.1) for value in (bound - 2e-14, bound, bound + 2e-14)]
    check_export(json.loads((tmp_path / "edited.json").read_text()), rows)


@pytest.mark.parametrize(
    "estimator",
    [clearwood.CARTClassifier(prune="none", max_leaf_nodes=30), clearwood.LookaheadTreeRegressor(max_leaf_nodes=8)],
    ids=["classifier", "regressor"],
)
def test_export_of_constrained_tree_is_monotonic(command, tmp_path, consumer, estimator):
    _, export_format, run = consumer
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 10, (300, 2)), columns=["debt", "age"])
    y = np.sin(X["debt"]) + (X["debt"] - X["age"]) / 5 + rng.normal(size=300) / 2  # The sine violates the constraint.
    estimator.set_params(monotonic_cst={"debt": 1, "age": -1}, n_jobs=1)
    estimator.fit(X, np.where(y > 0, "b", "a") if is_classifier(estimator) else y).save(tmp_path / "model.json")
    flags = ["--keep", "id", "--leaf", *["--proba"] * is_classifier(estimator)] if export_format == "sql" else []
    command("export", "model.json", "--to", export_format, "-o", "out", *flags)
    rows = [{"debt": debt, "age": age} for debt in map(float, range(10)) for age in map(float, range(10))]
    results = run(tmp_path / "out", json.loads((tmp_path / "model.json").read_text()), rows)
    grid = np.reshape([probabilities[1] if probabilities else value for value, probabilities, _ in results], (10, 10))
    assert np.diff(grid, axis=0).min() >= 0 >= np.diff(grid, axis=1).max()
    assert grid[9, 0] > grid[0, 9]


@pytest.mark.parametrize("flags", [["--missing", "fractional"], ["--learner", "c45"], ["--learner", "c50"]])
def test_option_suggested_by_pmml_error_enables_export(command, examples, flags):
    train_arguments = ["train", examples / "penguins.csv", "--target", "species", "-o", "model.json"]
    command(*train_arguments, *flags)
    error_message = command("export", "model.json", "--to", "pmml", status=2).stderr
    remedy = re.search(r"retrain with the option (--[^,]+),", error_message)[1].split()
    command(*train_arguments, *([] if remedy[0] in flags else flags), *remedy)
    assert "</PMML>" in command("export", "model.json", "--to", "pmml").stdout


def test_python_export_preserves_original_labels(tmp_path):
    estimator = clearwood.CARTClassifier().fit([[1.0], [2.0], [3.0]], [7, 7, 10])
    query = estimator.export("sql", tmp_path / "model.sql", table='main.my "rows"', proba=True)
    assert (tmp_path / "model.sql").read_text() == query
    database = sqlite3.connect(":memory:")
    database.execute('CREATE TABLE "my ""rows""" AS SELECT 1 AS x0 UNION SELECT 3')
    assert database.execute(query).fetchall() == [(7, 1, 0), (10, 0, 1)]
    assert isinstance(estimator.export("onnx"), bytes)


def test_python_export_takes_durations(tmp_path):
    X = pd.DataFrame({"tenure": pd.to_timedelta([1, 2, None], "D")})
    clearwood.CARTClassifier().fit(X, ["a", "b", "c"]).export(tmp_path / "model.py")
    predict = runpy.run_path(str(tmp_path / "model.py"))["predict"]
    assert [predict(row) for row in X.to_dict("records")] == ["a", "b", "c"]


def test_sqlite_does_not_treat_unknown_column_as_string_literal(command, tmp_path):
    (tmp_path / "model.json").write_text(json.dumps(make_chain_tree(1, fallback=0)))
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        sqlite3.connect(":memory:").executescript(
            "CREATE TABLE data (other);" + command("export", "model.json", "--to", "sql").stdout
        )


@pytest.mark.parametrize(
    ("label", "flags", "message"),
    [
        ("a", ["--to", "pyton"], 'did you mean "python"'),
        ("a", ["--to", "sql", "--dialect", "postgres"], "postgresql"),
        ("a", ["--to", "c", "--table", "t"], "--table requires --to sql"),
        ("a", ["--to", "c", "--prefix", "9 lives"], "expected a C identifier"),
        ("a", ["--to", "sql", "--integer-labels"], "not an integer"),
        ("\x1b[2J", ["--to", "pmml"], "control character"),
        ("a\0b", ["--to", "sql"], "NUL"),
        ("a\0b", ["--to", "c"], "NUL"),
    ],
)
def test_invalid_export_request_reports_cause(command, tmp_path, label, flags, message):
    tree = {"nodes": [{"node": 0, "weight": 1, "counts": [1]}]}
    (tmp_path / "model.json").write_text(
        json.dumps(make_model_document([make_field("x")], make_field("y", "categorical", label), [tree]))
    )
    assert message in command("export", "model.json", *flags, status=2).stderr
