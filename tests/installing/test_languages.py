"""Every language is held to the same behaviour. A new one adds its sample here."""

from pathlib import Path

import pytest
from support.repositories import commit, write

from jupyter_toolmaker import ToolError, ToolmakerError, load, make
from jupyter_toolmaker.core.lock import Source
from jupyter_toolmaker.core.recipe import Recipe
from jupyter_toolmaker.installing.languages import interpreter_for, languages
from jupyter_toolmaker.installing.survey import survey

# A project whose `triple` works only once it is installed, and fails with "negative" below zero.
SAMPLES = {
    "python": {
        "files": {
            "setup.py": 'from setuptools import setup\nsetup(name="lab", packages=["lab"], package_dir={"lab": "body"})\n',
            "body/__init__.py": 'def triple(amount):\n    assert amount >= 0, "negative"\n    return 3 * amount\n',
        },
        "target": "lab.triple",
        "absent": "lab.quadruple",
        "value": lambda result: result,
    },
    "r": {
        "files": {
            "DESCRIPTION": "Package: lab\nVersion: 1.0\n",
            "NAMESPACE": "export(triple)\n",
            "R/lab.R": 'triple <- function(amount) if (amount < 0) stop("negative") else 3 * amount\n',
        },
        "target": "lab::triple",
        "absent": "lab::quadruple",
        "value": lambda result: result,
        "slow": True,
    },
    "octave": {
        "files": {"triple.m": "function y = triple(amount)\nassert(amount >= 0, 'negative');\ny = 3 * amount;\n"},
        "target": "triple.m",
        "absent": "quadruple.m",
        "value": lambda result: result,
        "slow": True,
    },
    "julia": {
        "files": {"lab.jl": 'triple(amount) = amount < 0 ? error("negative") : 3amount\n'},
        "target": "lab.jl::triple",
        "absent": "lab.jl::quadruple",
        "value": lambda result: result,
        "slow": True,
    },
    "perl": {
        "files": {"triple.pl": '$_ = shift; print(/--/ ? "usage: amount" : $_ < 0 ? die("negative") : 3 * $_);\n'},
        "target": "triple.pl",
        "absent": "quadruple.pl",
        "value": lambda result: int(result["stdout"]),
        "slow": True,
    },
    "shell": {
        "files": {
            "triple.sh": "case $1 in --*) echo amount;; -*) echo negative >&2; exit 1;; *) echo $(($1 * 3)); esac\n"
        },
        "target": "triple.sh",
        "absent": "./quadruple.sh",
        "value": lambda result: int(result["stdout"]),
        "slow": True,
        "no project": True,
    },
    "java": {
        "files": {
            "triple.java": """
                class triple {
                    public static void main(String[] words) {
                        if (words[0].matches("-[0-9]+")) throw new Error("negative");
                        System.out.print(words[0].equals("--help") ? "amount" : "" + 3 * Integer.parseInt(words[0]));
                    }
                }
            """
        },
        "target": "triple.java",
        "absent": "./quadruple.java",
        "value": lambda result: int(result["stdout"]),
        "slow": True,
    },
    "program": {
        "files": {
            "Makefile": "triple: triple.c\n",
            "triple.c": """
                #include <stdio.h>
                #include <stdlib.h>
                int main(int count, char **words) {
                    if (words[1][1] == '-') return puts("usage: triple amount"), 0;
                    if (atoi(words[1]) < 0) return fputs("negative", stderr), 1;
                    printf("%d", 3 * atoi(words[1]));
                }
            """,
        },
        "target": "triple",
        "absent": "quadruple",
        "value": lambda result: int(result["stdout"]),
        "slow": True,
    },
}
LANGUAGES = {language.__name__.rpartition(".")[2]: language for language in languages()}
BUILT = [pytest.param(name, marks=[pytest.mark.full] * sample.get("slow", 0)) for name, sample in SAMPLES.items()]


def surveyed(name, folder):
    return survey(Source("folder", str(folder), "lab", "", "2024-03-01"), write(folder, SAMPLES[name]["files"]))


def test_every_language_has_a_sample():
    assert LANGUAGES.keys() == SAMPLES.keys()


@pytest.mark.parametrize("name", SAMPLES)
def test_it_detects_its_own_project_and_no_other(name, tmp_path):
    detected = [other for other in SAMPLES if LANGUAGES[name].detect(surveyed(other, tmp_path / other))]
    assert detected == ([] if SAMPLES[name].get("no project") else [name])
    assert not LANGUAGES[name].detect(survey(None, None))


@pytest.mark.parametrize("name", SAMPLES)
def test_installing_adds_to_a_recipe_and_takes_nothing_away(name, tmp_path):
    before = Recipe("3.11", "2024-03-01", conda=("zlib",), requirements=("six",))
    found = surveyed(name, tmp_path / name)
    after = LANGUAGES[name].install(before, found)
    assert after != before and LANGUAGES[name].install(after, found) == after
    assert (after.python, after.date, after.conda[0], after.requirements[0]) == ("3.11", "2024-03-01", "zlib", "six")


@pytest.mark.parametrize("name", SAMPLES)
def test_its_scripts_get_its_interpreter_in_any_letter_case(name):
    own = LANGUAGES[name].INTERPRETERS
    assert own and {suffix: interpreter_for(suffix.upper()) for suffix in own} == own


@pytest.mark.parametrize("name", BUILT)
def test_its_target_is_described_and_launched(name, tmp_path):
    sample = SAMPLES[name]
    repository = commit(tmp_path / "lab", sample["files"])
    make(repository, wrap=sample["target"]).close()
    tool = load("triple")
    assert "amount" in f"{tool.__signature__} {tool.__doc__}"
    assert sample["value"](tool(14)) == 42
    with pytest.raises(ToolError, match="negative"):
        tool(-14)
    assert sample["value"](tool(1)) == 3 and not list(Path().iterdir())
    with pytest.raises(ToolmakerError, match="quadruple"):
        make(repository, wrap=sample["absent"])
