"""Edge-case tables that cause bugs in other tree packages. tests/read/formats_test.cpp covers file formats."""

import json
import math
import random
import re
from xml.etree import ElementTree

import pytest

LEVELS = ["box, small", "bag: 2|3", 'it\'s "loose"', "Löß", "黏土"]


def drop_target(columns):
    return dict(list(columns.items())[:-1])


def test_levels_with_special_characters_round_trip(train, classifier):
    table = {"soil": LEVELS, "y": LEVELS[::-1]}
    model = train(table, learner=classifier, repeat_count=60)
    assert model.document["inputs"][0]["levels"] == sorted(LEVELS)
    assert all(level in model.text for level in LEVELS)
    model.assert_predictions(drop_target(table), table["y"])


def test_column_names_do_not_affect_predictions(train, classifier):
    rng = random.Random(1)
    values = [[rng.randrange(2) for _ in range(300)] for _ in range(4)]
    y = ["np"[a + b + c + d > 2] for a, b, c, d in zip(*values, strict=True)]
    simple_columns = dict(zip("abcd", values, strict=True))
    special_columns = dict(zip(["dose (mg)", "dose/mg", "select", "class"], values, strict=True))
    expected = train({**simple_columns, "y": y}, learner=classifier).predict(simple_columns)
    model = train({**special_columns, "y": y}, learner=classifier)
    model.assert_predictions(special_columns, expected)
    members = re.findall(r"double (in_\w+);", model.export("c"))
    assert len(set(members)) == len(members) > 1


def test_duplicate_column_names_are_rejected(command):
    assert '"dose"' in command("train", "-", "--target", "y", input="dose,dose,y\n1,2,a\n", status=1).stderr


def test_markup_control_characters_and_formulas_are_escaped(train, classifier):
    table = {"R&D <5%": ["\x1b[31mred", "=1+1", "*/ ' \\"], "y": ["<b>keep</b>", "=cmd()", "+"]}
    model = train(table, learner=classifier, repeat_count=60)
    assert "\x1b" not in model.text + model.last_result.stdout + model.last_result.stderr
    model.assert_predictions(drop_target(table), table["y"])
    assert model.predict(drop_target(table)) == ["<b>keep</b>", "'=cmd()", "+"]


def test_markup_is_escaped_in_xml_exports(train, formats):
    model = train({"R&D <5%": [1, 2], "y": ["<b>keep</b>", "drop"]})
    for export_format in {"pmml", "svg"}.intersection(formats):
        root = ElementTree.fromstring(model.export(export_format))
        texts = " ".join([*root.itertext(), *(value for node in root.iter() for value in node.attrib.values())])
        assert "<b>keep</b>" in texts and "R&D <5%" in texts


def test_unseen_level_is_predicted_and_counted(train, classifier):
    model = train({"port": "NNS", "y": "aab"}, learner=classifier, repeat_count=30)
    assert model.predict({"port": "WSW"}) == ["a", "b", "a"]
    assert re.search(r'2 rows.*"W"', model.last_result.stderr)


@pytest.mark.parametrize(("level_count", "repeat_count"), [(300, 30), (50_000, 2)])
def test_high_cardinality_column_trains_with_three_classes(train, classifier, level_count, repeat_count):
    table = {
        "code": [f"c{level}" for level in range(level_count)],
        "y": ["abc"[level * 7 % 3] for level in range(level_count)],
    }
    if classifier == "cart":
        model = train(table, "--prune", "none", "--cv", 0, repeat_count=repeat_count)
        assert model.predict(drop_target(table)) == table["y"]
    else:
        model = train(table, "--cv", 0, learner=classifier, repeat_count=repeat_count)
        assert len(model.predict({"code": table["code"][:9]})) == 9


def test_high_cardinality_noise_does_not_mask_weak_signal(train):
    rng = random.Random(2)
    signal = [rng.randrange(2) for _ in range(5000)]
    noise = [f"n{rng.randrange(1000)}" for _ in signal]
    model = train({"noise": noise, "signal": signal, "y": ["np"[rng.random() < 0.4 + 0.2 * s] for s in signal]})
    assert model.predict({"noise": noise[:50] * 2, "signal": [0] * 50 + [1] * 50}) == ["n"] * 50 + ["p"] * 50


