"""Invariants of seeded random edit sequences, for every tree learner."""

import json
import random

import numpy as np
import pytest
from edit.loans import assert_statistics_match_rows, draw_edit, make_loans, parse_printed_nodes, try_edit
from sklearn.base import clone, is_classifier

import clearwood

pytestmark = pytest.mark.filterwarnings("ignore:The model was trained with the weights")

SMALL_NODES = {"min_samples_leaf": 10, "min_samples_split": 20}
ESTIMATORS = {
    "cart": clearwood.CARTClassifier(cv=3),
    "cart, class weights": clearwood.CARTClassifier(class_weight="balanced", prune="none", max_depth=3),
    "cart, surrogates": clearwood.CARTClassifier(missing="surrogate", prune="none", max_depth=3),
    "cart regression": clearwood.CARTRegressor(cv=3),
    "cart regression, fractional": clearwood.CARTRegressor(missing="fractional", prune="none", max_depth=3),
    "id3": clearwood.ID3Classifier(max_depth=2, bins=4),
    "c45": clearwood.C45Classifier(min_samples_leaf=8),
    "c50": clearwood.C50Classifier(min_samples_leaf=8),
    "chaid": clearwood.CHAIDClassifier(**SMALL_NODES),
    "chaid regression": clearwood.CHAIDRegressor(**SMALL_NODES),
    "m5": clearwood.M5Regressor(),
}
FLAG_BY_EDIT = {"split_node": "--split", "set_threshold": "--threshold", "prune_node": "--prune", "grow_node": "--grow"}


@pytest.fixture(params=ESTIMATORS)
def estimator(request):
    return clone(ESTIMATORS[request.param]).set_params(n_jobs=1)


def make_training_data(estimator, seed, is_weighted):
    X, status, loss, weights = make_loans(seed)
    return X, status if is_classifier(estimator) else loss, weights if is_weighted else None


def test_edits_match_routed_rows_and_can_be_undone_and_replayed(estimator, serialize, tmp_path):
    X, y, weights = make_training_data(estimator, 1, True)
    original_bytes = serialize(estimator.fit(X, y, weights))
    editor, rng = estimator.edit(X, y, weights), random.Random(1)
    states = [(original_bytes, estimator.to_text())]
    for _ in range(25):
        is_applied = try_edit(editor, *draw_edit(rng, editor))
        state = serialize(editor.to_estimator()), str(editor)
        if is_applied:
            states.append(state)
            assert_statistics_match_rows(state[0], X, y, weights)
        assert state == states[-1]
    assert len(json.loads(states[-1][0])["edits"]) == len(states) - 1 >= 10

    editor.save_edits(tmp_path / "edits.txt")
    (tmp_path / "original.json").write_bytes(original_bytes)
    replay_editor = clearwood.load(tmp_path / "original.json").edit(X, y, weights)
    assert serialize(replay_editor.replay_edits(tmp_path / "edits.txt").to_estimator()) == states[-1][0]

    for state in reversed(states[:-1]):
        assert (serialize(editor.undo().to_estimator()), str(editor)) == state
    with pytest.raises(ValueError, match="no edit"):
        editor.undo()
    assert serialize(estimator) == original_bytes


@pytest.mark.filterwarnings("ignore:The parent's mean")
def test_refit_keeps_the_splits_and_matches_routed_rows(estimator, serialize):
    original_bytes = serialize(estimator.fit(*make_training_data(estimator, 2, True)))
    X, y, _ = make_training_data(estimator, 3, False)
    refitted_bytes = serialize(estimator.refit(X, y))
    assert_statistics_match_rows(refitted_bytes, X, y, 1, min_mean_weight=5)

    def get_tests(model_bytes):
        splits = [node.get("split", {}) for node in json.loads(model_bytes)["members"][0]["nodes"]]
        return [[split.get(key) for key in ("column", "cuts", "levels", "branches", "missing")] for split in splits]

    assert get_tests(refitted_bytes) == get_tests(original_bytes)
    assert serialize(estimator) == original_bytes


