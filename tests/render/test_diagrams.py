"""The SVG and DOT exports."""

import itertools
import json
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import clearwood

# The boxes of the nodes and of the edge labels, each followed by the boxes of its text.
NODE_BOUNDS_SCRIPT = """[...document.querySelectorAll("svg > g[transform]")].map((node) =>
    [node.querySelector("rect"), ...node.querySelectorAll("text")]
        .map((element) => element.getBoundingClientRect().toJSON()))"""


def extract_texts(svg):
    return [element.text or "" for element in ElementTree.fromstring(svg).findall(".//{*}text")]


def boxes_overlap(first, second, tolerance=0):
    overlap_width = min(first["right"], second["right"]) - max(first["left"], second["left"])
    return overlap_width > 0 and min(first["bottom"], second["bottom"]) - max(first["top"], second["top"]) > tolerance


def test_svg_shows_labels_and_proportional_branch_widths(species_dataset):
    model = clearwood.CHAIDClassifier(min_samples_leaf=17).fit(*species_dataset)
    texts = extract_texts(model.export("svg"))
    for expected in [
        "island = Dream",
        "sex = female *",
        "100 rows (29.1%)",
        "Adelie (100%)",
        "χ²(8) = 335.6, p = 7.46e-65",
    ]:
        assert expected in texts
    branches = ElementTree.fromstring(model.export("svg", max_depth=1)).findall(".//{*}path")
    widths = [float(branch.get("stroke-width")) for branch in branches]
    assert [344 * width / sum(widths) for width in widths] == pytest.approx([99, 67, 38, 40, 100], abs=0.2)


@pytest.mark.parametrize("orientation", ["top-down", "left-right"])
def test_svg_nodes_and_text_do_not_overlap_or_overflow_in_any_font(
    open_page, species_dataset, markup_dataset, orientation
):
    X, y = species_dataset
    complete_rows = X.dropna()
    models = [
        clearwood.CHAIDClassifier(min_samples_leaf=17, pos_label="Chinstrap").fit(X, y),
        clearwood.CARTClassifier(class_weight="balanced").fit(X, y == "Adelie"),
        clearwood.M5Regressor(prune="none", max_leaf_nodes=5).fit(
            complete_rows.drop(columns="body_mass_g"), complete_rows["body_mass_g"]
        ),
        clearwood.ID3Classifier().fit(X, y),
        clearwood.ID3Classifier().fit(*markup_dataset),
        clearwood.C50Classifier(rules=True).fit(X, y),
        clearwood.CARTRegressor(prune="none").fit(
            complete_rows.drop(columns="body_mass_g"), complete_rows["body_mass_g"]
        ),
    ]
    for model, font in itertools.product(models, ["", "DejaVu Sans", "monospace", "serif"]):
        if not font:
            page = open_page(model.export("svg", orientation=orientation), "tree.svg")
        page.evaluate("(font) => { document.documentElement.style.fontFamily = font; }", font)
        canvas = page.evaluate("document.documentElement.getBoundingClientRect().toJSON()")
        nodes = page.evaluate(NODE_BOUNDS_SCRIPT)
        assert len(nodes) >= 3
        assert not any(boxes_overlap(first[0], second[0]) for first, second in itertools.combinations(nodes, 2))
        for box, *lines in nodes:
            assert canvas["top"] < box["top"] and box["bottom"] < canvas["bottom"] and box["right"] < canvas["right"]
            assert canvas["left"] < box["left"]
            assert all(box["left"] < line["left"] and line["right"] < box["right"] for line in lines if line["width"])
            assert not any(boxes_overlap(first, second, 4) for first, second in itertools.combinations(lines, 2))


def test_large_tree_is_truncated_with_notice(species_dataset):
    X = species_dataset[0].dropna()
    model = clearwood.CARTRegressor(prune="none").fit(X.drop(columns="body_mass_g"), X["body_mass_g"])
    assert "Abridged" in model.export("svg")
    assert "Abridged" not in model.export("svg", max_leaves=0) + model.export("dot")
    assert model.export("dot").count(" -> ") == 2 * model.n_leaves_ - 2


def test_dot_escapes_markup_in_labels(markup_dataset):
    if not shutil.which("dot"):
        pytest.skip("Graphviz is not installed")
    source = clearwood.ID3Classifier().fit(*markup_dataset).export("dot")
    graph = json.loads(subprocess.run(["dot", "-Tjson"], input=source.encode(), capture_output=True, check=True).stdout)
    rendered_text = " ".join(
        operation["text"] for edge in graph["edges"] for operation in edge["_ldraw_"] if "text" in operation
    )
    assert len(graph["objects"]) == 8
    assert '"\\N &amp; \\" ]]>' in rendered_text
    assert "</script><script>alert(1)</script>" in rendered_text


def test_mime_bundle_contains_svg_only_after_fit(species_dataset):
    model = clearwood.CARTClassifier()
    assert "image/svg+xml" not in model._repr_mimebundle_()
    assert "344 rows (100%)" in extract_texts(model.fit(*species_dataset)._repr_mimebundle_()["image/svg+xml"])


def test_member_flag_selects_ensemble_member(command, examples):
    command("train", examples / "penguins.csv", "-t", "species", "--learner", "c50", "--trials", 3, "-o", "m.json")
    assert "member 2 of 3" in command("export", "m.json", "--to", "svg", "--member", 2).stdout
    assert "3 members" in command("export", "m.json", "--to", "dot", "--member", 4, status=2).stderr


def find_groups(svg, class_name):
    return ElementTree.fromstring(svg).findall(f"{{*}}g[@class='{class_name}']")


