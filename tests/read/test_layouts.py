"""Files without a header, C4.5 names files, R's `write.table` and aligned columns."""

import gzip
import json
import random

import pytest

import clearwood

pytestmark = pytest.mark.filterwarnings(
    "error::clearwood.DataWarning",
    "ignore:Used line . as the header",
    "ignore:Line 1 reads as data",
    "ignore:Dropped the first column",
    'ignore:Read column "mass" as numeric',
)


@pytest.fixture
def read_lines(write, tmp_path):
    """Reads `lines`, and returns a dict from column name to values, with None for a missing value."""

    def read_columns(lines, name="data.csv", **options):
        frame = clearwood.read(tmp_path / write(lines, name), **options).astype(object)
        return frame.where(frame.notna(), None).to_dict("list")

    return read_columns


def make_rows(*generators, row_count=60):
    rng = random.Random(0)
    return [[generate(rng) for generate in generators] for _ in range(row_count)]


def draw_fraction(rng):
    return round(rng.uniform(1, 9), 2)


def draw_integer(rng):
    return rng.randrange(1, 11)


def draw_vote(rng):
    return rng.choice("yn")


def draw_grade(rng):
    return rng.choice(["low", "med", "high"])


def draw_name(rng):
    return f"car-{rng.random()}"


def format_rows(rows, delimiter=","):
    return [delimiter.join(map(str, row)) for row in rows]


def to_columns(names, rows):
    return dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))


@pytest.mark.parametrize("delimiter", [",", ", ", "\t", " ", "   "])
@pytest.mark.parametrize(
    "generators",
    [
        [draw_fraction, draw_fraction, draw_grade],
        [draw_integer] * 5,
        [draw_grade] + [draw_vote] * 4,
        [draw_name, draw_integer, draw_vote],
    ],
    ids=["fractions", "integers", "categorical", "identifier"],
)
def test_first_row_that_reads_as_data_is_data(read_lines, generators, delimiter):
    rows = make_rows(*generators)
    names = [f"column {index + 1}" for index in range(len(generators))]
    with pytest.warns(clearwood.DataWarning, match="header=False"):
        assert read_lines(format_rows(rows, delimiter)) == to_columns(names, rows)


@pytest.mark.parametrize(
    ("names", "generators"),
    [
        (["0", "1", "2"], [draw_integer] * 3),
        (["0", "1"], [draw_fraction] * 2),
        (["10", "20", "30", "y"], [draw_fraction] * 3 + [draw_vote]),
        (["model", "1990", "2005", "2011"], [draw_name] + [draw_integer] * 3),
        (["grade", "y"], [draw_grade, draw_vote]),
    ],
)
def test_names_that_resemble_values_remain_the_header(read_lines, names, generators):
    rows = make_rows(*generators)
    assert read_lines(format_rows([names, *rows])) == to_columns(names, rows)


def test_first_row_may_have_missing_values(read_lines):
    rows = make_rows(draw_fraction, draw_integer, draw_grade)
    for first_line in ["0.5,,low", "0.5,?,low"]:
        assert read_lines([first_line, *format_rows(rows)])["column 2"] == [None] + [row[1] for row in rows]


def test_header_and_names_options_override_inference(read_lines):
    assert read_lines(["a,b", "c,d"], header=False) == {"column 1": ["a", "c"], "column 2": ["b", "d"]}
    assert read_lines(["a,b", "c,d"], names=["x", "y"]) == {"x": ["a", "c"], "y": ["b", "d"]}
    assert read_lines(["a,b", "c,d"], names=["x", "y"], header=True) == {"x": ["c"], "y": ["d"]}
    assert read_lines(["X,Y", "c,d"], names=["x", "y"]) == {"x": ["c"], "y": ["d"]}
    assert read_lines(["0.5,1.5", "2.5,3.5"], header=True) == {"0.5": [2.5], "1.5": [3.5]}
    with pytest.raises(ValueError, match=r"names lists 1 name, but .* has 2 columns"):
        read_lines(["a,b", "c,d"], names=["x"])
    with pytest.raises(ValueError, match="looks like a header; set header=True"):
        read_lines(["age", *map(str, range(20))], names=["x"])
    with pytest.raises(TypeError, match="header must be"):
        read_lines(["a"], header=0)


@pytest.mark.parametrize("flags", [[], ["--names", "a,grade,b,y"]], ids=["inferred", "named"])
def test_model_applies_to_files_without_header(command, write, flags):
    rows = [[*row, "yes" if row[2] > 5 else "no"] for row in make_rows(draw_fraction, draw_grade, draw_integer)]
    labeled, unlabeled = write(format_rows(rows)), write(format_rows(row[:3] for row in rows), "new.csv")
    command("train", labeled, "-t", "y" if flags else "column 4", "-o", "model.json", *flags)
    expected = ["prediction", *(row[3] for row in rows)]
    assert command("predict", "model.json", labeled).stdout.split() == expected
    assert command("predict", "model.json", unlabeled).stdout.split() == expected
    assert "100" in command("evaluate", "model.json", labeled, "--no-header").stdout


def test_ambiguous_target_position_requires_names(command, write):
    rows = [[1 + (row[0] > 5), *row] for row in make_rows(draw_fraction, draw_fraction)]
    data = write(format_rows(rows))
    command("train", data, "--names", "y,a,b", "-t", "y", "-o", "model.json")
    assert "--names" in command("predict", "model.json", data, status=1).stderr
    expected = ["prediction", *(str(row[0]) for row in rows)]
    assert command("predict", "model.json", data, "--names", "y,a,b").stdout.split() == expected

    command("train", data, "-t", "column 1", "-o", "model.json")
    unlabeled = write(format_rows(row[1:] for row in rows), "new.csv")
    assert command("predict", "model.json", unlabeled).stdout.split() == expected