def test_identifier_column_is_dropped(train, classifier):
    model = train({"id": [f"k{row}" for row in range(20)], "x": "uv" * 10, "y": "ab" * 10}, learner=classifier)
    assert [field["name"] for field in model.document["inputs"]] == ["x"]
    assert 'column "id": it looks like an identifier' in model.last_result.stderr


@pytest.mark.parametrize("x", [[1], [1, 2, 3]], ids=["one row", "one class"])
def test_single_row_or_constant_target_gives_single_leaf(train, command, classifier, formats, x):
    train({"x": x, "y": "a" * len(x)}, learner=classifier).assert_predictions({"x": [0, 9]}, ["a", "a"])
    for export_format in formats:
        command("export", "model.json", "--to", export_format, "-o", "exported")


@pytest.mark.parametrize("x", [[1], [1, 2, 3]], ids=["one row", "one value"])
def test_regressor_predicts_constant_target(train, regressor, x):
    assert train({"x": x, "y": [2.5] * len(x)}, learner=regressor).predict({"x": [0]}) == ["2.5"]


def test_empty_table_is_rejected(command):
    assert "no rows" in command("train", "-", "--target", "y", input="x,y\n", status=1).stderr


def test_split_can_test_for_missing_value(train, classifier):
    table = {"lab": [4, 5, 6, "NA", "NA", "NA"], "y": "nnnppp"}
    model = train(table, learner=classifier, repeat_count=20)
    assert not re.search(r"\binf|∞", model.text)
    if classifier not in ("c45", "c50"):  # These split a row with a missing value fractionally.
        assert "lab is missing" in model.text
        model.assert_predictions({"lab": [5, None], "other": [1, 1]}, ["n", "p"])


def test_rows_with_missing_target_are_dropped_and_counted(train, run_json, regressor):
    model = train({"x": [1, 1, 1, 1], "y": [6.5, "", 7.5, "NA"]}, "--task", "regression", learner=regressor)
    assert "Dropped 2 rows" in model.last_result.stderr
    assert model.predict({"x": [1]}) == ["7"]
    summary = run_json("train", "data.csv", "--target", "y", "--task", "regression", "--learner", regressor)
    assert summary["rows"] == 2
    assert any("Dropped 2 rows" in note for note in summary["notes"])


def test_date_thresholds_are_printed_as_dates(train, classifier):
    table = {"opened": ["2031-02-26", "2031-02-27", "2031-03-02", "2031-03-03"], "y": list("aabb")}
    model = train(table, learner=classifier, repeat_count=30)
    assert re.search(r"opened (≤|>) 2031-0[23]-\d\d", model.text)
    model.assert_predictions(drop_target(table), table["y"])
    assert model.predict({"opened": ["25/02/2031", "13 Mar 2031"]}) == ["a", "b"]


@pytest.mark.parametrize("x", [[2e-9, 3e-9, 7e-9, 8e-9], [1900000001, 1900000001, 1900000002, 1900000002]])
def test_splits_separate_tiny_and_large_values(train, classifier, x):
    train({"x": x, "y": "aabb"}, learner=classifier, repeat_count=30).assert_predictions({"x": x}, list("aabb"))


def test_printed_threshold_matches_prediction(train, classifier):
    model = train({"x": [0.2, 0.4], "y": "ab"}, learner=classifier, repeat_count=30)
    cut = float(re.search(r"x (?:≤|>) ([\d.]+)", model.text)[1])
    x = [value for center in (0.3, cut) for value in (math.nextafter(center, 0), center, math.nextafter(center, 1))]
    model.assert_predictions({"x": x}, ["ab"[value > cut] for value in x])


def assert_count_weights_match_repeated_rows(train, *flags, learner):
    x, weights, y = [0, 0, 1, 1, 2], [70, 5, 10, 60, 0], "npnpp"
    rows = [row for row, weight in enumerate(weights) for _ in range(weight)]
    repeated = train({"x": [x[row] for row in rows], "y": [y[row] for row in rows]}, *flags, learner=learner)
    weighted = train({"x": x, "w": weights, "y": y}, "--weight", "w", *flags, learner=learner)
    assert "counts" in weighted.last_result.stderr
    assert weighted.document == repeated.document | {"training_columns": {"weight": "w"}}
    assert weighted.last_result.stdout.split("Score")[1] == repeated.last_result.stdout.split("Score")[1]
    assert weighted.predict({"x": [0, 1]}) == ["n", "p"]


