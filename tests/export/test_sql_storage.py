"""The SQL export returns `predict`'s result for every column type in which a database may store a feature."""

import json
import re
import sqlite3
import unicodedata
from contextlib import ExitStack, closing, nullcontext

import duckdb
import pandas as pd
import pytest
from model.generated import (
    MODEL_CONFIGS,
    make_boundary_rows,
    make_field,
    make_model_document,
    make_random_model,
    run_predict,
)
from model.reference import are_close

from clearwood import CARTRegressor

ENGINE_DIALECTS = [
    *((engine, dialect) for engine in ("sqlite", "duckdb", "postgresql") for dialect in ("standard", engine)),
    ("mariadb", "mysql"),
]

POSTGRESQL_SETUP = """
CREATE EXTENSION citext;
CREATE COLLATION nocase (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE TYPE city AS ENUM ('Rome', 'Oslo', 'Lima');
SET LOCAL TIME ZONE 'Asia/Tokyo'
"""


class Database:
    """Runs exports in one engine and dialect, on the table `data`."""

    def __init__(self, engine, dialect, cursor, command):
        self.engine, self.dialect, self.cursor, self.command = engine, dialect, cursor, command

    def execute(self, statement):
        self.cursor.execute(statement)
        return [tuple(row) for row in self.cursor.fetchall()] if self.cursor.description else []

    def format_literal(self, value):
        if value is None:
            return "NULL"
        text = str(value).replace("'", "''")
        return "'" + (text.replace("\\", "\\\\") if self.engine == "mariadb" else text) + "'"

    def create_table(self, column_types, rows):
        """Inserts each value as a string literal, which the engine converts to the column's type."""
        quote = "`" if self.engine == "mariadb" else '"'
        columns = [f"{quote}{name.replace(quote, 2 * quote)}{quote} {type_}" for name, type_ in column_types.items()]
        records = [
            f"({index}, {', '.join(self.format_literal(row[name]) for name in column_types)})"
            for index, row in enumerate(rows)
        ]
        self.execute("DROP TABLE IF EXISTS data")
        self.execute(f"CREATE TABLE data (id INTEGER, {', '.join(columns)})")
        self.execute(f"INSERT INTO data VALUES {', '.join(records)}")

    def export_query(self, *flags):
        return self.command("export", "model.json", "--to", "sql", "--dialect", self.dialect, *flags).stdout


@pytest.fixture(params=ENGINE_DIALECTS, ids="-".join)
def database(request, command):
    engine, dialect = request.param
    with ExitStack() as stack:
        if engine == "sqlite":
            cursor = stack.enter_context(closing(sqlite3.connect(":memory:"))).cursor()
        elif engine == "duckdb":
            cursor = stack.enter_context(duckdb.connect(config={"threads": 1}))
        else:
            connection = request.getfixturevalue(engine)
            cursor = stack.enter_context(connection.cursor())
            if engine == "postgresql":
                stack.enter_context(connection.transaction(force_rollback=True))
                cursor.execute(POSTGRESQL_SETUP)
        yield Database(engine, dialect, cursor, command)


MISSING, UNSEEN = -1, -2


def make_stump(feature, cuts=None):
    """Returns a model that predicts the index of the feature's level or interval, or `MISSING` or `UNSEEN`."""
    if cuts:
        split, means = {"cuts": cuts}, [*range(len(cuts) + 1), MISSING]
    else:
        split, means = {"levels": feature["levels"]}, [*range(len(feature["levels"])), UNSEEN, MISSING]
    split |= {"column": feature["name"], "arity": len(means), "missing": len(means) - 1, "fallback": len(means) - 2}
    root = {"node": 0, "weight": len(means), "mean": 0, "first_child": 1, "split": split}
    leaves = [{"node": index + 1, "weight": 1, "mean": mean} for index, mean in enumerate(means)]
    return make_model_document([feature], make_field("y"), [{"nodes": [root, *leaves]}]) | {"version": 2}


@pytest.fixture
def check_storage(database, tmp_path):
    """Returns a function that asserts `expected_by_cell` for a column of each of `column_types`."""

    def check(model, column_types, expected_by_cell):
        (tmp_path / "model.json").write_text(json.dumps(model))
        query = database.export_query()
        expected_by_cell = expected_by_cell | {None: MISSING}
        for column_type in column_types:
            database.create_table({"x": column_type}, [{"x": cell} for cell in expected_by_cell])
            predictions = [prediction for (prediction,) in database.execute(query)]
            assert dict(zip(expected_by_cell, predictions, strict=True)) == expected_by_cell, column_type

    return check