def test_names_file_declares_names_types_and_classes(command, write, tmp_path):
    write(
        ["| A comment: one.", "", ">5, <=5.", "id: ignore.", "dose: continuous. doors: 4,", "  2. | Two"], "cars.names"
    )
    doses = [row[0] for row in make_rows(draw_fraction)]
    rows = [[index, dose, "24?"[index % 3], ">5" if dose > 5 else "<=5"] for index, dose in enumerate(doses)]
    write(format_rows(rows, ", "), "cars.data")
    test_lines = ["|1x3 Cross validator", *(f"{line}. | a, b" for line in format_rows(rows, ", "))]
    (tmp_path / "cars.test.gz").write_bytes(gzip.compress("\n".join(test_lines).encode()))

    frame = clearwood.read(tmp_path / "cars.data")
    assert list(frame) == ["dose", "doors", "class"] and frame["dose"].tolist() == doses
    assert list(frame["doors"].cat.categories) == ["4", "2"] and frame["doors"].isna().sum() == 20
    assert clearwood.read(tmp_path / "cars.test.gz").equals(frame)
    assert json.loads(command("train", "cars.data", "-t", "class", "--json", "-o", "m.json").stdout)["rows"] == 60
    assert command("predict", "m.json", "cars.test.gz").stdout.split()[1:] == [row[3] for row in rows]


def test_names_file_may_name_its_target(read_lines, write):
    write(["size.", "size: [ordered] S, L.", "x: continuous.", "twice := 2 * x."], "a.names")
    assert read_lines(["L,1", "S,2"], "a.data") == {"size": ["L", "S"], "x": [1, 2]}


@pytest.mark.parametrize(
    "names_lines",
    [["1. Title: Plants", "Updated in May", "2. Sources:", "(a) Creator: A. Author"], ["a, b.", "x: continuous."], []],
    ids=["prose", "other width", "empty"],
)
def test_unusable_names_file_is_ignored(read_lines, write, names_lines):
    write(names_lines, "a.names")
    assert read_lines(["0.5,1,a", "1.5,2,a"], "a.data")["column 1"] == [0.5, 1.5]


@pytest.mark.parametrize("delimiter", [" ", "\t", ",", ";"])
def test_write_table_has_row_names_and_unquoted_na(read_lines, delimiter):
    rows = [['"x"', '"state"'], ['"1"', 0.5, '"CA"'], ['"2"', "NA", "NA"], ['"3"', 2, '"NY"'], ['"7"', 3, '"NA"']]
    assert read_lines(format_rows(rows, delimiter)) == {"x": [0.5, None, 2, 3], "state": ["CA", None, "NY", "NA"]}


def test_write_table_escapes_quotes_and_may_omit_them(read_lines):
    lines = ['"part" "x"', r'"1" "5\" pipe, bent" 1,5', '"2" "" 2,25']
    assert read_lines(lines) == {"part": ['5" pipe, bent', None], "x": [1.5, 2.25]}
    assert read_lines(["x y", "1 0.5 a", "2 1.5 b", "3 2.5 a"]) == {"x": [0.5, 1.5, 2.5], "y": ["a", "b", "a"]}


def test_aligned_columns_are_split(read_lines):
    expected = {"x": [1.5, 12], "city": ["New York", "Rome"]}
    assert read_lines(["    x  city", "  1.5  New York", " 12.0  Rome"]) == expected
    assert read_lines(["# Comment", "  x city", '1.5 "New York"', " 12 Rome"], delimiter=" ") == expected
    assert read_lines(['18.0   8   ?    \t"ford pinto"', '15.5   8   130.\t"fiat"']) == {
        "column 1": [18, 15.5],
        "column 2": [8, 8],
        "column 3": [None, 130],
        "column 4": ["ford pinto", "fiat"],
    }


@pytest.mark.parametrize(
    "lines",
    [["full name", "Ann Lee", "Bo Chen"], ["mass", "12 kg", "13 kg", "14 kg"], ["day", "31 Jan 2024", "1 Feb 2024"]],
)
def test_spaces_inside_a_single_column_do_not_split_it(read_lines, lines):
    assert list(read_lines(lines)) == lines[:1]


@pytest.mark.parametrize(("delimiter", "last_row"), [("\t", 6), (",", 40)])
def test_literal_quotes_do_not_merge_rows(read_lines, delimiter, last_row):
    items = ["box"] * 60
    items[5], items[last_row] = '"big', '12"'
    lines = [delimiter.join(["n", "item", "y"]), *(f"{n}{delimiter}{item}{delimiter}a" for n, item in enumerate(items))]
    with pytest.raises(ValueError, match="line 7: a quoted field encloses whole rows"):
        read_lines(lines)


def test_multiline_text_may_have_the_width_of_a_row(read_lines):
    assert read_lines(["n,text", '1,"Hello\nworld, again"', "2,b"])["text"] == ["Hello\nworld, again", "b"]


@pytest.mark.parametrize("header", ["size,color", '"size","color"'])
def test_repeated_header_may_have_a_byte_order_mark(read_lines, header):
    with pytest.raises(ValueError, match="line 4: the row repeats the header"):
        read_lines([f"\ufeff{header}", "S,red", "M,blue"] * 2)


def test_grand_total_after_subtotals_is_rejected(read_lines):
    lines = ["shop,sales", "a,1", "a,2", "a Total,3", "b,4", "b,5", "b Total,9", "Grand Total,12"]
    with pytest.raises(ValueError, match=r"line 8: .* delete it and any subtotal rows"):
        read_lines(lines)
