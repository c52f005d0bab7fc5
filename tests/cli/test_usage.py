"""Help, the version and errors in the command line."""


def test_help_version_and_usage_errors_are_printed(command):
    assert "--min-samples-leaf" in command("train", "--help").stdout
    assert command("help", "train").stdout == command("train", "--help").stdout
    assert command("help").stdout == command("--help").stdout
    assert command("--version").stdout.startswith("clearwood ")
    assert "predict" in command(status=2).stderr
    assert 'did you mean "train"' in command("trian", status=2).stderr
    assert "--target" in command("train", "data.csv", status=2).stderr
