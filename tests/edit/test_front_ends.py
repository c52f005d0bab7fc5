"""The arguments and results of `TreeEditor`, `refit` and their commands."""

import datetime
import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from edit.loans import GRADES, make_loans
from sklearn.exceptions import NotFittedError

import clearwood

X, STATUS, LOSS, _ = make_loans(0)


@pytest.fixture
def stump():
    """A tree that uses only `debt`, so that it holds the levels of no input."""
    return clearwood.CARTClassifier(max_depth=1, prune="none", n_jobs=1).fit(X, STATUS)


@pytest.fixture
def files(stump, tmp_path):
    X.assign(status=STATUS).to_csv(tmp_path / "loans.csv", index=False)
    stump.save(tmp_path / "model.json")
    return "model.json", "loans.csv"


@pytest.fixture
def get_root_split(serialize):
    return lambda editor: json.loads(serialize(editor.to_estimator()))["members"][0]["nodes"][0]["split"]


def test_listed_splits_are_those_of_split_node(stump, get_root_split, command, files):
    editor = stump.edit(X, STATUS)
    splits = editor.list_splits(0)
    assert sorted(splits["column"]) == sorted(X.columns)
    assert splits["gain"].is_monotonic_decreasing
    text = command("edit", *files, "--node", 0, "--ordinal", f"grade={','.join(GRADES)}").stdout
    for split in splits.itertuples():
        assert get_root_split(editor.split_node(0, split.column))["gain"] == pytest.approx(split.gain * len(X))
        assert split.branches in text


@pytest.mark.parametrize(
    "threshold",
    [
        "2030-02-01",
        datetime.date(2030, 2, 1),
        datetime.datetime(2030, 2, 1),
        np.datetime64("2030-02-01", "ns"),
        pd.Timestamp("2030-02-01 01:00+01:00"),
    ],
)
def test_threshold_may_be_any_kind_of_date(stump, get_root_split, threshold):
    editor = stump.edit(X, STATUS).split_node(0, "opened").set_threshold(0, threshold)
    assert get_root_split(editor)["cuts"] == [pd.Timestamp("2030-02-01").timestamp()]


def test_threshold_may_be_a_duration(get_root_split):
    durations = pd.DataFrame({"age": X["opened"] - X["opened"].min()})
    editor = clearwood.CARTRegressor(max_depth=1, prune="none").fit(durations, LOSS).edit(durations, LOSS)
    assert get_root_split(editor.set_threshold(0, np.timedelta64(30, "D")))["cuts"] == [30 * 86400]


@pytest.mark.parametrize("library", ["pandas", "pyarrow"])
def test_unused_ordinal_column_takes_its_order_from_the_table(stump, library):
    table = X if library == "pandas" else pytest.importorskip(library).table(X)
    model = stump.edit(table, STATUS).split_node(0, "grade").set_threshold(0, "medium").to_estimator()
    assert (model.apply(X) == np.where(X["grade"] <= "medium", 1, 2)).all()


def test_unused_ordinal_column_without_an_order_is_rejected(command, files):
    assert "--ordinal" in command("edit", *files, "--node", 0, "--split", "grade", status=2).stderr


def test_unused_columns_may_be_absent(stump):
    assert set(stump.edit(X[["income", "debt"]], STATUS).list_splits(0)["column"]) == {"debt", "income"}
    assert stump.refit(X[["debt"]], STATUS).to_text() == stump.to_text()


@pytest.mark.parametrize("as_input", [np.asarray, lambda frame: frame.set_axis([0, 1], axis=1), lambda frame: frame])
def test_labels_and_feature_names_are_kept(as_input):
    inputs = as_input(X[["debt", "income"]])
    labels = np.where(STATUS == "default", datetime.date(2030, 1, 1), datetime.date(2020, 1, 1))
    original = clearwood.CARTClassifier(max_depth=1).fit(inputs, labels)
    edited = original.edit(inputs, labels).split_node(np.int64(2), 1).to_estimator()
    assert edited.n_leaves_ == 3
    for model in (edited, original.refit(inputs, labels), pickle.loads(pickle.dumps(edited))):
        assert model.get_params() == original.get_params()
        assert set(model.predict(inputs)) == set(model.classes_) == set(labels)
        assert list(getattr(model, "feature_names_in_", [])) == list(getattr(original, "feature_names_in_", []))
        assert model.pruning_table_.empty
    assert original.n_leaves_ == 2
    assert not original.pruning_table_.empty


