"""Java: a program as a jar, or as the source of its main class, with the jars that the source bundles."""

import posixpath
import re
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from shlex import join, quote

from msgspec import structs

from ...core.recipe import Recipe, Step
from ...sandbox.session import Session
from ..repository import SIDELINE, Repository
from ..survey import Survey
from . import program, reading
from .interface import Description, Needs

RANK = -2  # before Python, which would take `org.lab.Main` for one of its dotted names
INTERPRETERS = {".jar": "java", ".java": "java"}
launch = program.launch
_CURRENT_UNTIL = {8: "2018-09-25", 11: "2021-03-16", 17: "2023-09-19", 21: "2025-09-16", 25: "9999"}
_CLASSES = ".java-classes"


def detect(survey: Survey) -> bool:
    return survey.is_only("Java")


def install(recipe: Recipe, survey: Survey) -> Recipe:
    return recipe.adding(conda=["openjdk"])


def owns(repository: Repository, name: str) -> bool:
    return name.lower().endswith((".jar", ".java"))


def uses(repository: Repository, name: str) -> Iterable[str]:
    return ()


def _parts(target: str, repository: Repository) -> tuple[str, list[str], list[str]] | None:
    """The jar or the source file that a target starts, the options of the virtual machine, and the arguments."""
    words, options = reading.words_of(target), list[str]()
    by_java = words[:1] == ["java"]
    words = words[by_java:]
    while by_java and words and words[0].startswith("-"):
        option = words.pop(0)
        if option in ("-cp", "-classpath", "--class-path"):
            if any(".jar" in path and path.removeprefix("./") in repository for path in words[:1]):
                return None  # the command is whole as it stands
            words = words[1:]
        elif option != "-jar":
            options.append(option)
    if not words:
        return None
    path = words[0].removeprefix("./")
    if not owns(repository, path):
        if not (by_java or "." in path):
            return None
        path = path.replace(".", "/") + ".java"
    found = [path] if path in repository else repository.matching(re.escape(path))
    return (found[0], options, words[1:]) if found and found[0].endswith(path) else None


def named_by(target: str, repository: Repository) -> list[str]:
    return [parts[0]] if (parts := _parts(target, repository)) else []


def _inside(repository: Repository, jar: str) -> tuple[str, int]:
    """A jar's main class, and the release of Java that it needs."""
    with suppress(OSError, KeyError, zipfile.BadZipFile), zipfile.ZipFile(repository.root / jar) as archive:
        with archive.open("META-INF/MANIFEST.MF") as file:
            manifest = re.sub(r"\r?\n ", "", file.read(2**16).decode(errors="replace"))
        main = "".join(re.findall(r"(?m)^Main-Class: *(\S+)", manifest)[:1])
        with archive.open(f"{main.replace('.', '/')}.class") as file:
            return main, int.from_bytes(file.read(8)[6:]) - 44
    return "", 0


def _class_path(first: Iterable[str], repository: Repository) -> str:
    bundled = repository.matching(r"(libs?|libraries|jars?|ext|external|deps|dependencies)/.*\.jar|^[^/]+\.jar")
    return ":".join(f'"$TOOLMAKER_REPO"/{quote(name)}' for name in dict.fromkeys([*first, *bundled]))


def _compiled(repository: Repository, file: str) -> tuple[str, str]:
    """The commands that compile the file's source tree, and the words after `java` that start its class."""
    package = "".join(re.findall(r"(?m)^\s*package\s+([\w.]+)\s*;", repository.text(file))[:1])
    root = posixpath.dirname(file).removesuffix(package.replace(".", "/")).rstrip("/")
    tree = [name for name in repository.matching(r"[^/]+\.java") if name.startswith(root + "/" * bool(root))]
    texts = [repository.text(name) for name in tree if not SIDELINE.search(name.removeprefix(root))]
    encoding = "ISO-8859-1" if any("\ufffd" in text for text in texts) else "UTF-8"
    resources = posixpath.join(posixpath.dirname(root), "resources")
    path = _class_path([_CLASSES, root or ".", resources], repository)
    javac = f"javac -nowarn -encoding {encoding} -d {_CLASSES} -cp {path}"
    marked = [f"./{name}" for name in tree if (repository.root / name).read_bytes().startswith(b"\xef\xbb\xbf")]
    lines = [f"mkdir -p {_CLASSES}", *([f"sed -i '1s/^\\xef\\xbb\\xbf//' {join(marked)}"] if marked else [])]
    # The main class brings in all that it names. The others matter only if they are loaded by name, and may need JUnit.
    lines.append(f"{javac} {quote('./' + file)}")
    lines.append(f"find {quote('./' + root)} -name '*.java' -exec {javac} {{}} + >/dev/null 2>&1 || true")
    main = ".".join(filter(None, [package, posixpath.basename(file)[:-5]]))
    return "\n".join(lines), f"-cp {path} {quote(main)}"


def equip(recipe: Recipe, needs: Needs) -> Recipe:
    repository, date = needs.survey.repository, needs.survey.source.date if needs.survey.source else "9998"
    needed = max(_inside(repository, name)[1] for name in needs.files)
    release = next((n for n, until in _CURRENT_UNTIL.items() if date < until and n >= needed), needed)
    if not any(spec.startswith("openjdk ") for spec in recipe.conda):
        recipe = structs.replace(recipe, conda=tuple(spec for spec in recipe.conda if spec != "openjdk"))
        recipe = recipe.adding(conda=[f"openjdk {release}.*"])
    if not (parts := _parts(needs.target, repository)):
        return recipe
    file, options, _ = parts
    if file.lower().endswith(".java"):
        build, start = _compiled(repository, file)
    elif main := _inside(repository, file)[0]:
        build, start = "", f"-cp {_class_path([file], repository)} {quote(main)}"
    else:  # Java says what is wrong with it
        build, start = "", f'-jar "$TOOLMAKER_REPO"/{quote(file)}'
    script = f'exec {join(["java", "-Djava.awt.headless=true", *options])} {start} "$@"'
    write = (
        f"printf '%s\\n' '#!/bin/bash' {quote(script)} > {quote(f'./{file}.run')} && chmod +x {quote(f'./{file}.run')}"
    )
    return recipe.adding(steps=[Step(f"{build}\n{write}".strip())])


def describe(target: str, repository: Repository, session: Session) -> Description | None:
    if not (parts := _parts(target, repository)):
        return None
    file, _, arguments = parts
    found = program.describe(command := join([f"./{file}.run", *arguments]), repository, session)
    return replace(found, doc=found.doc.replace(command, target))
