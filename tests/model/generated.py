"""Generates random model files that cover every feature of the format, and rows at and adjacent to their cuts."""

import copy
import csv
import io
import json
import math
import random
from datetime import datetime, timedelta

EPOCH = datetime(1970, 1, 1)


def make_field(name, kind="numeric", *levels):
    return {"name": name, "kind": kind} | ({"levels": list(levels)} if levels else {})


SPECIAL_CHARACTER_INPUTS = [
    make_field("dose (mg)"),
    make_field("dose/mg"),
    make_field('R&D <5% "x" {0} */ ??/'),
    make_field("prediction"),
    make_field("select", "date"),
    make_field(
        "class",
        "categorical",
        "=1+1",
        "Löß",
        "a\\",
        "a\nb\u202e",
        "bag: 2|3",
        "box, small",
        'it\'s "loose"',
        "x'); --",
        "黏土",
    ),
    make_field("黏土", "ordinal", "XS", "S", "M", "L", "XL", "XXL", "3XL"),
    make_field("paid", "categorical", "false", "true"),
]
SPECIAL_CHARACTER_CLASSES = ["<b>keep</b>", "it's", "no \\ */"]
PLAIN_INPUTS = [
    make_field("age"),
    make_field("dose"),
    make_field("opened", "date"),
    make_field("port", "categorical", *"ABCDEFGH"),
    make_field("size", "ordinal", "XS", "S", "M", "L", "XL", "XXL", "3XL"),
]

# SQLite parses the shortest decimal representation of the last two values incorrectly.
CUTS = [-1e300, -2.5, 0, 3e-300, 5e-9, 0.3, 0.1 + 0.2, 1 / 3, 7, 1900000001.5, 1e22, 0.061657, 6.329467]
TIMESTAMPS = [-86400.0, 951782400.0, 1930003200.0, 1930003200.5, 1930046400.0, 4107542400.0]

# Keyword arguments of `random_model`, one entry per combination of format features.
MODEL_CONFIGS = {
    "tree": {},
    "tree with costs": {"costs": True},
    "surrogates": {"missing": "surrogate"},
    "fractions": {"missing": "fractional"},
    "fractions with costs": {"missing": "fractional", "costs": True},
    "soft fractions": {"missing": "fractional", "soft": True},
    "ordered rules": {"form": "first"},
    "voting rules": {"form": "all"},
    "voting rules with costs": {"form": "all", "costs": True},
    "boosted trees": {"member_count": 3},
    "boosted trees with costs": {"member_count": 3, "costs": True},
    "boosted fractions": {"member_count": 3, "missing": "fractional"},
    "boosted ordered rules": {"member_count": 3, "form": "first"},
    "boosted voting rules": {"member_count": 3, "form": "all"},
    "one leaf": {"depth": 0},
    "means": {"regression": True, "missing": "surrogate"},
    "equations": {"regression": True, "equations": True},
    "equations by fractions": {"regression": True, "equations": True, "missing": "fractional"},
    "ordered equations": {"regression": True, "equations": True, "form": "first"},
    "committee": {"regression": True, "equations": True, "form": "all", "member_count": 3},
}


def make_model_document(inputs, target, members):
    header = {"format": "clearwood-model", "version": 2, "options": {}}
    return header | {"target": target, "inputs": inputs, "members": members}


