"""Which of a README's lines become build steps. That such steps work is tested with `repairs.yaml`."""

import pytest
from support.repositories import write

from jupyter_toolmaker.core.lock import Source
from jupyter_toolmaker.core.options import Options
from jupyter_toolmaker.installing.builds import build_of
from jupyter_toolmaker.installing.builds.modules import default_build
from jupyter_toolmaker.installing.plan import plan
from jupyter_toolmaker.installing.survey import survey

PREFIX = '"$CONDA_PREFIX"'
MAKEFILE = """\
CC = gcc
all: walk
walk: walk.o
\t$(CC) -o $@ $^
libwalk.so: walk.c
\t$(CC) -shared -o $@ $<
train: walk
\t./walk --epochs 1000
data:
\twget http://127.0.0.1/data
test: walk
\t./walk --test
install: walk
\tcp walk /usr/local/bin
clean:
\trm -f walk
"""
FILES = {
    "lab.py": "",
    "a.c": "",
    "b.c": "",
    "pairs.f90": "",
    "fast.pyx": "",
    "java/Main.java": "",
    "native/walk.c": "",
    "native/Makefile": MAKEFILE,
    "native/Makefile.linux": MAKEFILE,
    "solver/CMakeLists.txt": "project(solver)\nadd_executable(solve solve.c)",
    "solver/solve.c": "",
    "auto/configure.ac": "",
    "ext/build_it.py": "setup(ext_modules=cythonize('fast.pyx'))",
    "compile.sh": "gcc -o helper a.c",
    "install.sh": "sudo apt-get install gcc\npip install numpy\ngcc -o other b.c",
    "setup_env.sh": "conda create -n lab\npip install numpy",
    "make_data.sh": "wget http://127.0.0.1/data",
}


def surveyed(folder, files):
    return survey(Source("folder", str(folder), "lab", "", "2024-03-01"), write(folder, files))


def planned(folder, files, code="import lab", **options):
    return plan(surveyed(folder, files), code, Options(**options), "linux-64").recipe


def commands(recipe):
    return [step.command for step in recipe.steps]