@pytest.mark.filterwarnings("ignore:The parent's mean")
def test_command_gives_the_same_file_as_python(estimator, command, serialize, tmp_path):
    X, y, weights = make_training_data(estimator, 4, True)
    X.assign(**{y.name: y, "exposure": weights}).to_csv(tmp_path / "loans.csv", index=False)
    X = clearwood.read(tmp_path / "loans.csv", ordinal={"grade": X["grade"].cat.categories})[X.columns]
    model, rng = estimator.fit(X, y, weights), random.Random(4)
    model.save(tmp_path / "original.json")
    model.save(tmp_path / "model.json")
    data_arguments = ["loans.csv", "--weight", "exposure", "--threads", 1]
    edit_arguments = [*data_arguments, "--ordinal", "grade=" + ",".join(X["grade"].cat.categories)]
    for _ in range(8):
        editor = model.edit(X, y, weights)
        name, arguments = draw_edit(rng, editor)
        is_applied, model = try_edit(editor, name, arguments), editor.to_estimator()
        node, *values = arguments[0] if name == "merge_nodes" else arguments
        flags = ["--node", node, FLAG_BY_EDIT.get(name, "--merge"), *values, "--all", "-o", "model.json"]
        result = command("edit", "model.json", *edit_arguments, *flags, status=0 if is_applied else 2)
        assert (tmp_path / "model.json").read_bytes() == serialize(model)
        assert result.stdout == (model.to_text() if is_applied else "")

    edit_lines = "\n".join(json.loads(serialize(model))["edits"])
    result = command("edit", "original.json", *edit_arguments, "--edits", "-", "-o", "-", input=edit_lines)
    assert result.stdout.encode() == serialize(model)
    command("refit", "model.json", "loans.csv", "--threads", 1, "-o", "model.json")
    assert (tmp_path / "model.json").read_bytes() == serialize(model.refit(X, y))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("is_classification", [True, False])
def test_constraints_hold_after_every_edit(seed, is_classification, serialize):
    options = {"monotonic_cst": {"debt": 1, "income": -1}, "max_leaf_nodes": 8, "prune": "none", "n_jobs": 1}
    estimator = (
        clearwood.CARTClassifier(pos_label="default", min_events_leaf=5, **options)
        if is_classification
        else clearwood.CARTRegressor(**options)
    )
    X, y, _ = make_training_data(estimator, seed, False)
    editor, rng = estimator.fit(X, y).edit(X, y), random.Random(seed)
    grid = np.arange(100.0)
    grid_rows = X.iloc[np.repeat(np.arange(40), len(grid))]
    grids = [
        (grid_rows.assign(**{name: np.tile(grid, 40)}), direction)
        for name, direction in options["monotonic_cst"].items()
    ]
    outcomes = set()
    for _ in range(30):
        outcomes.add(try_edit(editor, *draw_edit(rng, editor)))
        model = editor.to_estimator()
        assert model.n_leaves_ <= 8
        for rows, direction in grids:
            predictions = model.predict_proba(rows)[:, 0] if is_classification else model.predict(rows)
            assert (direction * np.diff(predictions.reshape(-1, len(grid))) >= -1e-12).all()
        if is_classification:
            assert (y == "default").groupby(model.apply(X)).sum().min() >= 5
    assert outcomes == {True, False}


def test_nodes_keep_their_numbers_while_editing():
    X, status, _, _ = make_loans(0)
    editor = clearwood.CARTClassifier(max_depth=2, prune="none").fit(X, status).edit(X, status)
    assert parse_printed_nodes(editor)[0] == {0: [1, 2], 1: [3, 4], 2: [5, 6], 3: [], 4: [], 5: [], 6: []}
    editor.prune_node(1).split_node(6, "opened")
    assert parse_printed_nodes(editor)[0] == {0: [1, 2], 1: [], 2: [5, 6], 5: [], 6: [7, 8], 7: [], 8: []}
