"""Checks that values round-trip through each Arrow type and memory layout."""

import datetime
import uuid
from decimal import Decimal

import numpy as np
import polars as pl
import pyarrow as pa
import pytest

from clearwood import _core

DATE = datetime.date(1969, 12, 30)
TIMESTAMP = datetime.datetime(2031, 2, 26, 10, 30, 5, 250_000, datetime.UTC)
LONG_STRING = "longer than the twelve bytes of a view"
UUIDS = [uuid.uuid5(uuid.NAMESPACE_OID, name) for name in "ab"]
INTEGER_TYPES = [pa.int8(), pa.uint8(), pa.int16(), pa.uint16(), pa.int32(), pa.uint32(), pa.int64(), pa.uint64()]
STRING_TYPES = [pa.string(), pa.large_string(), pa.string_view()]

# Each case is (Arrow type, two input values, expected column kind, expected values).
CASES = [
    *((arrow_type, [3, 100], "numeric", [3, 100]) for arrow_type in INTEGER_TYPES),
    *((arrow_type, [-0.5, 2.25], "numeric", [-0.5, 2.25]) for arrow_type in (pa.float16(), pa.float32(), pa.float64())),
    (pa.decimal128(9, 2), [Decimal("-0.07"), Decimal("12.30")], "numeric", [-0.07, 12.3]),
    (pa.decimal128(38, 30), [Decimal("-0.07"), Decimal("12.30")], "numeric", [-0.07, 12.3]),
    (pa.duration("ms"), [-1500, 60_000], "numeric", [-1.5, 60]),
    (pa.time32("s"), [0, 3600], "numeric", [0, 3600]),
    (pa.time64("ns"), [0, 10**9], "numeric", [0, 1]),
    *(
        (arrow_type, [DATE, datetime.date(1970, 1, 2)], "date", [-172_800, 86_400])
        for arrow_type in (pa.date32(), pa.date64())
    ),
    *(
        (pa.timestamp(unit, "Asia/Tokyo"), [TIMESTAMP] * 2, "date", [TIMESTAMP.timestamp()] * 2)
        for unit in ("ms", "us", "ns")
    ),
    (pa.bool_(), [True, False], "categorical", ["true", "false"]),
    *((arrow_type, ["NA", LONG_STRING], "categorical", ["NA", LONG_STRING]) for arrow_type in STRING_TYPES),
    (pa.binary(16), [key.bytes for key in UUIDS], "categorical", list(map(str, UUIDS))),
    (pa.string(), ["12", " 13"], "categorical", ["12", " 13"]),
    (pa.string(), ["1969-12-30", "2 Jan 1970"], "date", [-172_800, 86_400]),
    (pa.dictionary(pa.int8(), pa.string()), ["b", "a"], "categorical", ["b", "a"]),
    (pa.dictionary(pa.int32(), pa.int64()), [2**60 + 1, 7], "categorical", [str(2**60 + 1), "7"]),
]


def read_column(table, **overrides):
    options = _core.ReadOptions()
    for name, value in overrides.items():
        setattr(options, name, value)
    (column,) = _core.read_arrow(table, options).table.columns
    if column.field.levels:
        return column.field, [None if code < 0 else column.field.levels[code] for code in column.to_numpy()]
    return column.field, [None if np.isnan(value) else value for value in column.to_numpy()]


@pytest.mark.parametrize(
    ("arrow_type", "input_values", "kind", "expected"), CASES, ids=lambda parameter: str(parameter)[:20]
)
def test_each_type_is_read_from_contiguous_sliced_and_chunked_arrays(arrow_type, input_values, kind, expected):
    array = pa.array([*input_values, None] * 9, arrow_type)
    values = [*expected, None] * 9
    field, actual = read_column(pa.table({"x": array}))
    assert (field.kind.name, actual) == (kind, values)
    assert read_column(pa.table({"x": array[9:11]}))[1] == expected
    assert (
        read_column(pa.table({"x": pa.chunked_array([array[10:], array[:0], array[1:5]])}))[1]
        == values[10:] + values[1:5]
    )


def test_only_ordered_dictionary_keeps_unused_levels():
    def make_size_table(ordered):
        return pa.table({"x": pa.DictionaryArray.from_arrays([2, 0, None], ["S", "M", "L"], ordered=ordered)})

    field, values = read_column(make_size_table(True))
    assert (field.kind.name, field.levels, values) == ("ordinal", ["S", "M", "L"], ["L", "S", None])
    assert read_column(make_size_table(False))[0].levels == ["L", "S"]
    assert read_column(pl.DataFrame({"x": pl.Series(["L"], dtype=pl.Enum(["S", "M", "L"]))}))[0].levels == [
        "S",
        "M",
        "L",
    ]


def test_null_column_is_read_as_missing():
    assert read_column(pa.table({"x": pa.nulls(2)}))[1] == [None, None]
    assert read_column(pl.DataFrame({"x": [None, None]}))[1] == [None, None]


def test_options_override_arrow_types():
    assert read_column(pa.table({"x": [10, 2]}), categorical=["x"])[1] == ["10", "2"]
    assert read_column(pa.table({"x": ["1,200.5", "NA"]}), numeric=["x"])[1] == [1200.5, None]


def test_nested_type_is_rejected_unless_ignored():
    table = pa.table({"x": [1.5], "tags": [["a"]]})
    with pytest.raises(ValueError, match='"tags"'):
        read_column(table)
    assert read_column(table, ignore=["tags"])[1] == [1.5]
