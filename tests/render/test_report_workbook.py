"""The validation report as an Excel workbook."""

import io
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from render.report_data import Report, make_loan_sample

import clearwood

pytestmark = pytest.mark.filterwarnings("error::clearwood.DataWarning")


def test_workbook_has_the_numbers_of_the_page_and_native_charts(loan_classifier, tmp_path):
    samples = {
        "development": make_loan_sample(0)[:2],
        "holdout": make_loan_sample(1)[:2],
        "recent": make_loan_sample(2)[0],
    }
    content = loan_classifier.report(samples=samples, path=tmp_path / "pack.xlsx", n_resamples=3)
    assert content == (tmp_path / "pack.xlsx").read_bytes()
    workbook = openpyxl.load_workbook(tmp_path / "pack.xlsx")
    report = Report(loan_classifier.report(samples=samples, n_resamples=3))
    for section in report.data["sections"]:
        sheet = workbook[section["title"]]
        assert len(sheet._charts) == len(section["charts"])
        numbers = np.array([cell.value for row in sheet for cell in row if isinstance(cell.value, int | float)])
        for column in (column for table in section["tables"] for column in table["columns"]):
            for value in [*column["cells"], *np.ravel(column["intervals"])]:
                assert not isinstance(value, int | float) or np.isclose(numbers, value, rtol=1e-14).any()
    scores = {row[0]: row[1:4] for row in reversed(list(workbook["Scores"].values))}
    assert scores["AUC"][:2] == pytest.approx(report.get_column("scores", "AUC")[:2])
    assert loan_classifier.to_text().splitlines()[0] in [row[0] for row in workbook["Model"].values]
    holdout_series = workbook["Discrimination"]._charts[0].series[2]
    cells = workbook["Chart data"][holdout_series.yVal.numRef.f.split("!")[1].replace("$", "")]
    assert_allclose([cell.value for (cell,) in cells], report.get_points("ROC curve", 2)[1])


def test_user_text_in_workbook_is_never_a_formula_link_or_markup(tmp_path):
    texts = ["=1+1", "{=SUM(A1)}", "https://example.org", "<r><t>x</t></r>", "<r>&</r>", "=Scores!$A$1", "@a", "007"]
    labels = np.repeat(texts, 30)
    X = pd.DataFrame({"=cmd|x": labels})
    model = clearwood.ID3Classifier().fit(X, labels)
    samples = dict.fromkeys(texts, (X[1:], labels[1:]))
    content = model.report(samples=samples, path=tmp_path / "pack.xlsx", title=texts[0], positive=texts[0])
    cells = [cell for sheet in openpyxl.load_workbook(io.BytesIO(content)) for row in sheet for cell in row]
    assert {cell.data_type for cell in cells} == {"s", "n"}
    assert not any(cell.hyperlink for cell in cells)
    assert {*texts, "=cmd|x"} <= {cell.value for cell in cells}
    archive = zipfile.ZipFile(io.BytesIO(content))
    charts = "".join(archive.read(name).decode() for name in archive.namelist() if name.startswith("xl/charts/"))
    assert {formula.split("!")[0] for formula in re.findall("<c:f>(.*?)</c:f>", charts)} == {"'Chart data'"}