@pytest.mark.parametrize(
    ("readme", "expected"),
    [
        ("    f2py3 -c \\\n      -m pairs pairs.f90", ["f2py -c -m pairs pairs.f90"]),
        ("\ufeffBuild:\r\n```sh\r\n$ gcc -O2 a.c -o a  # fast\r\n```\r\n", ["gcc -O2 a.c -o a"]),
        ("First run `python3 -m numpy.f2py -c pairs.f90 -m pairs`.", ["python -m numpy.f2py -c pairs.f90 -m pairs"]),
        ("Compile with: gcc -shared -fPIC a.c -o liba.so.", ["gcc -shared -fPIC a.c -o liba.so"]),
        ("1. gfortran pairs.f90 -o run.exe", ["gfortran pairs.f90 -o run.exe"]),
        ("    gcc -O2 walk.c -o walk", ["cd native && gcc -O2 walk.c -o walk"]),
        ("    gcc *.c -o bin/both", ["mkdir -p bin && gcc *.c -o bin/both"]),
        ("    gcc -c a.c\n    gcc -c b.c\n    gcc a.o b.o -o ab", ["gcc -c a.c && gcc -c b.c && gcc a.o b.o -o ab"]),
        ("    gcc -c a.c\n    ar rcs liba.a a.o", ["gcc -c a.c && ar rcs liba.a a.o"]),
        ("    gcc a.c -o a\n\nOr, in single precision:\n\n    gcc -DSINGLE a.c -o a", ["gcc a.c -o a"]),
        ("On macOS:\n\n    clang a.c -o a\n\nOn Linux:\n\n    gcc a.c -o a", ["gcc a.c -o a"]),
        ("## Windows\n```\ngcc -DWIN a.c -o a\n```\n## Others\n```\ngcc a.c -o a\n```", ["gcc a.c -o a"]),
        ("    g++ a.c -o a$(python3-config --extension-suffix)", ["g++ a.c -o a$(python3-config --extension-suffix)"]),
        ("    git clone URL\n    cd lab-code/native\n    make -j\n    sudo make install", ["cd native && make"]),
        ("    (cd native; make clean; make libwalk.so CC=g++)", ["cd native && make CC=g++ libwalk.so"]),
        ("    make -C native\n    make -C native DEBUG=1\n    make -C native test data", ["cd native && make"]),
        ("You need `make`.\n# Requirements\n- make\n# Use\n    make -C native N=2", ["cd native && make N=2"]),
        (
            "    cd native\n    cp Makefile.linux Makefile\n    make",
            ["cp native/Makefile.linux native/Makefile && cd native && make -f Makefile.linux"],
        ),
        ("Type make in the native folder.", ["cd native && make"]),
        ("Go to `native/` and run ``make``.", ["cd native && make"]),
        ("    cd native && make train", ["cd native && make walk"]),
        ("    cd native && make libwalk.so && cp libwalk.so ..", ["cd native && make libwalk.so && cp libwalk.so .."]),
        (
            "```\ncd solver\nmkdir build && cd build\ncmake ..\n```\nThen:\n```\nmake -j8\nmake test\n./solve\n```",
            [f"mkdir -p solver/build && cd solver/build && cmake .. -DCMAKE_INSTALL_PREFIX={PREFIX} && make -j2"],
        ),
        (
            "    cmake -S solver -B out\n    cmake --build out",
            [f"cmake -S solver -B out -DCMAKE_INSTALL_PREFIX={PREFIX} && cmake --build out"],
        ),
        (
            "    cd auto\n    autoreconf -i\n    ./configure --prefix=/opt\n    make\n    sudo make install",
            [f"cd auto && autoreconf -i && bash ./configure --prefix={PREFIX} && make && make install"],
        ),
        ("    javac -d classes java/*.java", ["mkdir -p classes && javac -d classes java/*.java"]),
        ("    cythonize -i fast.pyx", ["cythonize -i fast.pyx"]),
        ("    cd ext\n    python3 build_it.py build_ext -i", ["cd ext && python build_it.py build_ext --inplace"]),
        ("    chmod +x compile.sh\n    ./compile.sh", ["bash ./compile.sh"]),
        (
            "    sudo sh install.sh",
            ["(apt-get() { :; }; pip() { :; }; sudo() { :; }; export -f apt-get pip sudo; bash install.sh)"],
        ),
    ],
)
def test_a_stated_build_enters_the_recipe(tmp_path, readme, expected):
    assert commands(planned(tmp_path, {**FILES, "README.md": readme})) == expected


@pytest.mark.parametrize(
    "line",
    [
        "git clone https://example.org/lab && cd lab",
        "sudo apt install gcc make cmake",
        "pip install -e .",
        "wget https://example.org/a.c",
        "curl https://example.org/install.sh | bash",
        "python lab.py --train",
        "bash setup_env.sh",
        "bash make_data.sh",
        "cd native && make data",
        "make sure that a.c is there",
        "gcc is needed for a.c",
        "gcc yours.c -o yours",
        "gcc a.c -I<your headers> -o a",
        "make -C native GPU=1",
    ],
)
def test_any_other_line_does_not(tmp_path, line):
    recipe = planned(tmp_path, {**FILES, "README.md": f"```\n{line}\n```"})
    assert not recipe.steps and not recipe.conda


def test_each_build_brings_its_own_toolchain(tmp_path):
    java = planned(tmp_path / "java", {"Main.java": "", "INSTALL": "javac Main.java"})
    assert java.conda == ("openjdk",)
    fortran = planned(tmp_path / "f", {**FILES, "README": "f2py -c -m pairs pairs.f90 -llapack"}, python="3.12")
    assert {"gfortran 13.*", "openblas"} <= {*fortran.conda} and {"numpy", "meson"} <= {*fortran.requirements}


