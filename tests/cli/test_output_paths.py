"""What `-o` does with descriptors, symbolic links, input files and paths that cannot be written."""

import subprocess

import pytest


@pytest.fixture
def model_path(command, write):
    command("train", write(["x,y", "1,a", "2,b"]), "-t", "y", "-o", "model.json")
    return "model.json"


@pytest.mark.parametrize("output_path", ["/dev/stdout", "/dev/fd/1"])
def test_output_to_redirected_descriptor_appends(command, command_path, model_path, tmp_path, output_path):
    (tmp_path / "log").write_text("earlier\n")
    with (tmp_path / "log").open("a") as log:
        subprocess.run([command_path, "show", model_path, "-o", output_path], stdout=log, cwd=tmp_path, check=True)
    assert (tmp_path / "log").read_text() == "earlier\n" + command("show", model_path).stdout


def test_dangling_link_is_followed(command, model_path, tmp_path):
    (tmp_path / "links").mkdir()
    (tmp_path / "links/first").symlink_to("second")
    (tmp_path / "links/second").symlink_to("../tree.txt")
    command("show", model_path, "-o", "links/first")
    assert (tmp_path / "links/first").is_symlink()
    assert (tmp_path / "tree.txt").read_text() == command("show", model_path).stdout


@pytest.mark.parametrize(
    "command_line",
    ["train D -t y", "compare D -t y", "predict M D", "evaluate M D", "show M", "export M --to sql", "report M"],
)
def test_unwritable_output_fails_before_the_inputs_are_read(command, tmp_path, command_line):
    (tmp_path / "cycle").symlink_to("cycle")
    (tmp_path / "link").symlink_to("absent/m.json")
    for output_path in ["absent/m.json", ".", "cycle", "link"]:
        assert f'cannot write "{output_path}"' in command(*command_line.split(), "-o", output_path, status=1).stderr


@pytest.mark.parametrize(
    "command_line",
    [
        "train data.csv -t y -o ./data.csv",
        "train data.csv -t y -o link.csv",
        "predict model.json data.csv -o data.csv",
        "predict model.json data.csv -o model.json",
        "predict model.json link.csv -o ./data.csv",
        "export model.json --to sql -o model.json",
    ],
)
def test_output_cannot_overwrite_an_input(command, model_path, tmp_path, command_line):
    (tmp_path / "link.csv").symlink_to("data.csv")
    original_contents = {name: (tmp_path / name).read_bytes() for name in ("data.csv", model_path)}
    assert "would overwrite the input" in command(*command_line.split(), status=2).stderr
    assert {name: (tmp_path / name).read_bytes() for name in original_contents} == original_contents
