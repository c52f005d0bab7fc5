"""Validates PMML exports against the Data Mining Group's schema."""

import json
import shutil
import subprocess

import pytest
from model.generated import MODEL_CONFIGS, make_random_model
from sklearn.base import is_classifier

import clearwood

# The options that change the structure of a model.
VARIANTS = [
    {},
    {"max_depth": 0},
    {"missing": "surrogate"},
    {"trials": 3},
    {"leaf_model": "mean"},
    {"bounded": False},
    {"rules": True},
    {"rules": True, "max_depth": 0},
    {"rules": True, "trials": 3},
    {"rules": True, "rule_kind": "list"},
    {"rules": True, "rule_kind": "vote"},
    {"rules": True, "rule_kind": "list", "trials": 3},
]


@pytest.fixture
def validate(shared):
    """Returns a function that asserts that each of a non-empty list of files is valid PMML."""
    schema_path = shared / "expected/pmml-4-4.xsd"
    if not schema_path.exists() or not shutil.which("xmllint"):
        pytest.skip("the PMML schema or xmllint is absent")

    def validate_files(paths):
        assert paths
        result = subprocess.run(
            ["xmllint", "--nonet", "--noout", "--schema", schema_path, *paths], capture_output=True, text=True
        )
        assert result.returncode == 0, result.stderr[:2000]

    return validate_files


def export_if_supported(estimator, path):
    try:
        estimator.export("pmml", path)
    except ValueError as error:
        assert str(error).startswith("PMML cannot"), error


@pytest.mark.filterwarnings("error::clearwood.DataWarning")
def test_trained_models_are_valid_pmml(validate, examples, tmp_path):
    table = clearwood.read(examples / "penguins.csv").dropna(subset="body_mass_g")[::3]
    for estimator_class in clearwood.all_estimators():
        target = "species" if is_classifier(estimator_class()) else "body_mass_g"
        for index, options in enumerate(VARIANTS):
            if not options.keys() <= estimator_class().get_params().keys():
                continue
            try:
                estimator = estimator_class(n_jobs=1, **options).fit(table.drop(columns=target), table[target])
            except ValueError as error:
                assert "missing" in options, error  # Some learners do not support this `missing` policy.
                continue
            export_if_supported(estimator, tmp_path / f"{estimator_class.__name__}_{index}.pmml")
        assert any(tmp_path.glob(f"{estimator_class.__name__}_*.pmml"))
    validate(sorted(tmp_path.glob("*.pmml")))


def test_generated_models_are_valid_pmml(validate, tmp_path):
    for name, config in MODEL_CONFIGS.items():
        model = make_random_model(7, **{"depth": 3} | config)
        inputs = [column | {"na_values": ["-9"]} for column in model["inputs"]]
        inputs[0]["na_numbers"] = [-9]
        (tmp_path / "model.json").write_text(json.dumps(model | {"version": 2, "inputs": inputs}))
        export_if_supported(clearwood.load(tmp_path / "model.json"), tmp_path / f"{name}.pmml")
    assert (tmp_path / "boosted voting rules.pmml").exists()
    validate(sorted(tmp_path.glob("*.pmml")))
