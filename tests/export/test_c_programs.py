"""The C export as a part of a C or C++ program."""

import subprocess

import pytest
from model.generated import MODEL_CONFIGS, make_random_model, run_predict

# Together they use every part of the generated runtime.
MODELS = {
    "trees": MODEL_CONFIGS["boosted fractions"] | {"costs": True, "soft": True},
    "rules": MODEL_CONFIGS["voting rules"],
    "committee": MODEL_CONFIGS["committee"],
}
ROW = {"age": 7, "dose": 0.25, "opened": None, "port": "B", "size": "M"}
COMPILERS = {"c": ["cc", "-std=c99"], "c++": ["c++", "-std=c++26"]}
WARNING_FLAGS = ["-pedantic", "-Wall", "-Wextra", "-Werror"]

# The program's own names include some that an export could plausibly use.
MAIN = """
#include <math.h>
#include <stdio.h>

#define IN
int Row, Leaf, WIDTH, add, best, compare, members;

%s

#define INITIALIZE(row) \\
    row.in_age = 7, row.in_dose = 0.25, row.in_opened = NAN, row.in_port = "B", row.in_size = "M"

int main(void) {
    trees_row first;
    rules_row second;
    committee_row third;
    INITIALIZE(first), INITIALIZE(second), INITIALIZE(third);
    printf("%%s %%s %%.17g %%s", trees_predict(&first), rules_predict(&second), committee_predict(&third),
           rules_classes[rules_class_count - 1]);
}
"""


@pytest.mark.parametrize(
    ("main_language", "model_language"), [("c", None), ("c++", None), ("c++", "c"), ("c", "c++")], ids=str
)
def test_program_uses_several_models(command, tmp_path, main_language, model_language):
    """If `model_language` is None, the main file includes the definitions; otherwise only their declarations."""

    def compile_source(language, name, source):
        (tmp_path / name).write_text(source)
        subprocess.run([*COMPILERS[language], *WARNING_FLAGS, "-c", "-x", language, name], check=True, cwd=tmp_path)
        return f"{name}.o"

    expected = []
    for prefix, config in MODELS.items():
        expected.append(
            run_predict(command, tmp_path, make_random_model(7, plain=True, depth=4, **config), [ROW])[0][0]
        )
        command("export", "model.json", "--to", "c", "--prefix", prefix, "-o", f"{prefix}.c")
    includes = "".join(f'#include "{prefix}.c"\n' for prefix in MODELS)
    objects = []
    if model_language:
        objects.append(compile_source(model_language, "models", includes))
        includes = "".join(f"#define {prefix}_DECLARATIONS_ONLY\n" for prefix in MODELS) + 2 * includes
    objects.append(compile_source(main_language, "main", MAIN % includes))
    subprocess.run(["c++", *objects, "-o", "program"], check=True, cwd=tmp_path)
    output = subprocess.run([tmp_path / "program"], check=True, capture_output=True, text=True).stdout.split()
    assert [*output[:2], float(output[2]), output[3]] == [*expected[:2], pytest.approx(expected[2]), "c"]


def test_fast_math_is_a_compile_error(command, tmp_path):
    run_predict(command, tmp_path, make_random_model(7, plain=True, depth=2), [ROW])
    command("export", "model.json", "-o", "model.c")
    result = subprocess.run(
        [*COMPILERS["c"], "-ffast-math", "-fsyntax-only", "model.c"],
        check=False,
        capture_output=True,
        text=True,
        cwd=tmp_path,
    )
    assert "disable the NaN checks" in result.stderr
