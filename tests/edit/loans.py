"""A seeded table with a column of every kind, random edits of its trees, and reference node statistics."""

import json
import re
from collections import defaultdict
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from model.reference import Reference

GRADES = ["low", "medium", "high", "top"]  # Their alphabetical order differs.
PRODUCTS = ["auto", "card", "home", "store"]
NODE_LINE = re.compile(r"(?m)^(?:all rows|([│ ]*[├└]─) (\w+)).* (\d+)$")


def make_loans(seed, row_count=300):
    """Returns the inputs, a class target, a numeric target and integer weights."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "debt": rng.integers(0, 100, row_count).astype(float),
            "income": rng.integers(0, 100, row_count).astype(float),
            "product": rng.choice(PRODUCTS, row_count),
            "grade": pd.Categorical(rng.choice(GRADES, row_count), GRADES, ordered=True),
            "opened": pd.Timestamp("2030-01-01") + pd.to_timedelta(rng.integers(0, 100, row_count), "D"),
        }
    )
    risk = (X["debt"] - X["income"] / 2) / 20 + 2 * (X["product"] == "card") - X["grade"].cat.codes / 2
    loss = (risk + rng.logistic(size=row_count) / 2).round(2).rename("loss")
    for name in ("income", "product"):
        X[name] = X[name].mask(rng.random(row_count) < 0.1)
    status = pd.Series(np.where(loss > 1.5, "default", "repaid"), name="status")
    return X, status, loss, rng.integers(1, 4, row_count)


def parse_printed_nodes(editor):
    """Returns the children of each printed node, and the column of each printed split, by node number."""
    children, columns, ancestors = {}, {}, []
    for prefix, column, number in NODE_LINE.findall(str(editor)):
        del ancestors[(len(prefix) + 1) // 3 :]
        if ancestors:
            children[ancestors[-1]].append(int(number))
            columns.setdefault(ancestors[-1], column)
        children[int(number)] = []
        ancestors.append(int(number))
    return children, columns


def draw_threshold(rng, column):
    if column == "opened":
        return (pd.Timestamp("2030-01-01") + pd.Timedelta(days=rng.randrange(100))).date()
    return rng.choice(GRADES) if column == "grade" else rng.randrange(100)


def draw_edit(rng, editor):
    """Returns the name and the arguments of a random edit, which the editor may reject."""
    children, columns = parse_printed_nodes(editor)
    node = rng.choice(list(children))
    column = rng.choice(["debt", "income", "grade", "opened"])
    conditions = [
        f"{column} <= {draw_threshold(rng, column)}",
        f"income > {rng.randrange(100)} or missing",
        "income is missing",
        f"product in {{{', '.join(rng.sample(PRODUCTS, 2))}}}",
    ]
    edits = [
        ("split_node", (node, rng.choice([column, "product"]))),
        ("split_node", (node, rng.choice(conditions))),
        ("grow_node", (node,)),
    ]
    if columns:
        parent = rng.choice(list(columns))
        first_index = rng.randrange(max(len(children[parent]) - 1, 1))
        edits += [
            ("set_threshold", (parent, draw_threshold(rng, columns[parent]))),
            ("merge_nodes", (children[parent][first_index : first_index + 2],)),
            ("prune_node", (parent,)),
        ]
    return rng.choice(edits)


def try_edit(editor, name, arguments):
    """Returns False if the edit is rejected."""
    with suppress(ValueError):
        getattr(editor, name)(*arguments)
        return True
    return False


def route_rows(model, X, weights):
    """Returns the weight of each row at each node of the parsed model file `model`."""
    reference, nodes = Reference(model), model["members"][0]["nodes"]
    rows = X.astype(object).where(X.notna(), None).to_dict("records")
    node_weights = np.zeros((len(nodes), len(X)))
    node_weights[0] = weights
    for node, row_weights in zip(nodes, node_weights, strict=True):
        if "split" not in node:
            continue
        split, indices_by_branch = node["split"], defaultdict(list)
        for index in np.flatnonzero(row_weights):
            branches = (reference.select_branch(test, rows[index]) for test in [split, *split.get("surrogates", [])])
            branch = next((branch for branch in branches if branch is not None), split.get("fallback"))
            indices_by_branch[branch].append(index)
        undecided = indices_by_branch.pop(None, [])
        child_weights = node_weights[node["first_child"] :][: split.get("arity", 2)]
        for branch, indices in indices_by_branch.items():
            child_weights[branch, indices] = row_weights[indices]
        if undecided:
            totals = child_weights.sum(axis=1) if indices_by_branch else np.ones(len(child_weights))
            child_weights[:, undecided] = np.outer(totals / totals.sum(), row_weights[undecided])
    return node_weights


def assert_statistics_match_rows(model_bytes, X, y, weights, min_mean_weight=0):
    model, targets = json.loads(model_bytes), y.to_numpy()
    nodes = model["members"][0]["nodes"]
    may_mask_targets = any(0 < node["weight"] < min_mean_weight for node in nodes)  # This affects the ancestors.
    for node, row_weights in zip(nodes, route_rows(model, X, weights), strict=True):
        actual, expected = [node["weight"]], [row_weights.sum()]
        if classes := model["target"].get("levels"):
            actual += node["counts"]
            expected += [row_weights[targets == label].sum() for label in classes]
        elif row_weights.any() and row_weights.sum() >= min_mean_weight and not (may_mask_targets and "split" in node):
            mean = np.average(targets, weights=row_weights)
            actual += [node["mean"], node.get("deviance", 0)]
            expected += [mean, row_weights @ (targets - mean) ** 2]
        assert actual == pytest.approx(expected, rel=1e-6, abs=1e-5), node
