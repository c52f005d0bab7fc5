"""Missing-value codes, units and decimal marks are saved in the model, and apply in every command."""

import json

import pytest

#: The class of a missing income differs from those of the lowest and the highest incomes.
INCOMES = {"income": [10, 11, 20, 21, 999, -998], "y": ["low", "low", "high", "high", "none", "none"]}
LOW_HIGH = ["low", "low", "high", "high"]


def test_codes_apply_in_prediction_for_every_classifier(train, classifier):
    model = train(INCOMES, "--na", "999", "--na=-998", "--cv", "0", learner=classifier, repeat_count=60)
    assert model.document["inputs"][0]["na_numbers"] == [999, -998]
    expected = model.predict({"income": ["NA"] * 3}, "--proba"), model.last_result.stdout
    assert (model.predict({"income": ["999", "999.0", "-998"]}, "--proba"), model.last_result.stdout) == expected
    assert model.text.count("Missing-value codes: 999, -998 in income.") == 1


def test_codes_apply_in_evaluation_explanation_and_validation(train, command):
    model = train(INCOMES, "--na-values", "income=999,-998", "--validation", "data.csv", repeat_count=20)
    assert model.predict(INCOMES, "--why") == INCOMES["y"]
    assert "missing" in model.last_result.stdout.splitlines()[-1]
    assert json.loads(command("evaluate", "model.json", "data.csv", "--json").stdout)["accuracy"] == 1


def test_codes_of_one_column_leave_other_columns_unchanged(train):
    columns = {"age": [999, 1, 999, 1], "job": ["999", "a=b", "c,d", "cook"], "y": ["a", "b", "a", "b"]}
    model = train(columns, "--na-values", r"JOB=999,a\=b", "--na-values", r"job=c\,d", repeat_count=20)
    age, job = model.document["inputs"]
    assert "na_values" not in age
    assert sorted(job["na_values"]) == ["999", "a=b", "c,d"]
    assert model.predict({"age": [999, 1]}) == ["a", "b"]


@pytest.mark.parametrize(
    ("values", "code", "other_spelling"),
    [
        (["13/01/2024", "14/01/2024", "13/02/2024", "14/02/2024"], "31/12/9999", "9999-12-31"),
        (["1", "2", "8", "9"], "unknown", " unknown "),
        (["$1", "$2", "$8", "$9"], "9999", "$9,999"),
        (["a", "a", "b", "b"], "-1", "-1.0"),
    ],
)
def test_code_matches_by_value_in_every_column_type(train, values, code, other_spelling):
    model = train({"x": [*values, code], "y": [*LOW_HIGH, "none"]}, f"--na={code}", repeat_count=30)
    assert model.predict({"x": [code, other_spelling, values[0], values[3]]}) == ["none", "none", "low", "high"]
    assert model.last_result.stderr == ""


@pytest.mark.parametrize(("code", "value"), [("999", "999,000"), ("000", "0"), ("(1)", "-1"), ("1,000", "1")])
def test_code_does_not_match_another_number(command, write_columns, code, value):
    path = write_columns({"x": [value, "5.5", "6"], "y": ["a", "b", "b"]})
    result = command("splits", path, "--target", "y", "--na", code, "--where", "x is missing", status=1)
    assert "no row matches" in result.stderr


def test_rows_whose_target_is_a_code_are_dropped(train, command):
    model = train({"x": [1, 2, 3], "y": [0, 1, 9]}, "--na-values", "y=9", repeat_count=20)
    assert model.document["target"]["levels"] == ["0", "1"]
    assert "Dropped 20 rows" in command("evaluate", "model.json", "data.csv").stderr


def test_invalid_na_values_flag_is_an_error(command, write_columns):
    arguments = "train", write_columns(INCOMES), "--target", "y", "--na-values"
    assert "income=-999,-998" in command(*arguments, "999", status=2).stderr
    assert 'did you mean "income"' in command(*arguments, "incme=999", status=1).stderr


@pytest.mark.parametrize(
    ("training_values", "values"),
    [
        (["1 kg", "1.5 kg", "2.5 kg", "3 kg"], ["2000 g", "2001 g"]),
        (["1000 g", "1050 g", "1150 g", "1200 g"], ["1.1 kg", "1.101 kg"]),
        (["6 months", "12 months", "36 months", "48 months"], ["1.5 years", "3 years"]),
        (["1%", "2%", "8%", "9%"], ["0.5", "8"]),
        (["$1", "$2", "$8", "$9"], ["2 USD", "8 USD"]),
        (["1", "2", "8", "9"], ["$2", "$8"]),
    ],
)
def test_other_unit_is_converted_if_certain(train, training_values, values):
    model = train({"x": training_values, "y": LOW_HIGH}, repeat_count=20)
    assert model.predict({"x": values}) == ["low", "high"]


@pytest.mark.parametrize(
    ("training_values", "value"),
    [
        (["0.01", "0.05", "0.2", "0.3"], "5%"),
        (["1%", "5%", "20%", "30%"], "0.3"),
        (["$1", "$2", "$8", "$9"], "€2"),
        (["1 kg", "2 kg", "8 kg", "9 kg"], "2 cm"),
    ],
)
def test_uncertain_unit_is_an_error_that_names_the_column(train, command, write_columns, training_values, value):
    train({"rate": training_values, "y": LOW_HIGH}, repeat_count=20)
    result = command("predict", "model.json", write_columns({"rate": [value]}, "new.csv"), status=1)
    assert 'column "rate"' in result.stderr and "unit" in result.stderr


def test_point_in_comma_delimited_file_overrides_decimal_comma(command, write):
    def predict(lines, *flags):
        return command("predict", "model.json", write(lines, "new.csv"), *flags).stdout.split()[1:]

    command("train", write(["x;y", *["1,25;low", "900,5;high"] * 30]), "--target", "y", "-o", "model.json")
    assert predict(["id,x", "a,1.250"]) == predict(["id,x", 'a,"1,250"']) == ["low"]
    assert predict(["id;x", "a;1.250"]) == predict(["id,x", "a,1.250"], "--decimal", ",") == ["high"]

    lines = ["rate,x,y", *['"0,5",12,low', '"0,5",1.250,high'] * 30]
    command("train", write(lines), "--target", "y", "-o", "model.json")
    assert predict(lines[:3]) == ["low", "high"]


@pytest.mark.parametrize(
    ("key", "value"),
    [("na_numbers", [1]), ("na_values", [1]), ("unit", 1), ("feature_names", ["age"]), ("feature_names", ["x", "x"])],
)
def test_invalid_contract_in_model_file_is_an_error(train, command, key, value):
    document = train({"x": [1, 2], "y": ["a", "b"]}).document
    (document if key == "feature_names" else document["inputs"][0])[key] = value
    assert key in command("show", "-", input=json.dumps(document), status=1).stderr