class ModelGenerator:
    def __init__(self, seed, inputs, classes, missing="branch", equations=False, soft=False):
        self.random, self.inputs, self.classes = random.Random(seed), inputs, classes
        self.missing, self.equations, self.soft = missing, equations, soft

    def draw_bernoulli(self, probability):
        return self.random.random() < probability

    def sample_in_order(self, items, count):
        return [items[index] for index in sorted(self.random.sample(range(len(items)), count))]

    def make_cuts(self, column, count):
        if column["kind"] == "ordinal":
            return self.sample_in_order(
                [level + self.random.choice([0, 0.5]) for level in range(len(column["levels"]) - 1)], count
            )
        return self.sample_in_order(TIMESTAMPS if column["kind"] == "date" else sorted(CUTS), count)

    def make_output(self, may_be_empty=False):
        is_empty = may_be_empty and self.draw_bernoulli(0.1)
        if not self.classes:
            return {
                "weight": 0 if is_empty else self.random.randint(1, 9),
                "mean": self.random.gauss(0, 9),
                "deviance": 4,
            }
        counts = [self.random.randint(0, 3) for _ in self.classes]  # Small counts produce ties.
        counts[self.random.randrange(len(counts))] += 1
        if is_empty:
            return {"weight": 0, "counts": [0] * len(counts), "probabilities": [n / sum(counts) for n in counts]}
        return {"weight": sum(counts), "counts": counts}

    def make_leaf_output(self, may_be_empty=False):
        if not self.equations:
            return self.make_output(may_be_empty)
        terms = []
        for column in self.sample_in_order(self.inputs, self.random.randint(0, 4)):
            scale = 1e-9 if column["kind"] == "date" else 1
            term = {"column": column["name"], "coefficient": self.random.gauss(0, scale), "fill": self.random.random()}
            if "levels" in column:
                term["levels"] = self.sample_in_order(column["levels"], self.random.randint(1, 2))
            terms.append(term)
        bounds = self.random.choice([{"low": -9, "high": 9.5}, {"low": -1e6, "high": 1e6}])
        output = self.make_output(may_be_empty)
        return output | {"equation": {"intercept": self.random.gauss(0, 3), "terms": terms} | bounds}

    def make_test(self, arity):
        column = self.random.choice(
            [candidate for candidate in self.inputs if len(candidate.get("levels", CUTS)) >= arity]
        )
        test = {"column": column["name"]}
        if arity == 2 and self.draw_bernoulli(0.08):
            return test | {"missing": 1}
        if column["kind"] == "categorical":
            test["levels"] = self.sample_in_order(column["levels"], self.random.randint(arity, len(column["levels"])))
            branches = [index % arity for index in range(len(test["levels"]))]
        else:
            test["cuts"] = self.make_cuts(column, arity - 1)
            branches = list(range(arity))
        self.random.shuffle(branches)
        test["branches"] = branches
        if self.draw_bernoulli(0.25):
            test["missing"] = self.random.randrange(arity)
        return test

    def make_split(self):
        arity = self.random.choice([2, 2, 2, 3, 4])
        split = self.make_test(arity) | {"arity": arity, "gain": self.random.random()}
        if self.missing != "fractional" or self.draw_bernoulli(0.2):
            split["fallback"] = self.random.randrange(arity)
        if self.missing == "surrogate":
            agreement = {"agreement": 0.75, "adjusted": 0.5}
            split["surrogates"] = [self.make_test(arity) | agreement for _ in range(self.random.randint(0, 3))]
        continuous_columns = [column["name"] for column in self.inputs if "levels" not in column]
        if self.soft and len(split.get("cuts", [])) == 1 and split["column"] in continuous_columns:
            cut = split["cuts"][0]
            split["band"] = {
                "low": cut - self.random.choice([0, 2, 9e4]),
                "high": cut + self.random.choice([0, 3, 9e4]),
            }
            del split["branches"]
        return split

    def make_tree(self, depth):
        depths, nodes = [0], []
        for node_index, node_depth in enumerate(depths):
            if node_depth < depth and (node_depth < 2 or self.draw_bernoulli(0.7)):
                nodes.append(
                    {"node": node_index, **self.make_output(), "first_child": len(depths), "split": self.make_split()}
                )
                depths += [node_depth + 1] * nodes[-1]["split"]["arity"]
            else:
                nodes.append({"node": node_index, **self.make_leaf_output(may_be_empty=node_index > 0)})
        return {"nodes": nodes}

    def make_condition(self):
        column = self.random.choice(self.inputs)
        condition = {"column": column["name"], "missing": self.draw_bernoulli(0.3), "unseen": self.draw_bernoulli(0.3)}
        if self.draw_bernoulli(0.1):
            return condition | {"known": False, "missing": True}
        if column["kind"] == "categorical":
            level_count = self.random.randint(1, len(column["levels"]))
            return condition | {"levels": self.sample_in_order(column["levels"], level_count)}
        limits = dict(zip(["above", "at_most"], self.make_cuts(column, 2), strict=True))
        return condition | dict(self.random.sample(sorted(limits.items()), self.random.randint(1, 2)))

    def make_rule(self, condition_count):
        rule = self.make_leaf_output() | {"conditions": [self.make_condition() for _ in range(condition_count)]}
        if self.classes:
            rule |= {"class": self.random.choice(self.classes), "vote": self.random.choice([0.1, 0.2, 0.3, 0.6])}
        return rule

    def make_rule_set(self, combine):
        rules = [self.make_rule(self.random.randint(1, 3)) for _ in range(12)]
        return {"combine": combine, "overall": self.make_output(), "rules": rules, "otherwise": self.make_rule(0)}


