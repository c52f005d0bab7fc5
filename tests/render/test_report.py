"""The HTML report, in headless Chromium."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

import clearwood

# Enters each sample into the prediction form and returns the displayed prediction.
SUBMIT_FORM_SCRIPT = """(samples) => samples.map((values) => {
    for (const label of document.querySelectorAll("#fields label")) {
        const [name, field] = label.children;
        const value = values[name.textContent];
        if (!field.options) field.value = value;
        else field.selectedIndex = [...field.options].findIndex((option) => option.textContent === value);
        if (field.selectedIndex < 0) field.selectedIndex = field.length - 1;  // Unseen level.
    }
    document.querySelector("#prediction-form").requestSubmit();
    const prediction = document.querySelector("#prediction data");
    return [prediction.textContent, prediction.value.split(" ").map(Number)];
})"""


def make_mixed_dataset(seed, row_count):
    rng = np.random.default_rng(seed)
    x, day = rng.integers(0, 40, row_count) / 2, rng.integers(0, 30, row_count)
    size, color = rng.integers(0, 4, row_count), rng.integers(0, 5, row_count)
    signal = x / 6 + (day > 15) + size / 2 + color % 2 + rng.normal(size=row_count) / 2
    X = pd.DataFrame(
        {
            "x": x,
            "day": pd.Timestamp("2030-01-01 06:00") + pd.to_timedelta(day, "D"),
            "size": pd.Categorical.from_codes(size, ["S", "M", "L", "XL"], ordered=True),
            "color": pd.Categorical.from_codes(color, list("abcde")),
            "correlated": x + rng.integers(0, 5, row_count),
        }
    )
    return X.mask(rng.random(X.shape) < 0.1), signal


def assert_form_matches_predict(page, model, samples):
    predictions = page.evaluate(
        SUBMIT_FORM_SCRIPT, samples.astype(object).map(lambda v: "" if pd.isna(v) else str(v)).to_dict("records")
    )
    labels, values = zip(*predictions, strict=True)
    if hasattr(model, "classes_"):
        assert list(labels) == list(model.predict(samples))
        np.testing.assert_allclose(values, model.predict_proba(samples), atol=1e-12)
    else:
        np.testing.assert_allclose(np.ravel(values), model.predict(samples), rtol=1e-12)


@pytest.mark.parametrize(
    "model",
    [
        *(estimator_class() for estimator_class in clearwood.all_estimators()),
        clearwood.CARTClassifier(missing="surrogate", costs={("b", "a"): 3}),
        clearwood.CARTClassifier(rules=True),
        clearwood.CARTRegressor(rules=True),
        clearwood.C50Classifier(trials=3, soft_thresholds=True),
        clearwood.C50Classifier(trials=2, rules=True),
        clearwood.CARTClassifier(pos_label="a", threshold=0.1, priors={"a": 0.05}),
        clearwood.C50Classifier(trials=3, pos_label="b", threshold=0.7),
        clearwood.C50Classifier(trials=2, rules=True, pos_label="a", min_sensitivity=0.9, priors={"a": 0.05}),
        clearwood.CARTClassifier(rules=True, rule_kind="list", pos_label="c", threshold=0.05),
    ],
    ids=repr,
)
@pytest.mark.filterwarnings("error::clearwood.DataWarning", 'ignore:In column "(color|size)", .* unseen in training')
def test_prediction_form_matches_predict(open_page, model):
    X, signal = make_mixed_dataset(0, 400)
    y = signal if model._task == "regression" else np.array(list("abc"))[np.digitize(signal, [2.7, 3.8])]
    page = open_page(model.fit(X, y).report(X, y))
    samples = make_mixed_dataset(1, 30)[0].astype({"size": object, "color": object})
    samples["x"] += np.arange(30) % 2 / 4  # Puts every other value exactly on a threshold.
    samples.loc[::7, "size"], samples.loc[::5, "color"] = "XXL", "z"
    assert_form_matches_predict(page, model, samples)


def test_prediction_form_applies_missing_codes(open_page):
    samples = pd.DataFrame({"x": [1.0, 2.0, 999.0]})
    model = clearwood.CARTClassifier(na_values={"x": [999]}).fit(pd.concat([samples] * 30), ["a", "b", "none"] * 30)
    assert_form_matches_predict(open_page(model.report()), model, samples)


@pytest.fixture
def tree(species_dataset):
    return clearwood.CARTClassifier(max_leaf_nodes=4).fit(*species_dataset)


def test_nodes_collapse_show_details_and_gains_table_sorts(open_page, tree, species_dataset):
    page = open_page(tree.report(*species_dataset))
    nodes = page.locator("#diagram .node")
    assert nodes.count() == 7
    expected_charts = ["ROC curve", "Cumulative gains", "Lift", "Calibration", "Importance", "Pruning"]
    assert page.locator("figure h3").all_inner_texts() == expected_charts
    page.click("#node-1 .toggle")
    assert nodes.count() == 5
    page.click("#node-1")
    assert page.inner_text("#rule") == "flipper_length_mm ≤ 206 or missing"
    assert "215" in page.inner_text("#details table")
    assert page.locator(".competitors li").count() == 5
    assert page.inner_text(".competitors li strong").startswith("bill_length_mm ≤ 43.4")
    page.click("#collapse-all")
    assert nodes.count() == 3

    for expected in (["152", "122", "63", "7"], ["7", "63", "122", "152"]):
        page.click("#leaves th button:text-is('Rows')")
        assert page.locator("#leaves td:nth-child(4)").all_inner_texts() == expected
    page.click("#leaves td button")
    assert page.inner_text("#details h3").startswith("Leaf #6")

    page.get_by_label("flipper_length_mm", exact=True).fill("190")
    page.get_by_label("bill_length_mm", exact=True).fill("50")
    assert page.inner_text("#prediction strong") == "Chinstrap"
    assert page.locator(".node.highlighted text:first-of-type").all_text_contents() == ["#0", "#1", "#4"]


def test_diagram_supports_keyboard_pan_zoom_and_print(open_page, tree):
    page = open_page(tree.report())

    def get_view_box():
        return [float(value) for value in page.get_attribute("#diagram", "viewBox").split()]

    while page.evaluate("document.activeElement.id") != "diagram":
        page.keyboard.press("Tab")
    for key in ["ArrowRight", "ArrowDown", "Enter"]:
        page.keyboard.press(key)
    assert page.inner_text("#rule") == "flipper_length_mm > 206"
    assert page.get_attribute(".selected", "aria-expanded") == "false"
    previous_box = get_view_box()
    page.keyboard.press("+")
    assert get_view_box()[2] == pytest.approx(previous_box[2] / 1.25)
    previous_box = get_view_box()
    page.drag_and_drop("#diagram", "#diagram", source_position={"x": 99, "y": 9}, target_position={"x": 9, "y": 9})
    assert get_view_box()[0] > previous_box[0] + 50
    assert page.pdf().startswith(b"%PDF")


def test_markup_in_labels_is_escaped(open_page, markup_dataset):
    X, y = markup_dataset
    model = clearwood.ID3Classifier().fit(X, y)
    page = open_page(model.report(samples={"<b>x</b>": (X, y), "<img src=x>": X}, title="<u>Q3</u>"))
    assert page.inner_text("h1") == "<u>Q3</u>"
    for node in page.locator(".node").all():
        node.dispatch_event("click")
    page.emulate_media(media="print")
    page.wait_for_selector(".printed-node")
    page.emulate_media(media="screen")
    assert page.locator("script").count() == 2
    assert page.locator("img, b, i, u").count() == 0
    assert "</script><script>alert(1)</script>" in page.inner_text("#leaves")
    assert_form_matches_predict(page, model, X.drop_duplicates())


def test_report_size_is_bounded_for_5000_leaves(open_page):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(5000, 4)), rng.normal(size=5000)
    report = clearwood.CARTRegressor(prune="none").fit(X, y).report(X[1:], y[1:])
    assert len(report) < 4e6
    page = open_page(report)
    page.wait_for_selector("#leaves th")
    assert "5,000 leaves" in page.inner_text("h1")
    page.click("#expand-all")
    page.click("#leaves th button:text-is('Mean') >> nth=0")
    assert float(page.inner_text("#leaves td:nth-child(6)")) == pytest.approx(y.max(), rel=1e-4)
    assert page.inner_text("#leaves td:nth-child(9)") == ""  # The test mean of one row.
    page.click("#leaves td button")
    assert page.is_visible(".node.selected")
    assert page.locator("*").count() < 6000


def test_report_contains_no_training_rows(command, write, tmp_path):
    lines = [f"name{i},town{i % 7},{i % 2 * 10 + i / 7919:.9f},{'ab'[i % 2]}" for i in range(200)]
    data = write(["name,town,x,y", *lines])
    command("train", data, "-t", "y", "-o", "model.json")
    command("report", "model.json", data, "-o", "report.html")
    page = (tmp_path / "report.html").read_text()
    assert not any(cell in page for line in lines[1:] for cell in line.split(",")[::2])
    assert "town3" not in command("report", "model.json").stdout


def get_table_rows(page, selector):
    script = "(rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent))"
    return {row[0]: row[1:] for row in page.locator(f"{selector} tr").evaluate_all(script)}


def test_named_samples_are_side_by_side_and_event_oriented(open_page):
    (X, signal), (test_X, test_signal) = make_mixed_dataset(0, 600), make_mixed_dataset(1, 300)
    y, test_y = np.where(signal > 4.5, "bad", "good"), np.where(test_signal > 4.5, "bad", "good")
    model = clearwood.CARTClassifier(max_leaf_nodes=4, n_jobs=1).fit(X, y)
    samples = {"development": (X, y), "holdout": (test_X, test_y), "recent": test_X[:100]}
    page = open_page(model.report(samples=samples, n_resamples=5))
    expected_auc = model.evaluate(test_X, test_y).intervals.loc["auc"]
    scores = get_table_rows(page, "#scores")
    assert scores[""] == list(samples)
    assert scores["AUC"][1:] == ["{:.4f} {:.4f} to {:.4f}".format(*expected_auc), ""]
    assert float(scores["population stability index (PSI)"][2]) > 0
    assert page.locator("#leaves th[scope=colgroup]").all_inner_texts() == ["", *samples]
    assert {"KS: development", "KS: holdout"} < set(page.locator("figure h3").all_inner_texts())
    assert page.locator("#leaf-stability tbody tr").count() == model.n_leaves_
    details = get_table_rows(page, "#details")
    assert details["events (bad)"] == [str((y == "bad").sum()), str((test_y == "bad").sum()), ""]
    assert details["event rate"][1] == f"{(test_y == 'bad').mean():.1%}"
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 400


@pytest.mark.parametrize(
    "model",
    [
        clearwood.CARTClassifier(max_leaf_nodes=60, prune="none"),
        clearwood.CARTClassifier(max_leaf_nodes=40, prune="none", rules=True, rule_kind="list"),
        clearwood.C50Classifier(trials=2),
    ],
    ids=repr,
)
def test_print_shows_every_leaf_legibly(open_page, model):
    X, signal = make_mixed_dataset(0, 600)
    page = open_page(model.fit(X, signal > 3.3).report(X, signal > 3.3))
    page.click("#collapse-all")
    expected_numbers = {f"#{number}" for number in model.to_rules().iloc[:, 0] if number > 0}
    pages = [pdf_page.extract_text() for pdf_page in PdfReader(io.BytesIO(page.pdf(format="A4"))).pages]
    diagram_text, table_text = "\n".join(pages).split("Scores by sample")
    assert expected_numbers <= set(re.findall(r"#\d+", diagram_text))
    assert "Show more" not in table_text
    assert page.locator(".printed-node").count() == 0

    page.set_viewport_size({"width": 700, "height": 1000})  # The printable width of A4.
    page.emulate_media(media="print")
    page.wait_for_selector(".printed-node")
    assert min(page.locator("#printed-diagrams svg").evaluate_all("(all) => all.map((e) => e.getCTM().a)")) > 0.45
    assert page.locator("#leaves tbody tr").count() >= model.evaluate(X, signal > 3.3).gains.shape[0]
    assert page.evaluate("document.documentElement.scrollWidth") == 700
