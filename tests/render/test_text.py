"""The text, rules and equations that `show` prints."""

import csv
import io
import json
import re
import unicodedata
from datetime import datetime

import pytest
from model.generated import (
    MODEL_CONFIGS,
    PLAIN_INPUTS,
    make_boundary_rows,
    make_field,
    make_full_tree,
    make_model_document,
    make_random_model,
    run_predict,
)
from model.reference import Reference

LEVELS_BY_COLUMN = {column["name"]: column.get("levels") for column in PLAIN_INPUTS}


def matches_printed_condition(condition, row):
    """Evaluates the printed `condition` on `row`, using only its text."""
    condition, *alternatives = condition.removeprefix("(").removesuffix(")").split(" or ")
    name = re.search("|".join(LEVELS_BY_COLUMN), condition).group()
    value, levels = row[name], LEVELS_BY_COLUMN[name]
    if value is None:
        return "missing" in alternatives or condition.endswith("is missing")
    if levels and value not in levels and condition.endswith("is new"):
        return True
    if match := re.fullmatch(r"\w+ (not in|in|=) \{?(.*?)\}?", condition):
        return (value in match[2].split(", ")) != (match[1] == "not in")
    if match := re.fullmatch(r"\w+ from (\w+) to (\w+)", condition):
        return value in levels[levels.index(match[1]) : levels.index(match[2]) + 1]
    if match := re.fullmatch(r"(?:(.+) < )?\w+ ([≤>]) (.+)", condition):
        parse = datetime.fromisoformat if isinstance(value, datetime) else float
        return (match[1] is None or parse(match[1]) < value) and (value <= parse(match[3])) == (match[2] == "≤")
    return condition.endswith("is known")


def matches_with_defaults(condition, row, missing_columns, unseen_columns):
    """As `matches_printed_condition`, but missing and unseen values also match in the given columns."""
    name = re.search("|".join(LEVELS_BY_COLUMN), condition).group()
    value, levels = row[name], LEVELS_BY_COLUMN[name]
    is_unseen = value is not None and levels and value not in levels
    return (
        (value is None and name in missing_columns)
        or (is_unseen and name in unseen_columns)
        or matches_printed_condition(condition, row)
    )


def matches_marked_condition(condition, row):
    """Evaluates a condition of a printed rule, which may end with a default marker."""
    condition, marker = re.fullmatch(r"\(?(.+?)(?: ([*†]))?\)?", condition).groups()
    return matches_with_defaults(
        condition, row, LEVELS_BY_COLUMN if marker == "*" else [], LEVELS_BY_COLUMN if marker else []
    )


def traverse_printed_tree(text, row):
    """Routes `row` through the printed tree `text` and returns the class label and node ID of its leaf."""
    lines = re.findall(r"^((?:[│ ]  )*)[├└]─ (.+?)( \*)?  +(?:→ (\w+))?.* (\d+)$", text, re.MULTILINE)
    node, label = "0", None
    while not label:
        sibling_indices = [index for index, line in enumerate(lines) if len(line[0]) == len(lines[0][0])]
        matching_indices = [index for index in sibling_indices if matches_printed_condition(lines[index][1], row)]
        assert len(matching_indices) <= 1
        if not matching_indices and (
            surrogates := re.search(rf"^  at node {node} .*(\n +agrees.*)*", text, re.MULTILINE)
        ):
            surrogate_branches = re.findall(
                r"  (\S[^;%]*?) → node (\d+)", re.sub("at node|agrees", "%", surrogates.group())
            )
            child = next(
                (child for condition, child in surrogate_branches if matches_printed_condition(condition, row)), None
            )
            matching_indices = [index for index in sibling_indices if lines[index][4] == child]
        (index,) = matching_indices or [index for index in sibling_indices if lines[index][2]]
        label, node = lines[index][3:]
        subtree_end = next((sibling for sibling in sibling_indices if sibling > index), None)
        lines = lines[index + 1 : subtree_end]
    return label, node


