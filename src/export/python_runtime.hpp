#pragma once

// The fixed Python code around the generated functions of a model. It is copied verbatim.

#include <string_view>

namespace clearwood::python_runtime {

inline constexpr std::string_view preamble =
    R"py("""A model exported by Clearwood. It requires only the Python standard library.

Each function takes one row, as a mapping from the names in INPUTS to values. None, NaN and "" are missing values.
A date may be a date, a datetime, an ISO 8601 string or seconds since 1970. A time zone is converted to UTC.
"""

import re
from collections import namedtuple
from datetime import datetime, timedelta, timezone
from math import inf, isfinite, isnan, nan
from numbers import Real
from unicodedata import normalize

Leaf = namedtuple("Leaf", "number label values")
WeightedBranches = namedtuple("WeightedBranches", "number branches")


def _is_missing(value):
    return value is None or str(value) in (("",) if isinstance(value, str) else ("nan", "NaT", "<NA>"))


def _to_number(value):
    return nan if _is_missing(value) else value.total_seconds() if isinstance(value, timedelta) else float(value)


def _to_seconds(value):
    if _is_missing(value) or isinstance(value, Real):
        return _to_number(value)
    time = datetime.fromisoformat(str(value))
    return (time if time.tzinfo else time.replace(tzinfo=timezone.utc)).timestamp()


def _make_level_key(text):
    """Return a key that is equal for 3.0 and 3, for True and 1, and with or without surrounding whitespace."""
    text = re.sub(r"^([+-]?[0-9]+)\.0*$", r"\1", text.strip(" \t\r\n\xa0"))
    return {"true": "1", "false": "0"}.get(text.lower(), normalize("NFC", text))


def _make_level_converter(levels, aliases):
    """Return a function that maps a value to the level that equals it, or else has its key or that alias."""
    exact_levels, level_by_key = set(levels), {}
    for level in exact_levels:
        key = _make_level_key(level)
        level_by_key[key] = None if key in level_by_key else level
    level_by_key = {**aliases, **level_by_key}

    def convert(value):
        if _is_missing(value):
            return None
        text = str(value)
        return text if text in exact_levels else level_by_key.get(_make_level_key(text)) or text

    return convert


def _mask_range(convert, low, high):
    """Return a function like `convert`, for which each value from `low` to `high` is a missing value."""
    return lambda value: nan if low <= convert(value) <= high else convert(value)


def _mask_codes(convert, *codes):
    """Return a function like `convert`, for which each of `codes` is a missing value."""
    return lambda value: convert(None if convert(value) in codes else value)


)py";

inline constexpr std::string_view prediction_functions = R"py(def _predict_member(member, row):
    """Return the leaf of `member` that `row` reaches, or the weighted mean if it reaches several leaves."""
    number, leaves, stack = None, [], [(1.0, member)]
    while stack:
        weight, node = stack.pop()
        while callable(node):
            node = node(row)
        number = node.number if number is None else number
        if isinstance(node, WeightedBranches):
            stack += [(weight * fraction, child) for fraction, child in reversed(node.branches)]
        else:
            leaves.append((weight, node))
    if len(leaves) == 1:
        return leaves[0][1]._replace(number=number)
    total_weight = sum(weight for weight, _ in leaves)
    weighted_values = ([weight * value for value in node.values] for weight, node in leaves)
    values = [sum(terms) / total_weight for terms in zip(*weighted_values)]
    return Leaf(number, _choose_label(values) if CLASSES else None, values)


def _choose_label(probabilities):
    """Return the class of minimum expected cost or, without COSTS, of maximum probability. Ties go to the first."""
    scores = [-sum(p * cost for p, cost in zip(probabilities, costs)) for costs in zip(*COSTS)] or probabilities
    min_score = max(scores) - TIE_TOLERANCE
    return next(label for label, score in zip(MODEL_CLASSES, scores) if score >= min_score)


def _predict_row(row):
    row = {name: convert(row[name]) for name, convert in INPUTS.items()}
    predictions = [_predict_member(member, row) for member in MEMBERS]
    if len(predictions) == 1:
        return predictions[0]
    if not CLASSES or SOFT_VOTING:
        values = [sum(terms) / len(predictions) for terms in zip(*(prediction.values for prediction in predictions))]
    else:
        votes = [0.0] * len(CLASSES)
        for _, label, probabilities in predictions:
            votes[MODEL_CLASSES.index(label)] += max(probabilities[MODEL_CLASSES.index(label)], MIN_VOTE)
        values = [vote / sum(votes) for vote in votes]
    return Leaf(predictions[0].number, _choose_label(values) if CLASSES else None, values)


def predict(row):
    """Return the predicted class or regression value for `row`."""
    prediction = _predict_row(row)
    if THRESHOLD:
        event_index, cutoff = THRESHOLD
        scores = list(prediction.values)
        scores[event_index] = 2 if scores[event_index] >= cutoff else -1
        return _choose_label(scores)
    return prediction.label if CLASSES else float(prediction.values[0])


def leaf(row):
    """Return the index of the leaf or first matching rule for `row`."""
    return _predict_row(row).number
)py";

inline constexpr std::string_view predict_proba_function = R"py(

def predict_proba(row):
    """Return the class probabilities for `row`, in the order of CLASSES."""
    probabilities = dict(zip(MODEL_CLASSES, _predict_row(row).values))
    return [float(probabilities[label]) for label in CLASSES]
)py";

}  // namespace clearwood::python_runtime
