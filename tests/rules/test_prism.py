"""PRISM, against textbook examples and a naive reference implementation."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import clearwood

pytestmark = pytest.mark.filterwarnings("error::clearwood.DataWarning")


def get_rules(model):
    return [(rule.conditions, rule.prediction) for rule in model.to_rules()[:-1].itertuples()]


@pytest.fixture
def fit_prism(command, write, tmp_path):
    """`fit_prism(levels, rows)` fits the last column. `levels` maps each column to its levels in declared order."""

    def run(levels, rows):
        header = [
            "@relation r",
            *(f"@attribute {name} {{{level_list}}}" for name, level_list in levels.items()),
            "@data",
        ]
        data = write([*header, *rows.split()], "data.arff")
        command("train", data, "--target", list(levels)[-1], "--learner", "prism", "--cv", 0, "-o", "model.json")
        return clearwood.load(tmp_path / "model.json")

    return run


def test_rules_match_height_hair_eyes_example(fit_prism):
    model = fit_prism(
        {"height": "short,tall", "hair": "blond,dark,red", "eyes": "blue,brown", "class": "+,-"},
        """short,blond,blue,+ tall,blond,brown,- tall,red,blue,+ short,dark,blue,-
        tall,dark,blue,- tall,blond,blue,+ tall,dark,brown,- short,blond,brown,-""",
    )
    assert get_rules(model) == [
        ("hair = red", "+"),
        ("hair = blond and eyes = blue", "+"),
        ("hair = dark", "-"),
        ("eyes = brown", "-"),
    ]
    assert model.predict(pd.DataFrame({"height": ["tall"], "hair": ["red"], "eyes": ["brown"]})) == ["+"]


def test_rules_match_weather_example(fit_prism):
    model = fit_prism(
        {
            "outlook": "sunny,overcast,rainy",
            "temperature": "hot,mild,cool",
            "humidity": "high,normal",
            "windy": "t,f",
            "play": "yes,no",
        },
        """sunny,hot,high,f,no sunny,hot,high,t,no overcast,hot,high,f,yes rainy,mild,high,f,yes
        rainy,cool,normal,f,yes rainy,cool,normal,t,no overcast,cool,normal,t,yes sunny,mild,high,f,no
        sunny,cool,normal,f,yes rainy,mild,normal,f,yes sunny,mild,normal,t,yes overcast,mild,high,t,yes
        overcast,hot,normal,f,yes rainy,mild,high,t,no""",
    )
    assert get_rules(model) == [
        ("outlook = overcast", "yes"),
        ("humidity = normal and windy = f", "yes"),
        ("temperature = mild and humidity = normal", "yes"),
        ("outlook = rainy and windy = f", "yes"),
        ("outlook = sunny and humidity = high", "no"),
        ("outlook = rainy and windy = t", "no"),
    ]


def test_conflicting_rows_give_one_rule_for_majority_class(fit_prism):
    model = fit_prism({"a": "u,f,t", "b": "f,t", "class": "n,y"}, "f,f,n f,f,y f,f,y t,f,y t,t,n")
    assert get_rules(model) == [("b = t", "n"), ("b = f and a = t", "y"), ("a = f and b = f", "y")]


@pytest.mark.parametrize("value", ["u", 1.5])
@pytest.mark.parametrize(
    ("options", "probability"), [({}, 0.99), ({"prune": "pessimistic"}, 0.99), ({"rule_kind": "vote"}, 0.98)], ids=str
)
def test_rare_conflicting_label_does_not_change_prediction(value, options, probability):
    X = pd.DataFrame({"x": [value] * 100})
    model = clearwood.PRISMClassifier(**options).fit(X, ["no"] + ["yes"] * 99)
    assert model.predict(X[:1]) == ["yes"]
    assert model.predict_proba(X[:1])[0, 1] == pytest.approx(probability)


def test_identical_inputs_get_their_class_frequencies():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.choice(["u", "v", "w"], (600, 4)), columns=list("abcd"))
    y = np.where(rng.random(600) < 0.2, rng.choice(["p", "q", "r"], 600), np.where(X.a == "u", "q", "r"))
    expected = pd.get_dummies(y).groupby(X.sum(axis=1)).transform("mean")
    model = clearwood.PRISMClassifier().fit(X, y)
    np.testing.assert_allclose(model.predict_proba(X), expected)
    assert list(model.predict(X)) == list(expected.idxmax(axis=1))


def test_xor_gives_four_rules_of_two_conditions(fit_prism):
    model = fit_prism({"a": "f,t", "b": "f,t", "class": "n,y"}, "f,f,n f,t,y t,f,y t,t,n")
    assert [conditions.count("=") for conditions, _ in get_rules(model)] == [2] * 4


def find_reference_rules(codes, y, weights):
    """Yields (rule, label) by naive sequential covering. The maximum code of a column denotes a missing value."""
    for label in np.unique(y):
        remaining = np.ones(len(y), bool)
        while (y[remaining] == label).any():
            covered, rule = remaining.copy(), {}
            while (y[covered] != label).any() and len(rule) < codes.shape[1]:
                candidates = []
                for column in set(range(codes.shape[1])) - set(rule):
                    values = codes[covered, column]
                    covered_weights = np.bincount(values, weights[covered]).astype(int).tolist()
                    correct_weights = np.bincount(values, (weights * (y == label))[covered]).astype(int).tolist()
                    pairs = enumerate(zip(correct_weights, covered_weights, strict=True))
                    candidates += [(-Fraction(p, t), -p, column, value) for value, (p, t) in pairs if p]
                *_, column, rule[column] = min(candidates)
                covered &= codes[:, column] == rule[column]
            if max(np.unique(y), key=lambda other: weights[covered & (y == other)].sum()) == label:
                yield rule, label
            remaining &= ~(covered & (y == label))


@pytest.mark.parametrize("seed", range(2))
def test_rules_match_reference_with_noise_missing_values_and_weights(seed):
    rng = np.random.default_rng(seed)
    codes, weights = rng.integers(4, size=(2000, 5)), rng.integers(1, 4, size=2000)
    y = np.array(["p", "q", "r"])[np.where(rng.random(2000) < 0.05, 2, (codes[:, 0] + codes[:, 1] * codes[:, 2]) % 2)]
    X = pd.DataFrame(np.array(["u", "v", "w", None])[codes], columns=list("abcde"))
    condition_texts = ["= u", "= v", "= w", "is missing"]
    expected = [
        (" and ".join(f"{X.columns[column]} {condition_texts[value]}" for column, value in rule.items()), label)
        for rule, label in find_reference_rules(codes, y, weights)
    ]
    assert get_rules(clearwood.PRISMClassifier().fit(X, y, sample_weight=weights)) == expected


@pytest.mark.parametrize(("level_count", "unused_level_count"), [(40, 0), (90, 0), (40, 70_000)])
def test_rules_match_reference_with_many_levels(level_count, unused_level_count):
    """Columns of 40 and 50 levels have bitsets, and those of 90 and 100 levels do not."""
    rng = np.random.default_rng(0)
    codes = rng.integers([3, 4, level_count, level_count + 10], size=(1500, 4))
    y = np.array(["p", "q"])[((codes[:, 0] == 0) ^ (codes[:, 2] < 10) ^ (rng.random(1500) < 0.05)).astype(int)]
    levels = [f"v{code:05}" for code in range(level_count + 10 + unused_level_count)]
    X = pd.DataFrame(
        {
            name: pd.Categorical.from_codes(column, levels[:end])
            for name, column, end in zip("abcd", codes.T, [3, 4, level_count, None], strict=True)
        }
    )
    expected = [
        (" and ".join(f"{X.columns[column]} = {levels[value]}" for column, value in rule.items()), label)
        for rule, label in find_reference_rules(codes, y, np.ones(1500))
    ]
    assert get_rules(clearwood.PRISMClassifier().fit(X, y)) == expected


def test_numeric_columns_are_binned_and_uncovered_row_gets_default_class():
    X = pd.DataFrame({"dose": np.arange(100.0)})
    model = clearwood.PRISMClassifier(bins=4).fit(X, np.where(X.dose < 25, "ill", "well"))
    assert get_rules(model)[:2] == [("dose ≤ 24", "ill"), ("24 < dose ≤ 49", "well")]
    assert list(model.predict(pd.DataFrame({"dose": [-5, np.nan]}))) == ["ill", "well"]


def make_noisy_rule_dataset(row_count, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.choice(["u", "v", "w"], (row_count, 8)), columns=list("abcdefgh"))
    return X, ((X.a == "u") | (X.b == "v") & (X.c == "w")) ^ (rng.random(row_count) < 0.15)


@pytest.mark.parametrize("options", [{"prune": "pessimistic"}, {"min_samples_leaf": 30}, {"max_depth": 2}])
def test_size_limits_and_pruning_reduce_overfitting(options):
    unconstrained = clearwood.PRISMClassifier().fit(*make_noisy_rule_dataset(3000, 0))
    model = clearwood.PRISMClassifier(**options).fit(*make_noisy_rule_dataset(3000, 0))
    assert (
        model.score(*make_noisy_rule_dataset(5000, 1)) > unconstrained.score(*make_noisy_rule_dataset(5000, 1)) + 0.04
    )
    assert model.n_leaves_ < unconstrained.n_leaves_ / 5
    rules = model.to_rules()[:-1]
    assert rules.rows.min() >= options.get("min_samples_leaf", 1)
    assert rules.tests.str.len().max() <= options.get("max_depth", 8)


def test_trace_logs_every_candidate(command, examples):
    options = ("--target", "buys_computer", "--learner", "prism", "--cv", 0, "--trace")
    process = command("train", examples / "buys_computer.csv", *options)
    trace = process.stdout + process.stderr
    assert "    student: no 4/7, yes 1/7\n" in trace
    assert "  add age: <=30 (3/5)\n" in trace