TEXT_TYPES = ["TEXT", "VARCHAR(40)", "CHAR(40)"]
FRACTIONAL_TYPES = ["NUMERIC(10, 3)", "REAL", "FLOAT", "DOUBLE PRECISION", *TEXT_TYPES]
NUMERIC_TYPES = ["SMALLINT", "BIGINT", *FRACTIONAL_TYPES]
MARKERS = dict.fromkeys(["", " ", "NA", "N/A", "?", "NULL", "NaN", "\\N", "#DIV/0!"], MISSING)


def test_number_on_threshold_takes_first_branch(check_storage):
    model = make_stump(make_field("x"), [-3, 0.043, 9, 44.7])
    check_storage(model, NUMERIC_TYPES, {"-20": 0, "-3": 0, "-2": 1, "9": 2, "10": 3, "100": 4})
    check_storage(model, FRACTIONAL_TYPES, {"0.043": 1, "0.044": 2, "44.7": 3, "44.701": 4})


def test_stored_nan_is_missing(check_storage, database):
    if database.engine == "mariadb":
        pytest.skip("MySQL cannot store NaN or infinity")
    check_storage(make_stump(make_field("x"), [9]), ["DOUBLE PRECISION", "REAL"], {"NaN": MISSING, "Infinity": 1})


def test_single_precision_number_keeps_seventh_digit(check_storage):
    check_storage(make_stump(make_field("x"), [1234567]), ["FLOAT", "REAL"], {"1234567": 0, "1234568": 1})


def test_numeric_text_is_parsed(check_storage):
    cells = {" 9 ": 0, "1e1": 1, "+.5": 0, "1,200.5": 2, "inf": 2, "-Infinity": 0, "na": MISSING, ".": MISSING}
    check_storage(make_stump(make_field("x"), [9, 1200]), TEXT_TYPES, cells | MARKERS)


@pytest.mark.parametrize(
    ("feature", "cells"),
    [
        (make_field("x"), ["abc", "31/01/2024", "(3.5)", "1 200", "1-2", "1,5", "12,50", "0,125", "1.200,500"]),
        (make_field("x") | {"decimal": ","}, ["1,200.5"]),
        (make_field("x", "date"), ["abc", "31/01/2024", "01/02/2024", "today", "2031"]),
    ],
)
def test_invalid_text_raises_an_error(database, tmp_path, feature, cells):
    (tmp_path / "model.json").write_text(json.dumps(make_stump(feature, [9])))
    query = database.export_query()
    for cell in cells:
        database.create_table({"x": "TEXT"}, [{"x": cell}])
        savepoint = database.cursor.connection.transaction() if database.engine == "postgresql" else nullcontext()
        with pytest.raises(Exception, match=f"{re.escape(cell)}|not a"), savepoint:
            database.execute(query)


def test_text_that_sqlite_misparses_equals_threshold(check_storage):
    model = make_stump(make_field("x"), [-6.329467, -0.061657, 0.061657, 6.329467])
    check_storage(model, ["TEXT"], {"-6.329467": 0, "-0.061657": 1, "0.061657": 2, "6.329467": 3})


@pytest.mark.parametrize(
    ("notation", "cells"),
    [
        ({"unit": "$"}, {"$1.25": 0, " $1,200.50 ": 2, "-$2,000": 0, "$3": 1}),
        ({"unit": "kg"}, {"1,201 kg": 2, "1,200kg": 1}),
        ({"unit": "kr.", "decimal": ","}, {"1,25 kr.": 0, "kr. 1.200,5": 2}),
        ({"unit": "%"}, {"1.25%": 0, "1.3 %": 1}),
        ({"decimal": ","}, {"1,25": 0, "1,26": 1, "1.200,5": 2, "-3": 0}),
    ],
)
def test_numeric_text_has_training_format(check_storage, notation, cells):
    model = make_stump(make_field("x") | notation, [1.25, 1200])
    check_storage(model, ["TEXT"], cells)
    check_storage(model, FRACTIONAL_TYPES, {"1.25": 0, "1.251": 1})