def test_a_folders_readme_counts_if_the_code_names_what_it_builds(tmp_path):
    files = {**FILES, "native/README.md": "Run `make`."}
    assert commands(planned(tmp_path, files)) == []
    assert commands(planned(tmp_path, {**files, "lab.py": "run('native/walk')"})) == ["cd native && make"]


def test_the_users_own_build_takes_the_place_of_the_stated_one(tmp_path):
    own = "make -C native CFLAGS=-DLONG"
    recipe = planned(tmp_path, {**FILES, "README": "    make -C native\n    gcc a.c -o a"}, run=(own,))
    assert commands(recipe) == ["gcc a.c -o a", own]


@pytest.mark.parametrize(
    ("makefile", "expected"),
    [
        ("all: walk\n", ["make"]),
        ("include rules.mk\n", ["make"]),
        ("all:\n\tfor d in a b; do $(MAKE) -C $$d; done\n", ["make"]),
        ("all: walk\nwalk:\n\t@$(call compile,walk)\n", ["make"]),
        ("all: walk table.csv\nwalk: walk.c\ntable.csv: walk\n\t./walk > $@\n", ["make walk"]),
        ("paper.pdf: paper.tex\n\tpdflatex paper\n", []),
    ],
)
def test_a_makefile_at_the_top_is_run_as_far_as_it_builds(tmp_path, makefile, expected):
    assert commands(planned(tmp_path, {"walk.c": "", "Makefile": makefile})) == expected


def test_a_committed_binary_is_built_again(tmp_path):
    files = {"walk.c": "", "Makefile": MAKEFILE, "walk.o": b"\0", "walk": b"\0", "vendor.o": b"\0"}
    assert commands(planned(tmp_path, files)) == ["rm -f -- walk.o walk && make"]


@pytest.mark.parametrize(
    ("name", "files", "expected"),
    [
        ("walk", {}, "cd native && make"),
        ("helper", {}, "bash compile.sh"),
        ("pairs", {"pairs.f90": "! Compile with: f2py -c pairs.f90 -m pairs"}, "f2py -c pairs.f90 -m pairs"),
        ("rdf", {"native/Makefile": MAKEFILE + "py:\n\tf2py -c -m rdf walk.c\n"}, "cd native && make py"),
    ],
)
def test_a_build_that_no_readme_states_is_found_by_what_it_gives(tmp_path, name, files, expected):
    assert build_of(surveyed(tmp_path, FILES | files).repository, name).command_from("") == expected


def test_no_default_build_picks_one_of_several_sources(tmp_path):
    files = {"old/pairs.f": "      subroutine a\n", "new/pairs.f90": "subroutine a\n"}
    assert default_build(surveyed(tmp_path, files).repository, "pairs") is None


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("requirements.yml", "name: lab\ndependencies:\n  - python=3.8\n  - numpy=1.18.1"),
        ("requirements.txt", "channels: [defaults]\ndependencies:\n- python=3.8.5=h1\n- numpy=1.18.1=py38"),
        ("setup/lab.yaml", "\ufeffdependencies: [python=3.8, numpy=1.18.1]\r\n"),
        ("requirements.txt", "python=3.8\nnumpy=1.18.1"),
        ("spec.txt", "@EXPLICIT\nhttps://a.org/b/python-3.8.5-h1.conda\nhttps://a.org/b/numpy-1.18.1-py38_0.tar.bz2"),
        (
            "packages.txt",
            "# packages in environment at /a:\n# Name Version\npython  3.8.5  h1\nnumpy  1.18.1  py38  main",
        ),
    ],
)
def test_a_conda_file_is_known_by_its_content(tmp_path, name, text):
    chart = {"Chart.yaml": "dependencies:\n  - name: redis\n    version: 1"}
    (declared,) = surveyed(tmp_path, {name: text, **chart}).declarations
    assert declared.python == "3.8" and [entry.split("=")[:2] for entry in declared.conda] == [["numpy", "1.18.1"]]
