"""A model saves the detected column of its folds as if it had been declared."""

import shlex

import pandas as pd
import pytest
from data.dependent_tables import make_customers, make_stationary_series

import clearwood


@pytest.mark.parametrize("key", ["customer_id", "Konto", "day", "t"])
def test_printed_command_rebuilds_a_model_whose_detected_key_has_missing_values(command, tmp_path, key):
    if key in ("day", "t"):
        frame = make_stationary_series(300).eval("y = y + a")
        frame = frame if key == "day" else frame.drop(columns="day").assign(t=range(300))
    else:
        frame = make_customers(5).assign(y=lambda rows: rows.a > rows.b)
        frame[key] = frame.pop("customer_id").map("C{}".format)
    frame[key] = frame[key].mask(frame.index % 40 == 0)
    frame.to_csv(tmp_path / "data.csv", index=False)
    command("train", "data.csv", "--target", "y", "-o", "model.json")
    model = clearwood.load(tmp_path / "model.json")
    model.report(path=tmp_path / "report.xlsx")
    sheets = pd.read_excel(tmp_path / "report.xlsx", sheet_name=None, header=None, engine="openpyxl")
    cells = "\n".join(str(cell) for sheet in sheets.values() for cell in sheet.to_numpy().ravel() if pd.notna(cell))
    flags = shlex.split(cells.replace("\\\n", "").partition("clearwood train DATA")[2].partition("\n")[0])
    assert key in flags
    command("train", "data.csv", *flags, "-o", "rebuilt.json")
    assert clearwood.load(tmp_path / "rebuilt.json").to_text() == model.to_text()
    command("stability", "model.json", "data.csv", "--n-resamples", 2)