def test_numeric_indicator_may_be_boolean(check_storage, database):
    model = make_stump(make_field("x"), [0.5])
    check_storage(model, ["BOOLEAN", *NUMERIC_TYPES], {"0": 0, "1": 1})
    check_storage(model, ["TEXT"], {"f": 0, "TRUE": 1})
    if database.engine == "mariadb":
        check_storage(model, ["BIT(1)"], {"\0": 0, "\1": 1})


@pytest.mark.parametrize("levels", [("false", "true"), ("FALSE", "TRUE"), ("f", "t"), ("No", "Yes"), ("0", "1")])
def test_boolean_levels_match_every_representation(check_storage, levels):
    model = make_stump(make_field("x", "categorical", *levels))
    check_storage(model, ["BOOLEAN", "INTEGER", "REAL", "TEXT"], {"0": 0, "1": 1})
    cells = {"f": 0, "t": 1, "False": 0, "TRUE": 1, levels[0]: 0, levels[1]: 1, "maybe": UNSEEN}
    check_storage(model, TEXT_TYPES, cells | MARKERS)


@pytest.mark.parametrize(
    ("database", "expression"),
    [(("sqlite", "standard"), "id > 0"), (("mariadb", "mysql"), "CASE WHEN id > 0 THEN b'1' ELSE b'0' END")],
    indirect=["database"],
    ids=["untyped", "bit"],
)
def test_boolean_levels_match_view_column(database, tmp_path, expression):
    (tmp_path / "model.json").write_text(json.dumps(make_stump(make_field("x", "categorical", "false", "true"))))
    database.create_table({"other": "TEXT"}, [{"other": None}] * 2)
    database.execute(f"CREATE VIEW flags AS SELECT {expression} AS x FROM data")
    assert database.execute(database.export_query("--table", "flags")) == [(0,), (1,)]


def test_levels_are_case_sensitive_under_every_collation(check_storage, database):
    case_insensitive_types = {
        "postgresql": ["citext", "TEXT COLLATE nocase"],
        "mariadb": ["TEXT COLLATE utf8mb4_unicode_ci", "TEXT CHARACTER SET latin1"],
    }.get(database.engine, ["TEXT COLLATE nocase"])
    model = make_stump(make_field("x", "categorical", "Rome", "rome", "Löß"))
    cells = {"Rome": 0, "rome": 1, " Rome ": 0, "Löß": 2, "ROME": UNSEEN, "Loß": UNSEEN, "Na": UNSEEN}
    check_storage(model, TEXT_TYPES + case_insensitive_types, cells | MARKERS)


def test_levels_ignore_surrounding_whitespace(check_storage):
    model = make_stump(make_field("x", "categorical", "New York", "Oslo"))
    cells = {"Oslo\r": 1, "\tOslo\xa0 ": 1, " New York\r\n": 0, "New\xa0York": UNSEEN, "\t": MISSING}
    check_storage(model, TEXT_TYPES, cells)


def test_levels_match_enum(check_storage, database):
    enum_type = {"postgresql": "city", "sqlite": "TEXT"}.get(database.engine, "ENUM('Rome', 'Oslo', 'Lima')")
    model = make_stump(make_field("x", "categorical", "Oslo", "Paris", "Rome"))
    check_storage(model, [enum_type], {"Oslo": 0, "Rome": 2, "Lima": UNSEEN})


def test_numeric_levels_match_numeric_columns(check_storage):
    model = make_stump(make_field("x", "categorical", "0", "1", "10", "2.5"))
    check_storage(model, NUMERIC_TYPES, {"0": 0, "1": 1, "10": 2, "100": UNSEEN})
    check_storage(model, FRACTIONAL_TYPES, {"2.5": 3, "10.0": 2})


@pytest.mark.parametrize("levels", [("1.1", "1.10"), ("a", "a "), ("NA", "null"), (" a", " b")])
def test_normalization_keeps_levels_distinct(check_storage, levels):
    check_storage(
        make_stump(make_field("x", "categorical", *levels)), ["TEXT"], {levels[0]: 0, levels[1]: 1, "": MISSING}
    )


def test_na_is_unseen_level_among_uppercase_codes(check_storage):
    check_storage(make_stump(make_field("x", "categorical", "DE", "US")), ["TEXT"], {"NA": UNSEEN, "N/A": MISSING})


MIDNIGHT = 1930003200  # 2031-02-28


