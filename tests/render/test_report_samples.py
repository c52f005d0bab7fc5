"""The samples of `report` and their resampling, in Python and in the command."""

import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from render.report_data import Report, make_loan_sample

import clearwood

pytestmark = pytest.mark.filterwarnings("error::clearwood.DataWarning")


def test_only_a_small_named_training_sample_is_resampled_by_default(loan_classifier):
    training, holdout = make_loan_sample(0)[:2], make_loan_sample(1)[:2]
    samples = {"holdout": holdout, "development": training}
    report = Report(loan_classifier.report(samples=samples))
    assert [sample["is_training"] for sample in report.data["samples"]] == [False, True]
    expected = clearwood.assess_stability(loan_classifier, *training, n_resamples=50)
    assert_allclose(report.get_column("column-stability", "In refits"), expected.columns.frequency)
    for arguments in [{"samples": {"holdout": holdout}}, {"samples": samples, "n_resamples": 0}]:
        assert "column-stability" not in Report(loan_classifier.report(**arguments)).blocks


def test_report_resamples_the_groups_of_training(command, tmp_path):
    X, y, _, _ = make_loan_sample(0, 300)
    model = clearwood.CARTClassifier(n_jobs=1).fit(X, y, groups=pd.Series(X.index // 3, name="customer"))
    assert "column-stability" not in Report(model.report(samples={"development": (X, y)})).blocks
    with pytest.raises(ValueError, match='group column "customer"'):
        model.report(X, y, n_resamples=2)
    assert "column-stability" in Report(model.report(X, y, groups=X.index // 3, n_resamples=2)).blocks
    assert "column-stability" in Report(model.report(samples={"development": (X, y, None, X.index // 3)})).blocks
    model.save(tmp_path / "model.json")
    X.assign(status=y, customer=X.index // 3).to_csv(tmp_path / "data.csv", index=False)
    assert "100 groups" in command("stability", "model.json", "data.csv", "--n-resamples", 2).stdout


def test_report_is_independent_of_thread_count():
    X, y, _, _ = make_loan_sample(0, 400)
    reports = {
        clearwood.CARTClassifier(n_jobs=n_jobs).fit(X, y).report(samples={"a": (X, y), "b": X[:99]}, n_resamples=4)
        for n_jobs in (1, 3)
    }
    assert len(reports) == 1


@pytest.fixture
def saved_samples(loan_classifier, tmp_path):
    X, y, _, _ = make_loan_sample(1)
    X.assign(status=y).to_csv(tmp_path / "holdout.csv", index=False)
    X[:300].to_csv(tmp_path / "recent.csv", index=False)
    loan_classifier.save(tmp_path / "model.json")
    return {"holdout": (X, y), "recent": X[:300]}


def test_command_writes_the_same_report_as_python(loan_classifier, saved_samples, command, python_command, tmp_path):
    arguments = ["report", "model.json", "--sample", "holdout=holdout.csv", "--sample", "recent=recent.csv"]
    assert Report(command(*arguments).stdout).blocks == Report(loan_classifier.report(samples=saved_samples)).blocks
    python_command(*arguments, "-o", "pack.xlsx")
    assert (None, "holdout", "recent") in [
        row[:3] for row in openpyxl.load_workbook(tmp_path / "pack.xlsx")["Scores"].values
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--sample holdout.csv", "--sample expects a name and a file"),
        ("--sample a=holdout.csv --sample a=recent.csv", 'two samples are called "a"'),
        ("--sample a=- --sample b=-", "only one file can be read from standard input"),
        ("--sample a=recent.csv --n-resamples 9", "--n-resamples 9 requires a sample with a target"),
        ("--sample a=page.html -o page.html", "would overwrite the input file"),
    ],
)
def test_command_rejects_invalid_samples(saved_samples, command, write, arguments, message):
    write(["debt"], "page.html")
    assert message in command("report", "model.json", *arguments.split(), status=2).stderr


def test_python_errors_name_the_sample(loan_classifier, tmp_path):
    X, y, _, _ = make_loan_sample(1, 50)
    for sample in [(X.drop(columns="debt"), y), (X, y[1:].values), (X, y.str.upper() + "?"), X[:0], (), "test.csv"]:
        with pytest.raises(ValueError, match="holdout"):
            loan_classifier.report(samples={"holdout": sample})
    with pytest.raises(ValueError, match="n_resamples"):
        loan_classifier.report(X, y, n_resamples=-1)
    with pytest.raises(ValueError, match="pdf"):
        loan_classifier.report(path=tmp_path / "report.pdf")
