"""Event statistics and default branches in the text and the rules of trained models."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import clearwood


@pytest.fixture(scope="module")
def mailing(examples):
    table = pd.read_csv(examples / "mailing.csv")
    return table[["recency", "orders", "channel"]], table["responded"]


def parse_node_lines(text):
    """Returns the cells from `rows` onward of each line of a printed tree, by node number."""
    lines = re.findall(r"(?m)  ([\d,.]+  +[\d.<>]+%.*)  (\d+)$", text)
    return {int(node): cells.replace(",", "").split() for cells, node in lines}


@pytest.mark.parametrize("pos_label", [None, "no"])
def test_leaf_statistics_equal_weighted_sums(mailing, pos_label):
    X, y = mailing
    weights = np.random.default_rng(0).integers(1, 4, len(y))
    model = clearwood.CARTClassifier(max_leaf_nodes=6, pos_label=pos_label, weight_kind="counts").fit(X, y, weights)
    sums = (
        pd.DataFrame({"rows": weights, "events": weights * (y == (pos_label or "yes"))}).groupby(model.apply(X)).sum()
    )
    rules = model.to_rules().set_index("rule").sort_index()
    np.testing.assert_allclose(rules[["rows", "events"]], sums)
    np.testing.assert_allclose(rules.event_rate, sums.events / sums.rows)
    text = model.to_text()
    assert f"Event: responded = {pos_label or 'yes'}\n" in text
    assert max(map(len, text.splitlines())) <= 100
    for leaf, (rows, events) in sums.iterrows():
        expected = [str(rows), f"{rows / weights.sum():.1%}", str(events), f"{events / rows:.1%}"]
        assert parse_node_lines(text)[leaf] == expected
        rule_line = re.search(rf"(?m)^ *{leaf}  (.*)  if ", model.to_text(rules=True))[1]
        assert rule_line.replace(",", "").split() == expected


@pytest.mark.parametrize("options", [{"class_weight": "balanced"}, {"priors": {"yes": 0.02}}])
def test_adjusted_probability_is_printed_beside_event_rate(mailing, options):
    X, y = mailing
    model = clearwood.CARTClassifier(max_leaf_nodes=4, **options).fit(X, y)
    lines = parse_node_lines(model.to_text())
    leaves = model.apply(X)
    for leaf, probability in dict(zip(leaves, model.predict_proba(X)[:, 1], strict=True)).items():
        assert lines[leaf][3:] == [f"{(y[leaves == leaf] == 'yes').mean():.1%}", f"{probability:.1%}"]
    assert ("priors (yes 0.02)" in model.to_text()) == ("priors" in options)


def test_decision_threshold_is_stated_and_applied(mailing):
    model = clearwood.CARTClassifier(max_leaf_nodes=6, threshold=0.125).fit(*mailing)
    for text in model.to_text(), model.to_text(rules=True):
        assert "Decision threshold: yes if its probability is at least 0.125, otherwise no." in text
    rules = model.to_rules()
    assert list(rules.prediction == "yes") == list(rules.probability >= 0.125)


def test_multiclass_text_is_event_oriented_only_with_pos_label(species_dataset):
    assert "events" not in clearwood.CARTClassifier().fit(*species_dataset).to_text()
    text = clearwood.CARTClassifier(pos_label="Gentoo").fit(*species_dataset).to_text()
    assert parse_node_lines(text)[0] == ["344", "100%", "124", "36.0%", "44.2%", "19.8%", "36.0%"]


@pytest.mark.parametrize("rules", [False, True])
@pytest.mark.parametrize("estimator", [clearwood.CARTClassifier, clearwood.CHAIDClassifier])
def test_conditions_name_missing_values_only_if_training_had_them(mailing, tmp_path, estimator, rules):
    X, y = mailing
    X = X.assign(recency=X.recency.mask(X.recency > 20))
    estimator(rules=rules).fit(X, y).save(tmp_path / "model.json")
    model = clearwood.load(tmp_path / "model.json")
    text = model.to_text(rules=True) + model.to_rules().conditions.str.cat(sep="\n")
    assert set(re.findall(r"(recency|orders|channel) (?:(?!and).)* (?:or|is) missing", text)) <= {"recency"}
    assert rules or re.search("(or|is) missing", text)
    assert "or new" not in text
    assert text.count("Also matches missing") == 1


@pytest.mark.parametrize("rules", [False, True])
def test_gains_and_stability_have_the_conditions_of_the_printed_rules(mailing, rules):
    model = clearwood.CARTClassifier(max_leaf_nodes=4, rules=rules, n_jobs=1).fit(*mailing)
    conditions = re.findall(" if (.+) then ", model.to_text(rules=True))
    assert any("*" in text for text in conditions)
    stability_text = repr(clearwood.assess_stability(model, *mailing, n_resamples=2))
    assert ("leaf" in stability_text, "leaves" in stability_text) == (not rules, not rules)
    for text in model.evaluate(*mailing).text, stability_text:
        assert all(f"  {condition}\n" in text for condition in conditions)
        assert "* Also matches missing and unseen values." in text


@pytest.mark.parametrize("learner", ["cart", "id3", "chaid", "prism"])
def test_trace_has_the_integer_thresholds_of_the_model(command, write, learner):
    data = write(["x,y", *(f"{row % 6},{'ab'[row % 6 > 2]}" for row in range(120))])
    text = command("train", data, "-t", "y", "--learner", learner, "--trace").stdout
    assert "≤ 2" in text
    assert not re.search(r"x [≤>] \d\.5", text)


def test_competing_splits_start_with_own_split(mailing):
    X, y = mailing
    editor = clearwood.CARTClassifier(max_leaf_nodes=2).fit(X, y).edit(X, y)
    for condition, expected_column_count in ("channel", 1), ("orders <= 12", 2):
        editor.split_node(0, condition)
        html = editor.to_estimator().report(X, y)
        splits = json.JSONDecoder().raw_decode(html.split('"competitor_splits":')[1].lstrip())[0][0]
        column = condition.split()[0]
        assert splits[0]["branches"].startswith(condition.replace("<=", "≤"))
        assert sum(column in split["branches"] for split in splits) == expected_column_count
        assert bool(splits[0]["score"]) == (expected_column_count == 1)