def make_random_model(
    seed, plain=False, regression=False, form="tree", member_count=1, depth=5, costs=False, **features
):
    classes = [] if regression else ["a", "b", "c"] if plain else SPECIAL_CHARACTER_CLASSES
    generator = ModelGenerator(seed, PLAIN_INPUTS if plain else SPECIAL_CHARACTER_INPUTS, classes, **features)
    members = [
        generator.make_tree(depth) if form == "tree" else generator.make_rule_set(form) for _ in range(member_count)
    ]
    model = make_model_document(
        copy.deepcopy(generator.inputs), make_field("y", "categorical" if classes else "numeric", *classes), members
    )
    return model | ({"costs": [0, 1, 0.5, 4, 0, 0.5, 1, 2, 0]} if costs else {})


def build_tree_model(inputs, make_split):
    """Builds a binary tree with a distinct mean at each node.

    `make_split(state)` returns a split and the states of its children. The state None denotes a leaf.
    """
    states, nodes = [0], []
    for index, state in enumerate(states):
        nodes.append({"node": index, "weight": 1, "mean": index})
        if state is not None:
            split, children = make_split(state)
            nodes[-1] |= {"first_child": len(states), "split": split}
            states += children
    return make_model_document(inputs, make_field("y"), [{"nodes": nodes}])


def make_chain_tree(depth, **split):
    """Returns a degenerate tree: the left child of each split is a leaf, and the right child is the next split."""
    return build_tree_model(
        [make_field("x")],
        lambda level: ({"column": "x", "cuts": [level]} | split, [None, level + 1 if level + 1 < depth else None]),
    )


def make_full_tree(depth, **split):
    """Returns a complete binary tree. Nodes at depth `n` test column `n`, so every leaf is reachable."""
    inputs = [make_field(f"x{level}") for level in range(depth)]
    return build_tree_model(
        inputs,
        lambda node_depth: (
            {"column": f"x{node_depth}", "cuts": [0.5]} | split,
            [node_depth + 1 if node_depth + 1 < depth else None] * 2,
        ),
    )


def iterate_json_objects(value):
    """Yields every JSON object nested in `value`."""
    stack = [value]
    while stack:
        value = stack.pop()
        if isinstance(value, dict):
            yield value
            stack += value.values()
        elif isinstance(value, list):
            stack += value


def make_boundary_rows(model, row_count, missing_rate=0.15):
    """Returns rows as dicts of values at and adjacent to the cuts of `model`, unseen levels and None (missing)."""
    rng = random.Random(0)
    cuts = {column["name"]: {0.0} for column in model["inputs"]}
    for json_object in iterate_json_objects(model["members"]):
        if "column" in json_object:
            limits = [json_object[key] for key in ("above", "at_most") if key in json_object]
            cuts[json_object["column"]].update(
                json_object.get("cuts", []), json_object.get("band", {}).values(), limits
            )
    candidates_by_column = {}
    for column in model["inputs"]:
        name, column_cuts = column["name"], sorted(cuts[column["name"]])
        if "levels" in column:
            unseen_levels = [] if column["levels"] == ["false", "true"] else ["never seen"]
            candidates_by_column[name] = column["levels"] + unseen_levels
        elif column["kind"] == "date":
            offsets = [-86400, -1, -1e-6, 0, 0, 1e-6, 1]
            candidates_by_column[name] = [
                EPOCH + timedelta(seconds=cut) + timedelta(seconds=offset) for cut in column_cuts for offset in offsets
            ]
        else:
            neighbours = [
                math.nextafter(cut, direction) for cut in column_cuts if cut for direction in (-math.inf, math.inf)
            ]
            candidates_by_column[name] = [float(value) for value in [*column_cuts, *neighbours, 1e-200]]
    return [
        {
            name: None if rng.random() < missing_rate else rng.choice(candidates)
            for name, candidates in candidates_by_column.items()
        }
        for _ in range(row_count)
    ]


def to_epoch_seconds(value):
    return (value - EPOCH).total_seconds() if isinstance(value, datetime) else value


def write_rows(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, ["id", *rows[0]])
        writer.writeheader()
        writer.writerows({"id": index} | row for index, row in enumerate(rows))


def run_predict(command, directory, model, rows):
    """Saves `model` as model.json, and returns (prediction, probabilities, leaf, explanation) for each of `rows`."""
    (directory / "model.json").write_text(json.dumps(model))
    write_rows(directory / "rows.csv", rows)
    is_classifier = "levels" in model["target"]
    result = command("predict", "model.json", "rows.csv", "--why", "--raw", *(["--proba"] if is_classifier else []))
    return [
        (prediction if is_classifier else float(prediction), list(map(float, probabilities)), leaf, explanation)
        for prediction, *probabilities, leaf, explanation in list(csv.reader(io.StringIO(result.stdout)))[1:]
    ]