def test_dates_match_every_representation(check_storage, database):
    model = make_stump(make_field("x", "date"), [MIDNIGHT, MIDNIGHT + 52200.25])
    timestamp_types = ["DATETIME(6)" if database.engine == "mariadb" else "TIMESTAMP", *TEXT_TYPES]
    check_storage(model, ["DATE", *timestamp_types], {"1931-03-01": 0, "2031-02-28": 0, "2031-03-01": 2})
    times = {"2031-02-28T00:00:00": 0, "2031-02-28 14:30:00.25": 1, "2031-02-28T14:30:00.250001": 2}
    check_storage(model, timestamp_types, times)
    offsets = {"2031-02-28T00:00:00Z": 0, "2031-02-28T16:30:00.25+02:00": 1, "2031-02-28 09:00:01-05:30": 2}
    check_storage(model, TEXT_TYPES, offsets | MARKERS)
    if database.engine != "mariadb":
        check_storage(model, ["TIMESTAMPTZ"], {"2031-02-28 02:00:00+02": 0, "2031-02-28 00:00:01+00": 1})


@pytest.mark.parametrize("database", [("postgresql", "standard"), ("postgresql", "postgresql")], indirect=True)
@pytest.mark.parametrize("date_style", ["SQL, DMY", "Postgres, MDY", "German"])
def test_dates_do_not_depend_on_date_style(check_storage, database, date_style):
    """Outside the ISO style, PostgreSQL writes India's time zone as IST, which may also mean Israel's."""
    database.execute(f"SET LOCAL DateStyle = '{date_style}'; SET LOCAL TIME ZONE 'Asia/Kolkata'")
    model = make_stump(make_field("x", "date"), [MIDNIGHT])
    check_storage(model, ["DATE", "TIMESTAMP", "TEXT"], {"2031-02-28": 0, "2031-03-01": 1, "infinity": 1})
    check_storage(model, ["TIMESTAMPTZ"], {"2031-02-28 00:00:00+00": 0, "2031-02-28 00:00:01+00": 1})


def test_missing_value_codes_are_missing(check_storage):
    number = make_field("x") | {"na_values": ["-999", "0.1", "it's unknown"], "na_numbers": [-999, 0.1]}
    check_storage(make_stump(number, [5]), FRACTIONAL_TYPES, {"-999.0": MISSING, "0.1": MISSING, "-998": 0, "6": 1})
    check_storage(make_stump(number, [5]), TEXT_TYPES, {"it's unknown": MISSING, "6": 1})
    level = make_field("x", "categorical", "1", "2") | {"na_values": ["9"], "na_numbers": [9]}
    check_storage(make_stump(level), NUMERIC_TYPES, {"9": MISSING, "2": 1, "3": UNSEEN})
    date = make_field("x", "date") | {"na_values": ["01/01/1900", "never"], "na_numbers": [-2208988800]}
    check_storage(make_stump(date, [MIDNIGHT]), ["DATE", "TEXT"], {"1900-01-01": MISSING, "1900-01-02": 0})
    check_storage(make_stump(date, [MIDNIGHT]), ["TEXT"], {"never": MISSING})


def assert_query_matches(database, model, expected):
    results = database.execute(database.export_query("--keep", "id", *(["--proba"] * ("levels" in model["target"]))))
    for (_, *outputs), (prediction, probabilities, *_) in zip(sorted(results), expected, strict=True):
        assert are_close(outputs, [prediction, *probabilities], 1e-9)


@pytest.mark.parametrize("config", ["surrogates", "soft fractions", "committee"])
def test_text_table_with_codes_matches_predict_on_emptied_cells(database, command, tmp_path, config):
    model = make_random_model(5, plain=True, depth=3, **MODEL_CONFIGS[config])
    rows = make_boundary_rows(model, 60)
    expected = run_predict(command, tmp_path, model, rows)
    codes = {"numeric": ("-999", [-999]), "date": ("1900-01-01", [-2208988800])}
    coded_inputs = []
    for feature in model["inputs"]:
        code, numbers = codes.get(feature["kind"], ("unknown", []))
        coded_inputs.append(feature | {"na_values": [code], "na_numbers": numbers})
        for index, row in enumerate(rows):
            if row[feature["name"]] is None:
                row[feature["name"]] = [code, "", "N/A"][index % 3]
    (tmp_path / "model.json").write_text(json.dumps(model | {"version": 2, "inputs": coded_inputs}))
    database.create_table(dict.fromkeys(rows[0], "TEXT"), rows)
    assert_query_matches(database, model, expected)