@pytest.mark.parametrize("config", ["tree", "tree with costs", "surrogates"])
@pytest.mark.parametrize("seed", range(4))
def test_printed_tree_reproduces_predictions(command, tmp_path, config, seed):
    model = make_random_model(seed, plain=True, depth=4, **MODEL_CONFIGS[config])
    rows = make_boundary_rows(model, 120)
    predictions = run_predict(command, tmp_path, model, rows)
    text = command("show", "model.json").stdout
    assert "inf" not in text
    for row, (label, _, leaf, reason) in zip(rows, predictions, strict=True):
        assert traverse_printed_tree(text, row) == (label, leaf), row
        assert all(matches_printed_condition(condition, row) for condition in reason.split(" and ")), (reason, row)


@pytest.mark.parametrize("config", ["tree", "ordered rules"])
@pytest.mark.parametrize("seed", range(4))
def test_json_rules_select_predicted_leaf(command, tmp_path, config, seed):
    model = make_random_model(seed, plain=True, depth=4, **MODEL_CONFIGS[config])
    rows = make_boundary_rows(model, 120)
    predictions = run_predict(command, tmp_path, model, rows)
    rules = json.loads(command("show", "model.json", "--json").stdout)
    text = command("show", "model.json", "--rules", "--all").stdout
    printed_conditions = dict(re.findall(r"(?m)^ *(\d+) .* if (.+) then ", text))
    assert "or new" not in text
    for row, (label, _, leaf, _) in zip(rows, predictions, strict=True):
        matched_by_tests = [
            rule for rule in rules if all(Reference(model).matches_condition(test, row) for test in rule["tests"])
        ]
        matched_by_text = [
            rule
            for rule in rules
            if not rule["tests"]
            or all(
                matches_with_defaults(condition, row, rule["matches_missing"], rule["matches_unseen"])
                for condition in rule["conditions"].split(" and ")
            )
        ]
        assert matched_by_text == matched_by_tests, row
        assert [str(rule["rule"]) for rule in matched_by_tests if rule["tests"]] == [
            number
            for number, conditions in printed_conditions.items()
            if all(matches_marked_condition(condition, row) for condition in conditions.split(" and "))
        ], row
        if config == "tree" and model["members"][0]["nodes"][int(leaf)]["weight"] == 0:
            assert not matched_by_tests
        else:
            assert (str(matched_by_tests[0]["rule"]), matched_by_tests[0]["prediction"]) == (leaf, label)
            assert config != "tree" or len(matched_by_tests) == 1


@pytest.fixture
def show(command):
    return lambda model, *flags: command("show", "-", *flags, input=json.dumps(model)).stdout


def make_two_split_model(column, root_split, child_split, classes=("no", "yes")):
    """Returns a model in which `child_split` splits the second child of the root."""
    counts = [[60, 40], [45, 5], [15, 35], [5, 35], [10, 0]]
    nodes = [
        {"node": index, "weight": sum(class_counts), "counts": class_counts}
        for index, class_counts in enumerate(counts)
    ]
    nodes[0] |= {"first_child": 1, "split": {"column": column["name"], "fallback": 0, "gain": 3} | root_split}
    nodes[2] |= {"first_child": 3, "split": {"column": column["name"], "fallback": 0, "gain": 1} | child_split}
    return make_model_document([column], make_field("y", "categorical", *classes), [{"nodes": nodes}])


def test_leaf_rule_has_merged_conditions_and_metrics(show):
    model = make_two_split_model(make_field("age"), {"cuts": [30]}, {"cuts": [40]}, classes=["-1", "=2"])
    rules = list(csv.DictReader(io.StringIO(show(model, "--csv"))))
    assert [rule["conditions"] for rule in rules] == ["age ≤ 30", "30 < age ≤ 40", "age > 40"]
    assert [rule["matches_missing"] for rule in rules] == ["age", "", ""]
    assert [rule["prediction"] for rule in rules] == ["-1", "'=2", "-1"]
    assert [float(rules[1][name]) for name in ("support", "confidence", "lift")] == [0.4, 0.875, 0.875 / 0.4]
    assert "if 30 < age ≤ 40 then y = =2" in show(model, "--rules")