@pytest.mark.parametrize("as_input", [np.array, pd.DataFrame.copy])
def test_editor_ignores_later_changes_to_the_data_and_the_estimator(as_input, serialize):
    inputs, targets = as_input(X[["debt", "income"]]), LOSS.to_numpy(copy=True)
    original = clearwood.CARTRegressor(max_depth=1).fit(inputs, targets)
    expected = serialize(original.edit(inputs, targets).split_node(0, 1).to_estimator())
    editor = original.edit(inputs, targets)
    getattr(inputs, "iloc", inputs)[:100, 1] = targets[:100] = 0
    original.set_params(max_depth=2).fit(inputs, targets)
    edited = editor.split_node(0, 1).to_estimator()
    assert (serialize(edited), edited.max_depth) == (expected, 1)


def test_threads_may_share_an_editor(stump, serialize):
    editor = stump.edit(X, STATUS)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: str(editor.split_node(0, "income")), range(40)))
    assert len(json.loads(serialize(editor.to_estimator()))["edits"]) == 40


def test_notebook_shows_the_current_tree(stump):
    editor = stump.edit(X, STATUS).split_node(0, "income <= 37")
    bundle = editor._repr_mimebundle_()
    assert isinstance(editor, clearwood.TreeEditor)
    assert bundle["text/plain"] == str(editor) == editor.to_text()
    assert "37" in "".join(ElementTree.fromstring(bundle["image/svg+xml"]).itertext())


@pytest.mark.parametrize("method", ["edit", "refit"])
def test_only_a_fitted_single_tree_is_accepted(method):
    with pytest.raises(NotFittedError):
        getattr(clearwood.CARTClassifier(), method)(X, STATUS)
    for estimator in (clearwood.PRISMClassifier(), clearwood.C50Classifier(trials=3)):
        with pytest.raises(ValueError, match="tree"):
            getattr(estimator.fit(X, STATUS), method)(X, STATUS)


def test_rejected_line_cancels_the_whole_replay(stump, command, files, write, tmp_path):
    write(['split root "income"', 'split root/1 "debt > 1000"'], "edits.txt")
    editor = stump.edit(X, STATUS)
    with pytest.raises(ValueError, match=r"edits\.txt.* line 2"):
        editor.replay_edits(tmp_path / "edits.txt")
    assert str(editor) == stump.to_text()
    assert "line 2" in command("edit", *files, "--edits", "edits.txt", "-o", "new.json", status=2).stderr
    assert not (tmp_path / "new.json").exists()


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("", 2, "--node or --edits is required"),
        ("--prune", 2, "--node or --edits is required"),
        ("--node 0 --prune --grow", 2, "--prune and --grow are mutually exclusive"),
        ("--node 0 --edits e.txt", 2, "--node and --edits are mutually exclusive"),
        ("--node 0 -o m.json", 2, "--output requires an edit"),
        ("--node 1 --merge two", 2, "--merge must list node numbers"),
        ("--node 0 --prune -o absent/m.json", 1, "cannot write"),
        ("--node 0 --prune -o data.csv", 2, "would overwrite the input"),
        ("--edits e.txt -o e.txt", 2, "would overwrite the input"),
    ],
)
def test_invalid_flags_fail_before_the_model_is_read(command, write, flags, status, message):
    write(["prune root"], "e.txt")
    assert message in command("edit", "absent.json", write([]), *flags.split(), status=status).stderr


def test_command_without_output_changes_no_file(command, files, stump, serialize, tmp_path):
    result = command("edit", *files, "--merge", "1,2")
    assert "1 leaf" in result.stdout
    assert "not saved" in result.stderr
    assert (tmp_path / "model.json").read_bytes() == serialize(stump)