def test_count_weights_match_repeated_rows(train, classifier):
    assert_count_weights_match_repeated_rows(train, learner=classifier)


def test_count_weights_match_repeated_rows_without_pruning(train):
    assert_count_weights_match_repeated_rows(train, "--prune", "none", learner="cart")


def test_weights_summing_to_1_still_allow_splits(train, classifier):
    model = train({"x": [0, 1], "w": [0.01, 0.01], "y": "ab"}, "--weight", "w", learner=classifier, repeat_count=50)
    assert model.predict({"x": [0, 1]}) == ["a", "b"]


def test_rare_class_is_split_without_being_majority_in_any_leaf(train):
    rng = random.Random(3)
    segment = ["in" if rng.random() < 0.05 else "out" for _ in range(5000)]
    y = ["np"[rng.random() < (0.2 if level == "in" else 0.0105)] for level in segment]
    assert "segment = in" in train({"x": [rng.random() for _ in y], "segment": segment, "y": y}).text


def test_ordinal_order_is_preserved(train, classifier):
    table = {"size": ["XS", "S", "M", "L"], "y": list("abbc")}
    model = train(table, "--ordinal", "size=XS,S,M,L", learner=classifier, repeat_count=30)
    assert model.document["inputs"][0]["levels"] == table["size"]
    model.assert_predictions(drop_target(table), table["y"])


def test_ordinal_branches_list_only_reachable_levels(train):
    table = {"size": ["XS", "S", "M", "L"], "y": list("abbc")}
    leaves = [line for line in train(table, "--ordinal", "size=XS,S,M,L").text.splitlines() if "→" in line]
    leaf_levels = [re.findall(r"\b(XS|S|M|L)\b", line) for line in leaves]
    assert leaf_levels == [["XS"], ["S", "M"], ["L"]]


def test_corrupt_model_file_is_rejected(train, command):
    document = train({"x": [1, 2, 3], "y": "aba"}).document
    text = json.dumps(document)
    assert "JSON" in command("show", "-", input=text[: len(text) // 2], status=1).stderr
    assert "version" in command("show", "-", input=json.dumps({**document, "version": 99}), status=1).stderr
    next(node for node in document["members"][0]["nodes"][1:] if "split" in node)["first_child"] = 0
    assert "node" in command("show", "-", input=json.dumps(document), status=1).stderr


def test_column_lookup_ignores_case_and_normalization_and_suggests_names(command):
    data = "x,Caf\u00e9 buys\n1,a\n2,b\n"
    assert "2 leaves" in command("train", "-", "--target", "cafe\u0301 Buys", input=data).stdout
    assert 'did you mean "Café buys"?' in command("train", "-", "--target", "cafe byus", input=data, status=1).stderr


def test_verbose_reports_inferred_types_and_formats(command):
    data = "id;on;sum;y\n1;31/01/2024;1,5;a\n2;01/02/2024;;b\n"
    summary = command("train", "-", "--target", "y", "--ignore", "id", "--verbose", input=data).stderr
    assert "1 numeric, 1 categorical, 1 date; with day-first dates and decimal commas; ignored" in summary
    assert re.search(r"on +date +2024-01-31 to 2024-02-01 +0\n +sum +numeric +1.5 to 1.5 +1\n", summary)


def test_model_resolves_ambiguous_date_and_number_formats(train):
    model = train({"on": ["1/20/2024", "1/25/2024"], "y": "ab"})
    assert model.predict({"on": ["01/02/2024", "02/01/2024"]}) == ["a", "b"]
    assert train({"sum": ["0,5", "2,5"], "y": "ab"}).predict({"sum": ["1,200"]}) == ["a"]
    assert train({"sum": ["0.5", "2.5"], "y": "ab"}).predict({"sum": ["1,200"]}) == ["b"]


def test_piped_input_is_replayed_when_column_type_changes(command):
    data = "code,y\n" + "12,a\n" * 500_000 + "007,b\n"
    assert "code = 007" in command("train", "-", "--target", "y", "--prune", "none", "--cv", 0, input=data).stdout