def create_mariadb_table(database, model, rows):
    column_types = {"numeric": "DOUBLE", "date": "DATETIME(6)"}
    database.create_table(
        {column["name"]: column_types.get(column["kind"], "TEXT") for column in model["inputs"]}, rows
    )


@pytest.mark.parametrize("database", [("mariadb", "mysql")], indirect=True, ids=["mariadb"])
@pytest.mark.parametrize("config", MODEL_CONFIGS)
def test_mysql_dialect_matches_predict_for_generated_models(database, command, tmp_path, config):
    model = make_random_model(7, **{"depth": 4} | MODEL_CONFIGS[config])
    rows = make_boundary_rows(model, 100)
    create_mariadb_table(database, model, rows)
    assert_query_matches(database, model, run_predict(command, tmp_path, model, rows))


@pytest.mark.parametrize("database", [("mariadb", "mysql")], indirect=True, ids=["mariadb"])
def test_mysql_evaluates_each_stage_of_ensemble_once(database, command, tmp_path):
    model = make_random_model(7, plain=True, depth=3, member_count=10, missing="fractional")
    rows = make_boundary_rows(model, 20)
    create_mariadb_table(database, model, rows)
    expected = run_predict(command, tmp_path, model, rows)
    query = database.export_query()
    select_types = [row[1] for row in database.execute("EXPLAIN " + query)]
    assert select_types.count("DERIVED") > query.count(" AS (\n") > 2
    assert_query_matches(database, model, expected)


@pytest.mark.parametrize("other_column", ["input", "target", "dropped"])
def test_names_that_differ_only_in_case_are_rejected(command, tmp_path, other_column):
    model = make_stump(make_field("t"), [0])
    model |= {
        "input": {"inputs": [make_field("T"), make_field("t")]},
        "target": {"target": make_field("T")},
        "dropped": {"feature_names": ["T", "t"]},
    }[other_column]
    (tmp_path / "model.json").write_text(json.dumps(model))
    for dialect in ("standard", "sqlite", "duckdb", "mysql", "sqlserver"):
        assert '"T" and "t"' in command("export", "model.json", "--to", "sql", "--dialect", dialect, status=2).stderr


@pytest.mark.parametrize("database", [("postgresql", "postgresql")], indirect=True, ids=["postgresql"])
def test_postgresql_distinguishes_names_by_case(database, tmp_path):
    (tmp_path / "model.json").write_text(
        json.dumps(make_stump(make_field("t"), [0]) | {"inputs": [make_field("T"), make_field("t")]})
    )
    database.create_table({"T": "REAL", "t": "REAL"}, [{"T": -1, "t": 1}])
    assert database.execute(database.export_query()) == [(1,)]


def test_kept_feature_is_not_converted(database, tmp_path):
    (tmp_path / "model.json").write_text(json.dumps(make_stump(make_field("t"), [0])))
    database.create_table({"t": "TEXT"}, [{"t": "NA"}, {"t": "1.50"}])
    query = database.export_query("--keep", "t,id")
    assert database.execute(f"SELECT * FROM ({query}) AS scores") == [("NA", 0, MISSING), ("1.50", 1, 1)]


@pytest.mark.parametrize("flags", [["--keep", "Prediction"], ["--keep", "leaf", "--leaf"]])
def test_kept_column_must_not_have_the_name_of_an_output(command, tmp_path, flags):
    (tmp_path / "model.json").write_text(json.dumps(make_stump(make_field("x"), [9])))
    assert "two columns named" in command("export", "model.json", "--to", "sql", *flags, status=2).stderr


@pytest.mark.parametrize("training_form", ["NFC", "NFD"])
def test_sql_matches_composed_and_decomposed_accents(training_form):
    names = ["Genève", "São Paulo", "서울", "Oslo"]
    X = pd.DataFrame({"city": [unicodedata.normalize(training_form, name) for name in names]})
    model = CARTRegressor().fit(X, [1, 2, 3, 4])
    rows = pd.DataFrame({"city": [unicodedata.normalize(form, name) for form in ("NFC", "NFD") for name in names]})
    with closing(sqlite3.connect(":memory:")) as connection:
        rows.to_sql("data", connection)
        predictions = [value for (value,) in connection.execute(model.export("sql"))]
    assert predictions == model.predict(rows).tolist() == [1, 2, 3, 4] * 2