def get_position(group):
    return [float(number) for number in group.get("transform").removeprefix("translate(").rstrip(")").split()]


@pytest.fixture(scope="module")
def rare_event_tree():
    """Four leaves of 500 rows, with event rates of 1%, 4%, 12% and 28%."""
    X = pd.DataFrame({"grade": np.repeat(list("ABCD"), 500)})
    is_event = np.concatenate([np.arange(500) < event_count for event_count in (5, 20, 60, 140)])
    return clearwood.CHAIDClassifier().fit(X, pd.Series(np.where(is_event, "bad", "good"), name="status"))


@pytest.mark.parametrize("orientation", ["top-down", "left-right"])
def test_event_nodes_show_counts_and_have_distinct_shades(rare_event_tree, orientation):
    svg = rare_event_tree.export("svg", orientation=orientation)
    assert {"Event rate (status = bad)", "Every leaf predicts good."} <= set(extract_texts(svg))
    lightness = []
    for leaf, event_count in zip(find_groups(svg, "node")[1:], (5, 20, 60, 140), strict=True):
        texts = [text.text.removeprefix("event rate ") for text in leaf.findall("{*}text")]
        assert {f"{event_count} events", f"{event_count / 5}%", "500 rows (25.0%)"} <= set(texts)
        assert "good" not in texts
        lightness.append(np.dot(list(bytes.fromhex(leaf.find("{*}rect").get("fill")[1:])), [0.299, 0.587, 0.114]))
    assert np.diff(lightness).max() < -15


def test_leaves_show_class_if_it_varies(species_dataset):
    texts = extract_texts(clearwood.CARTClassifier(pos_label="Gentoo").fit(*species_dataset).export("svg"))
    assert {"Event rate (species = Gentoo)", "124 events", "Adelie", "Chinstrap", "Gentoo"} <= set(texts)


def test_small_tree_is_top_down_with_conditions_on_edges(rare_event_tree):
    svg = rare_event_tree.export("svg")
    assert svg == rare_event_tree.export("svg", orientation="top-down")
    root, *leaves = map(get_position, find_groups(svg, "node"))
    labels = find_groups(svg, "condition")
    assert [label.findtext("{*}text").rstrip(" *") for label in labels] == [f"grade = {level}" for level in "ABCD"]
    assert all(root[1] < get_position(label)[1] < leaf[1] for label, leaf in zip(labels, leaves, strict=True))
    assert leaves == sorted(leaves)
    assert "rankdir=TB" in rare_event_tree.export("dot")
    with pytest.raises(ValueError, match='orientation is "topdown"; did you mean "top-down"'):
        rare_event_tree.export("svg", orientation="topdown")


def test_tree_of_more_than_16_leaves_is_left_to_right():
    values = np.arange(40.0)
    model = clearwood.CARTRegressor(prune="none").fit(values[:, None], values)
    assert find_groups(model.export("svg", max_leaves=16), "condition")
    assert not find_groups(model.export("svg", max_leaves=17), "condition")


def test_labels_from_dict_csv_and_json_are_equivalent(rare_event_tree, command, tmp_path):
    labels = {"grade": "Grade, <2030>", "grade=A": "Prime", "status": {"bad": "Default"}, "customer_id": "Customer"}
    svg = rare_event_tree.export("svg", labels=labels, title="Q3 & Q4")
    assert {"Q3 & Q4", "Event rate (status = Default)"} <= set(extract_texts(svg))
    assert "Grade, <2030> = Prime" in " ".join(extract_texts(svg))
    assert "Prime" not in rare_event_tree.to_text()
    rare_event_tree.save(tmp_path / "model.json")
    (tmp_path / "labels.json").write_text(json.dumps(labels))
    (tmp_path / "labels.csv").write_text('name,label\ngrade,"Grade, <2030>"\ngrade=A,Prime\nstatus=bad,Default\n')
    for name in ["labels.json", "labels.csv"]:
        assert command("export", "model.json", "--to", "svg", "--labels", name, "--title", "Q3 & Q4").stdout == svg
    (tmp_path / "labels.csv").write_text("grade,Grade,extra\n")
    assert "two columns" in command("export", "model.json", "--to", "svg", "--labels", "labels.csv", status=1).stderr


def test_labeled_class_remains_event_class(species_dataset):
    model = clearwood.CARTClassifier(pos_label="Gentoo").fit(*species_dataset)
    assert "Event rate (species = G)" in extract_texts(model.export("svg", labels={"species=Gentoo": "G"}))


@pytest.mark.parametrize(
    ("format", "options", "message"),
    [
        ("svg", {"labels": {"status": "Status", "gradee": "Grade"}}, 'key "gradee".*did you mean "grade"'),
        ("svg", {"labels": {"income": "Income"}}, 'key "income"'),
        ("sql", {"labels": {"grade": "Grade"}}, 'labels does not apply to the format "sql"'),
        ("python", {"nodes": [1]}, 'nodes does not apply to the format "python"'),
        ("sql", {"nodes": []}, "nodes is empty"),
    ],
)
def test_invalid_export_option_is_rejected(rare_event_tree, format, options, message):
    with pytest.raises(ValueError, match=message):
        rare_event_tree.export(format, **options)


def test_model_tree_aligns_leaves_at_bottom(species_dataset):
    X = species_dataset[0].dropna()
    model = clearwood.M5Regressor(prune="none", max_leaf_nodes=5).fit(X.drop(columns="body_mass_g"), X["body_mass_g"])
    tops = [get_position(node)[1] for node in find_groups(model.export("svg"), "node")]
    assert tops.count(max(tops)) == model.n_leaves_ == 5
