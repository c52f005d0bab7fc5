"""The `train` command that a report prints rebuilds its model."""

import json
import shlex

import pandas as pd
import pytest
from render.report_data import Report, make_loan_sample

import clearwood

pytestmark = pytest.mark.filterwarnings("error::clearwood.DataWarning")


@pytest.mark.parametrize(
    "model",
    [
        clearwood.CARTClassifier(
            monotonic_cst={"debt": 1, "it's, $x": -1}, pos_label="bad", min_sensitivity=0.8, priors={"bad": 0.05}
        ),
        clearwood.C50Classifier(global_pruning=False, costs={("bad", "good"): 4}, na_values={"debt": [-1, 0]}),
        clearwood.M5Regressor(max_terms=1, smoothing=False),
    ],
    ids=repr,
)
def test_printed_command_rebuilds_the_model(model, command, tmp_path):
    X, labels, numbers, weights = make_loan_sample(0, 600)
    y = numbers if isinstance(model, clearwood.M5Regressor) else labels
    X = X.rename(columns={"age": "it's, $x"}).assign(code=pd.Categorical(weights))
    X.assign(**{y.name: y, "leak": numbers}).to_csv(tmp_path / "DATA", index=False)
    report = Report(model.fit(X, y).report())
    assert clearwood.__version__ in report.get_column("training", "Clearwood version of this report")
    words = shlex.split("\n".join(report.blocks["command"]["lines"]).replace("\\\n", ""))
    command(*words[1:], "-o", "rebuilt.json")
    assert clearwood.load(tmp_path / "rebuilt.json").to_text() == model.to_text()


@pytest.mark.parametrize("flags", [["--weight", "exposure", "--group", "customer"], ["--time-column", "age"], []])
def test_printed_command_has_the_training_columns_and_omits_identifiers(command, tmp_path, flags):
    X, y, _, weights = make_loan_sample(0, 300)
    table = X.fillna(0).assign(status=y, exposure=weights, customer=X.index // 3, id=[f"L{row}" for row in X.index])
    table.to_csv(tmp_path / "DATA", index=False)
    expected = command("train", "DATA", "-t", "status", *flags, "-o", "-").stdout
    lines = Report(command("report", "-", input=expected).stdout).blocks["command"]["lines"]
    rebuilt = json.loads(command(*shlex.split("\n".join(lines).replace("\\\n", ""))[1:], "-o", "-").stdout)
    assert "id" not in rebuilt["options"].pop("features")
    assert rebuilt == {key: value for key, value in json.loads(expected).items() if key != "feature_names"}
