"""Ambiguous amounts and dates, compressed and encoded input, and files that are not text."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import pandas as pd
import pytest

import clearwood

pytestmark = pytest.mark.filterwarnings(
    "error::clearwood.DataWarning",
    "ignore:Read column .* as numeric, removing the unit",
    r"ignore:In column .*, read .*1\.200",
    "ignore:Read column .* as categorical.* is (not a number, although most values are|an identifier)",
)


@pytest.fixture
def read_bytes(tmp_path):
    def read_frame(contents, **options):
        (tmp_path / "data").write_bytes(contents)
        return clearwood.read(tmp_path / "data", **options)

    return read_frame


@pytest.fixture
def read_column(read_bytes):
    def read_values(*cells, **options):
        text = "x,other\n" + "".join(f'"{cell}",0.5\n' for cell in cells)
        column = read_bytes(text.encode(), **options)["x"]
        return column.dt.strftime("%F %R").tolist() if column.dtype.kind == "M" else column.tolist()

    return read_values


def test_point_in_amount_of_money_groups_digits(read_column, read_bytes):
    assert read_column("€1.200", "€950") == read_column("1.200 EUR", "950 EUR") == [1200, 950]
    assert read_column("€1.200", "€9.5") == [1.2, 9.5]
    assert read_column("$1.125", "$2") == [1.125, 2]
    with pytest.raises(ValueError, match=r'column "x": ambiguous number .* decimal='):
        read_bytes("x,y\n€1.234,a\n€950,b\n".encode())


def test_ambiguous_century_requires_the_earliest_year(read_column, command, write):
    assert read_column("3/15/24", "3/15/85", "3/15/2055") == [f"{year}-03-15 00:00" for year in (2024, 1985, 2055)]
    with pytest.raises(ValueError, match=r'line 3, column "x": the century .* date_format='):
        read_column("3/15/85", "3/15/55")
    assert read_column("3/15/55", date_format="%m/%d/%y") == ["2055-03-15 00:00"]
    expected = ["1955-03-15 00:00", "2029-03-15 09:05", "1930-03-15 00:00"]
    assert read_column("3/15/55", "3/15/29 9:05", "15 Mar 30", date_format="%m/%d/%1930y") == expected

    data = write(["born,y", *["3/15/55,old", "3/15/95,young"] * 10])
    command("train", data, "-t", "y", "--date-format", "%m/%d/%1930y", "-o", "model.json")
    assert command("predict", "model.json", data).stdout.split()[1:3] == ["old", "young"]


@pytest.mark.parametrize(
    ("date_format", "cell"),
    [
        ("%m.%d.%Y", "01.02.2030 10:30"),
        ("%m/%d/%Y", "01.02.2030 10:30"),
        ("%m.%d.%Y", "01.02.30 10:30"),
        ("%m.%d.%Y %H:%M:%S", "01.02.2030 10:30"),
        ("%Y-%d-%m", "2030-02-01 10:30"),
        ("%y.%m.%d %T", "30.01.02 10:30"),
        ("%Y%m%d", "20300102 10:30"),
    ],
)
def test_given_date_format_is_never_overruled(read_column, date_format, cell):
    assert read_column(cell, date_format=date_format) == ["2030-01-02 10:30"]


def test_date_that_contradicts_the_given_order_is_an_error(read_column):
    with pytest.raises(ValueError, match="is not a date"):
        read_column("13.02.2030", date_format="%m.%d.%Y")


@pytest.mark.parametrize("date_format", ["", "%Y-%m-%d %H:%M%Ez"])
@pytest.mark.parametrize("time", ["24:59", "10:00 15", "10:00+99:99", "10:00+01:75", "10:00+", "10:00:60", "10:00.5"])
def test_invalid_time_is_an_error(read_column, time, date_format):
    with pytest.raises(ValueError, match=r"line 2, .* is not a date"):
        read_column(f"2030-01-02 {time}", date_format=date_format)


def test_end_of_day_leap_second_and_short_offsets_are_valid(read_column):
    times = ["01 24:00", "01 23:59:60Z", "02 02:00 GMT+2", "02 05:30+0530"]
    assert read_column(*(f"2030-01-{time}" for time in times)) == ["2030-01-02 00:00"] * 4


def test_gzip_members_are_concatenated_and_plain_rows_rejected(read_bytes):
    members = gzip.compress(b"x\n1\n") + gzip.compress(b"2\n")
    assert read_bytes(members + bytes(10))["x"].tolist() == [1, 2]
    with pytest.raises(ValueError, match="uncompressed data after"):
        read_bytes(members + b"3\n")


def test_last_letter_is_flushed_from_the_decoder(read_bytes):
    assert read_bytes(b"x\nHanoi", encoding="windows-1258")["x"].tolist() == ["Hanoi"]


@pytest.mark.parametrize("text", ["名称\n1\n", "x\n黏土\n"])
def test_encoding_error_gives_examples(read_bytes, text):
    with pytest.raises(ValueError, match=r"gb18030.*utf-16"):
        read_bytes(text.encode("gbk"))


def test_binary_format_is_named(read_bytes):
    zip_file, tar_file, old_stata_file, stata_file = (io.BytesIO() for _ in range(4))
    with zipfile.ZipFile(zip_file, "w") as archive:
        archive.writestr("a.csv", "x\n1\n")
    with tarfile.open(fileobj=tar_file, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a.csv"))
    pd.DataFrame({"x": [1]}).to_stata(old_stata_file, version=114)
    pd.DataFrame({"x": [1]}).to_stata(stata_file, version=118)
    for format_name, contents in [
        ("zip", zip_file.getvalue()),
        ("tar", tar_file.getvalue()),
        ("Stata", gzip.compress(old_stata_file.getvalue())),
        ("Stata", gzip.compress(stata_file.getvalue())),
        ("zstd", b"\x28\xb5\x2f\xfd\x04\x58\x21\x00\x00x\n1\n"),
        ("JSON", b'{"x":1,"y":"a"}\n{"x":2,"y":"b"}\n'),
        ("xz", lzma.compress(b"x\n1\n")),
        ("bzip2", bz2.compress(b"x\n1\n")),
    ]:
        for encoding in ["", "windows-1252"]:
            with pytest.raises(ValueError, match=f"is an? {format_name} "):
                read_bytes(contents, encoding=encoding)


def test_missing_value_range_is_inclusive(read_column):
    def find_missing(code, *cells):
        return pd.isna(read_column(*cells, na_values={"x": [code]})).tolist()

    assert find_missing("97 thru 99", 96.5, 97, 98.5, 99, 100) == [False, True, True, True, False]
    assert find_missing("LO THRU 0", "-inf", 0, 0.5) == [True, True, False]
    assert find_missing("9,5 thru hi", "9,4", "9,5") == [False, True]
    assert find_missing("lo thru 1900-12-31", "1900-01-01", "1901-01-01") == [True, False]
    assert find_missing("1 thru 5", "1 thru 5", "3", "03", "other", "none") == [True, True, False, False, False]
    assert not any(find_missing("990 thru hi", "00123", *range(10_000, 10_021)))
    assert find_missing("LOWEST thru -1", -2, 0) == [True, False]
    assert find_missing("990 thru highest", 989, 999) == [False, True]
    assert find_missing("lo thru -1", "1900-01-01", "1901-01-01") == [False, False]
    assert find_missing("lo thru 1900-12-31", -2) == find_missing("drive thru only", -2) == [False]
    for code in ["99 thru 97", "lo thru hi", "97 thru 9x9", "low thru 0", "lo thru -l", "lo thru 1O", "9x9 thru hi"]:
        with pytest.raises(ValueError, match=f'range "{code}" of column "x" is invalid'):
            find_missing(code, 1)


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_point_beside_ungrouped_numbers_groups_digits(read_bytes, delimiter):
    def read_values(cells, other="a"):
        lines = [f"x{delimiter}other", *(f"{cell}{delimiter}{other}" for cell in cells)]
        return read_bytes("\n".join(lines).encode())["x"].tolist()

    cells = ["1.200", "950", "80", "12.345", "640"]
    assert read_values(cells) == [1200, 950, 80, 12345, 640]
    assert read_values(cells, other="0.5") == [1.2, 950, 80, 12.345, 640]
    if delimiter != ";":
        assert read_values(["7.350", "-999", "7.412", "999"]) == [7.35, -999, 7.412, 999]


@pytest.mark.parametrize("delimiter", ",;")
def test_grouped_digits_override_the_training_format(command, write, delimiter):
    write(["x,y", *(f"{x},{'high' if x > 1000 else 'low'}" for x in range(100, 2000, 20))])
    command("train", "data.csv", "-t", "y", "-o", "model.json")
    write([f"x{delimiter}id", *(f"{x}{delimiter}a" for x in ["1.200", 950, 80, 640, 300])], "new.csv")
    result = command("predict", "model.json", "new.csv")
    assert result.stdout.split() == ["prediction", "high", "low", "low", "low", "low"]
    assert 'read "1.200" as 1200' in result.stderr


@pytest.mark.parametrize("pattern", ["A${}", "kr {}", "SEK {}", "₦{}", "{}元", "{} кг", "{}℃", "{}g"])
def test_unit_of_other_locale_is_removed(read_column, pattern):
    values = list(range(100, 300, 10))
    assert read_column(*map(pattern.format, values)) == values


@pytest.mark.parametrize(
    "cells",
    [
        ["1级", "2级", "3级"],
        ["20s", "30s", "40s"],
        [f"{number}G" for number in range(1, 20)],
        ["8000", *(f"{number}万" for number in range(1, 20))],
        ["8", *(f"{number} CR" for number in range(1, 20))],
    ],
)
def test_uncertain_suffix_is_not_removed(read_column, cells):
    assert read_column(*cells) == cells


@pytest.mark.parametrize("date_format", ["%y/%m/%d", "%y.%m.%d"])
def test_two_digit_year_before_the_month_is_ambiguous(read_column, date_format):
    days = pd.date_range("2023-01-01", "2024-12-31", freq="5D")
    with pytest.raises(ValueError, match=r"ambiguous date .* date_format=.%y/%m/%d"):
        read_column(*days.strftime(date_format))
    expected = days.strftime("%F %R").tolist()
    assert read_column(*days.strftime(date_format), date_format="%y/%m/%d") == expected
    assert read_column(*days.strftime("%d/%m/%y")) == expected
    days = pd.date_range("2001-01-01", "2031-12-31", freq="50D")
    assert read_column(*days.strftime("%d/%m/%y")) == days.strftime("%F %R").tolist()


@pytest.mark.parametrize(
    "date_format", ["%Y年%m月%d日", "%d. %m. %Y", "%m.%d.%Y", "%Y-%m-%d %H:%M CET", "%d-%b-%y %H.%M"]
)
def test_date_in_unknown_format_is_reported(read_column, date_format):
    days = pd.date_range("2023-01-13 10:30", periods=5)
    cells = days.strftime(date_format).tolist()
    with pytest.warns(clearwood.DataWarning, match="resembles a date .* date_format"):
        assert read_column(*cells) == cells
    assert (
        read_column(*cells, date_format=date_format)
        == days.strftime("%F %R" if "%H" in date_format else "%F 00:00").tolist()
    )


def test_date_format_without_specifier_is_rejected(read_column):
    with pytest.raises(ValueError, match="date_format must be a strptime format"):
        read_column("01.02.2030", date_format="mm.dd.yyyy")


@pytest.mark.parametrize(
    ("values", "is_numeric"),
    [
        (["CAD1", "CAD2", "CAD3"], False),
        (["CAD101", "CAD205"], False),
        ([f"INR{number}" for number in range(1, 40)], False),
        (["CAD 1", "CAD 2"], True),
        (["CAD1", "CAD2.50"], True),
        (["$1", "$2"], True),
        ([f"USD{number}" for number in range(10, 500, 15)], True),
    ],
)
def test_currency_letters_before_small_or_few_integers_are_codes(write, tmp_path, values, is_numeric):
    path = tmp_path / write(["x,y", *(f"{value},a" for value in 2 * values)])
    assert (clearwood.read(path).x.dtype == float) == is_numeric
    assert clearwood.read(path, numeric=["x"]).x.dtype == float


@pytest.mark.parametrize("name", ["version", "app_version", "OSVersion", "API VERSION", "dx_code", "ICD9"])
def test_version_with_a_trailing_zero_is_a_level(read_bytes, name):
    with pytest.warns(clearwood.DataWarning, match='"1.10" is a version'):
        table = read_bytes(f"{name},conversion\n1.2,1.2\n1.10,1.10\n".encode())
    assert table.to_dict("list") == {name: ["1.2", "1.10"], "conversion": [1.2, 1.1]}
    assert read_bytes(f"{name},y\n1.0,a\n10,b\n".encode())[name].tolist() == [1, 10]
    assert read_bytes(f"{name},y\n1.1,a\n1.10,b\n".encode(), numeric=[name])[name].tolist() == [1.1, 1.1]


@pytest.mark.parametrize("repeat_count", [1, 300_000])
def test_dotted_codes_that_are_equal_as_numbers_are_levels(read_bytes, repeat_count):
    with pytest.warns(clearwood.DataWarning, match='"1.10" is a version or code'):
        table = read_bytes(b"section,dose,rate\n" + b"1.1,1.1,1.2\n" * repeat_count + b"1.10,1.10,1.10\n2.3,2.05,2.3\n")
    assert table.tail(3).to_dict("list") == {
        "section": ["1.1", "1.10", "2.3"],
        "dose": [1.1, 1.1, 2.05],
        "rate": [1.2, 1.1, 2.3],
    }


@pytest.mark.filterwarnings("error::clearwood.DataWarning")
def test_measurement_with_and_without_a_trailing_zero_is_numeric(read_column):
    assert read_column("1.5", "1.50", "2.25") == [1.5, 1.5, 2.25]
    assert read_column("1.1", "1.10", "1.7", "1.70") == [1.1, 1.1, 1.7, 1.7]


def test_numbers_are_rejected_for_levels_that_are_equal_as_numbers():
    model = clearwood.CARTClassifier().fit(pd.DataFrame({"section": pd.Categorical(["1.1", "1.10"])}), ["a", "b"])
    with pytest.raises(ValueError, match="expected categorical"):
        model.predict(pd.DataFrame({"section": [1.1]}))


def test_accounting_dash_is_zero(read_column):
    assert read_column(" $ -   ", " $12.50 ", " $(3.25)", "-$4") == [0, 12.5, -3.25, -4]


def test_level_that_pandas_reads_as_missing_is_a_warning():
    text = "pain,y\nNone,a\nSevere,b\n"
    table = pd.read_csv(io.StringIO(text), keep_default_na=False)
    model = clearwood.CARTClassifier().fit(table[["pain"]], table.y)
    with pytest.warns(clearwood.DataWarning, match="keep_default_na"):
        model.predict(pd.read_csv(io.StringIO(text)))


def test_time_may_follow_a_colon(read_column):
    assert read_column("31JAN2024:10:30:00", "01/Feb/2024:00:30:00 +0100") == ["2024-01-31 10:30", "2024-01-31 23:30"]
