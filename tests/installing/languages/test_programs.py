"""Programs in Perl, shell, Java and R, with the modules and the other programs that they use."""

import shlex
from pathlib import Path

import pytest
from support.repositories import commit

from jupyter_toolmaker import ToolError, make
from jupyter_toolmaker.errors import MakeError

pytestmark = pytest.mark.full
PERL = {
    "bin/total.pl": """
        use strict;
        use List::Util qw(sum);
        use Lab::Reader;
        print Lab::Reader::label(), sum(@ARGV);
    """,
    "perl/lib/Lab/Reader.pm": "package Lab::Reader;\nuse Try::Tiny;\nsub label { try { die } catch { 'total ' } }\n1;\n",
}
JAVA = {
    "src/main/java/org/lab/Main.java": """
        package org.lab;
        // Größe
        public class Main {
            public static void main(String[] words) { System.out.print(Scale.of(Integer.parseInt(words[0]))); }
        }
    """.encode("latin-1"),
    "src/main/java/org/lab/Scale.java": "package org.lab;\nclass Scale { static int of(int n) { return n * Three.value(); } }\n",
    "src/main/java/org/lab/Three.java": "package org.lab;\npublic class Three { public static int value() { return 3; } }\n",
    "src/main/java/org/lab/ScaleTest.java": "package org.lab;\nimport org.junit.Test;\nclass ScaleTest {}\n",
}


def test_perl_finds_the_sources_modules_and_those_of_the_channel(tmp_path):
    tool = make(commit(tmp_path / "lab", PERL, "2014-05-01"), wrap="bin/total.pl")
    assert tool(1, 2)["stdout"] == "total 3"
    assert {"perl", "perl-try-tiny"} <= {package.name for package in tool.record.lock.conda}


def test_a_script_with_no_suffix_runs_by_its_first_line(tmp_path):
    source = commit(tmp_path / "lab", {"doubled": "#!/opt/ada/bin/perl -w\nprint 2 * $ARGV[0];\n"})
    assert make(source, wrap="doubled")(21)["stdout"] == "42"


def test_a_perl_module_that_cannot_be_had_is_named(tmp_path):
    with pytest.raises(MakeError, match="needs the Perl module Lab::Absent"):
        make(commit(tmp_path / "lab", {"n.pl": "use Lab::Absent;\nprint 1;\n"}), wrap="n.pl")


def test_a_shell_script_gets_what_its_scripts_need_and_stops_at_a_missing_program(tmp_path):
    script = """
        here=$(dirname "$0")
        aligner --version 2>/dev/null || true
        if [ "$1" = align ]; then echo $(aligner | wc -l); fi
        perl "$here/bin/total.pl" $(echo "$1 * 2" | bc) 1
    """
    tool = make(commit(tmp_path / "lab", PERL | {"run.sh": script}), wrap="run.sh")
    assert tool(4)["stdout"] == "total 9"
    with pytest.raises(ToolError, match="aligner: command not found"):
        tool("align")


def test_an_r_script_gets_its_packages(tmp_path):
    lab = commit(tmp_path / "lab", {"n.R": "library(data.table)\ncat(uniqueN(commandArgs(TRUE)))\n"}, "2026-01-10")
    tool = make(lab, wrap="n.R")
    assert tool("a", "b", "a")["stdout"] == "2" and not tool.record.recipe.guessed


@pytest.mark.parametrize("target", ["src/main/java/org/lab/Main.java", "java -Xmx200m -cp bin org.lab.Main"])
def test_a_java_source_tree_is_compiled(tmp_path, target):
    tool = make(
        commit(tmp_path / "lab", JAVA, "2016-05-01"), ">>> triple(2)['stdout']\n'6'", wrap=target, name="triple"
    )
    assert tool(14)["stdout"] == "42"
    assert {check.name: check.status for check in tool.record.evidence}["repository"] == "passed"
    with pytest.raises(ToolError, match="NumberFormatException"):
        tool("many")


def test_a_jar_runs_with_the_jars_beside_it(tmp_path):
    pack = (
        'here=$PWD; cd "$TOOLMAKER_REPO/.java-classes"; jar cfe "$here/tool.jar" org.lab.Main org/lab/[MS]*.class; '
        'jar cf "$here/three.jar" org/lab/Three.class'
    )
    packer = commit(tmp_path / "packer", JAVA, "2016-05-01")
    code = f"def pack():\n    import subprocess\n    subprocess.run({pack!r}, shell=True, check=True)\n"
    build = shlex.join(["javac", "-encoding", "latin1", "-d", ".java-classes", *list(JAVA)[:3]])
    make(packer, code, conda="openjdk 8.*", run=f"mkdir .java-classes && {build}", python="3.11").with_options(
        output_dir="."
    )()
    jars = {"dist/tool.jar": Path("tool.jar").read_bytes(), "lib/three.jar": Path("three.jar").read_bytes()}
    assert make(commit(tmp_path / "lab", jars, "2016-05-01"), wrap="dist/tool.jar")(14)["stdout"] == "42"


def test_a_program_gets_a_file_with_no_usual_suffix_and_one_that_it_names_itself_can_be_granted(tmp_path):
    tool = make(commit(tmp_path / "lab", {"show.sh": 'cat "${1:-job.in}"\n'}), wrap="show.sh")
    for name in ("POSCAR", "run.01", "text.de-en", "job.in"):
        Path(name).write_text(name)
    assert [tool(name)["stdout"] for name in ("POSCAR", "run.01", "text.de-en")] == ["POSCAR", "run.01", "text.de-en"]
    with pytest.raises(ToolError, match=r"job\.in exists, but a call sees only .*with_options\(folders="):
        tool()
    assert tool.with_options(folders=["."])()["stdout"] == "job.in"
