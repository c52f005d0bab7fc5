"""A flag that has no effect is refused, or reported in a note."""

import pytest

TRAIN = ["train", "data.csv", "--target", "y"]


@pytest.fixture(autouse=True)
def write_files(command, tmp_path):
    (tmp_path / "data.csv").write_text("x,y\n1,0\n2,0\n3,1\n4,1\n")
    (tmp_path / "data.arff").write_text("@relation r\n@attribute x numeric\n@attribute y {0,1}\n@data\n1,0\n4,1\n")
    command(*TRAIN, "-o", "model.json")


@pytest.mark.parametrize(
    ("arguments", "flag"),
    [
        (TRAIN, ["--sheet", "2"]),
        (TRAIN, ["--max-surrogates", "2"]),
        (TRAIN, ["--validation-fraction", "0.5"]),
        (TRAIN, ["--rule-kind", "vote"]),
        (TRAIN, ["--weight-kind", "counts"]),
        ([*TRAIN, "-o", "-"], ["--importance"]),
        ([*TRAIN, "--ccp-alpha", "0.01"], ["--prune", "cv"]),
        ([*TRAIN, "--learner", "c45", "--prune", "none"], ["--confidence", "0.1"]),
        ([*TRAIN, "--learner", "chaid", "--exhaustive"], ["--resplit"]),
        ([*TRAIN, "--learner", "m5", "--no-bounded"], ["--extrapolation", "0.5"]),
        ([*TRAIN, "--learner", "m5", "--leaf-model", "mean"], ["--max-terms", "0"]),
        (["predict", "model.json", "data.arff"], ["--skip", "1"]),
        (["show", "model.json", "--csv"], ["--importance"]),
        (["show", "model.json", "--rules"], ["--max-depth", "0"]),
        (["export", "model.json", "--to", "c"], ["--integer-labels"]),
        (["report", "model.json"], ["--weight", "x"]),
        (["edit", "model.json", "data.csv", "--node", "0", "--prune"], ["--group", "x"]),
    ],
)
def test_flag_without_effect_is_reported(command, arguments, flag):
    plain, flagged = command(*arguments), command(*arguments, *flag)
    assert "Ignored" not in plain.stderr
    assert f"Ignored {flag[0]}, which" in flagged.stderr
    assert flagged.stdout == plain.stdout


def test_flag_and_its_negation_are_refused(command):
    assert "mutually exclusive" in command(*TRAIN, "--learner", "c50", "--subsets", "--no-subsets", status=2).stderr