def test_branch_conditions_omit_unreachable_levels(show):
    text = show(make_two_split_model(make_field("size", "ordinal", "XS", "S", "M", "L"), {"cuts": [1]}, {"cuts": [2]}))
    assert re.findall(r"─ (.+?)  ", text) == ["size in {XS, S} *", "size in {M, L}", "size = M *", "size = L"]


def test_missing_value_and_date_conditions_are_formatted(show):
    text = show(
        make_two_split_model(make_field("opened", "date"), {"branches": [1], "missing": 0}, {"cuts": [1930003200]})
    )
    expected = ["opened is missing", "opened is known", "opened ≤ 2031-02-28", "opened > 2031-02-28"]
    assert re.findall(r"─ (.+?)  ", text) == expected


def test_wide_characters_are_aligned_and_control_characters_escaped(show):
    column = make_field("黏土", "categorical", "\x1b[2J", "Löß", "黏土黏土")
    model = make_two_split_model(
        column, {"levels": column["levels"], "branches": [0, 1, 1]}, {"levels": column["levels"][1:]}, ["Löß", "黏土"]
    )
    text = show(model)
    table = text.split("\n\n")[1].splitlines()
    assert len({sum(1 + (unicodedata.east_asian_width(c) == "W") for c in line) for line in table}) == 1
    assert any("→ 黏土" in line for line in table)
    assert "\x1b" not in text + show(model, "--rules")


def test_truncated_tree_reports_hidden_leaf_count(show):
    text = show(make_full_tree(6, fallback=0), "--max-depth", 2)
    assert text.count("… 16 leaves") == 4
    assert "Abridged" in text


def test_rule_set_states_how_rules_are_combined(show):
    assert "The rules are ordered" in show(make_random_model(0, form="first"))
    assert "The rules vote" in show(make_random_model(0, form="all"))


def test_equation_is_printed_with_full_precision_imputed_value_and_bound(command, tmp_path):
    terms = [{"column": "load", "coefficient": 3.0000000123e-6, "fill": 5e6}]
    leaf = {"node": 0, "weight": 9, "mean": 19, "equation": {"intercept": 4.1, "terms": terms, "high": 40}}
    model = make_model_document([make_field("load")], make_field("y"), [{"nodes": [leaf]}])
    predictions = run_predict(command, tmp_path, model, [{"load": 7654321.0}, {"load": None}, {"load": 1e9}])
    pattern = r"y =\n +(\S+)\n +\+ (\S+) × load +\(if missing, (\S+)\)\n +clipped to at most (\S+)"
    intercept, slope, fill, high = map(float, re.search(pattern, command("show", "model.json").stdout).groups())
    assert [prediction[0] for prediction in predictions] == [
        intercept + slope * 7654321,
        intercept + slope * fill,
        high,
    ]


@pytest.mark.parametrize("flags", [[], ["--learner", "c50", "--rules"], ["--learner", "m5", "-t", "n\x1b[2J"]], ids=str)
def test_no_command_prints_control_characters_of_the_table(command, write, flags):
    suffix = "\x1b[2J\x07\x9b\u202e"
    rows = (f"{row % 3}{suffix},{row % 7},{row % 3 + row % 7},{row % 3 > 0}{suffix},{row // 4}" for row in range(120))
    data = write([f"level{suffix},x{suffix},n\x1b[2J,y{suffix},group{suffix}", *rows])
    arguments = [data, *([] if "-t" in flags else ["-t", f"y{suffix}"]), *flags, "--group", f"group{suffix}"]
    for command_line in [
        ["train", *arguments, "--trace", "-o", "model.json"],
        ["compare", data, "-t", f"y{suffix}", "--learners", "cart", "--cv", 2],
        ["splits", data, "-t", f"y{suffix}"],
        *(["show", "model.json", *view] for view in [[], ["--rules"], ["--importance"]]),
        ["evaluate", "model.json", data, *([] if "--rules" in flags else ["--revenue", 2])],
        ["stability", "model.json", data, "--n-resamples", 2],
        *(["export", "model.json", "--to", export_format] for export_format in ["python", "c", "svg", "dot"]),
    ]:
        result = command(*command_line)
        assert not re.search("[\x1b\x07\x9b\u202e]", result.stdout + result.stderr), command_line
