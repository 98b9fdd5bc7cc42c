"""Installing exactly what a lock names. A make and a rebuild years later both come through here."""

import json
import re
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from shlex import join, quote

from ...core.events import reported
from ...core.lock import Lock, Package
from ...core.python_versions import is_old
from ...errors import DownloadError, InstallError
from ..context import RunContext
from ..old_python.translate import without_types
from ..platforms import require_platform
from . import old_pip
from .activation import repository
from .build_sandbox import GUEST, BuildSandbox, uv_dates
from .bundled_files import bundled_wheels, source_tree
from .failure import Failure
from .guest.startup import STAND_INS
from .packages import fetch_packages
from .pyproject import put_backend
from .steps import StepRunner

_INSTALL = "uv pip install --no-deps"


def _declares_its_build(sdist: Path) -> bool:
    if zipfile.is_zipfile(sdist):
        with zipfile.ZipFile(sdist) as zipped:
            names = zipped.namelist()
    else:
        with tarfile.open(sdist) as tar:
            names = tar.getnames()
    return any(re.fullmatch(r"[^/]+/pyproject\.toml", name) for name in names)


def builds_online(package: Package, path: Path | None) -> bool:
    """True if building the package needs more than the lock names: its git repository, or temporary build tools."""
    return not path or (path.suffix != ".whl" and _declares_its_build(path))


def _without_metadata(names: list[str]) -> str:
    # The lock has settled the dependencies, and uv would reject the old spellings in some wheels' own lists.
    return "".join(f"[[dependency-metadata]]\nname = {json.dumps(name)}\n" for name in names)


def _install_dependencies(runner: StepRunner, lock: Lock) -> None:
    with reported(runner.emit, f"Fetching {len(lock.pypi)} Python packages"):
        files = fetch_packages(runner.settings, lock.pypi)
        wheels = [package for package, path in files.items() if path.suffix == ".whl"]
        built = bundled_wheels(runner.settings, lock)
        config = uv_dates(lock.date) + _without_metadata([package.name for package in (*wheels, *built)])
        runner.put_packages(files | built)
        runner.put({"uv.toml": config.encode()})
    names = join(f"{package.name}=={package.version}" for package in wheels)
    undated = "--exclude-newer false" if lock.date else ""
    runner.step(
        "dependency",
        f"Installing {len(wheels)} wheels",
        f'{_INSTALL} {undated} --no-index --find-links "$OURS/files" {names}',
    )
    for package in (package for package in lock.pypi if package not in wheels):
        path = files.get(package)
        if package in built:
            script = f'{_INSTALL} {undated} --no-index --find-links "$OURS/files" {quote(package.name)}'
            runner.step("dependency", f"Installing {package.name}, as the bundle built it", script)
            continue
        what = f'"$OURS"/files/{quote(path.name)}' if path else quote(f"{package.name} @ {package.url}")
        # An old setup.py expects numpy and the like to be there already, undeclared.
        isolation = "" if path and _declares_its_build(path) else "--no-build-isolation"
        title = f"Building {package.name} {package.version}"
        runner.step("dependency", title, f"{_INSTALL} {isolation} {what}", package=package.name)


def _build_project(runner: StepRunner) -> None:
    put_backend(runner)
    script = f"""set -e
        mkdir -p "$OURS/built" && python "$OURS/backend.py" build "$OURS"
        wheel=$(basename "$OURS"/built/*.whl)
        printf '[[dependency-metadata]]\\nname = "%s"\\n' "${{wheel%%-*}}" > "$OURS/project.toml"
        {_INSTALL} --config-file "$OURS/project.toml" --reinstall --no-index --find-links "$OURS/built" "${{wheel%%-*}}"
    """
    runner.step("build", f"Building {runner.lock.workspace}", script)


def _list_project_files(runner: StepRunner, name: str) -> None:
    """Save the project's RECORD, so that tracing can tell its installed files from those of any other copy."""
    script = f"""site=$(python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
        {{ echo "$site"; cat "$(find "$site" -maxdepth 1 -iname "$(echo {name} | tr ._- '???')-[0-9]*.dist-info")/RECORD"; }} > "$CONDA_PREFIX/.toolmaker-record"
    """
    runner.quietly(script)


def _guest_file(name: str, lock: Lock) -> Path | bytes:
    return without_types((GUEST / name).read_text()).encode() if is_old(lock.python) else GUEST / name


def _install_startup_hook(runner: StepRunner, lock: Lock) -> None:
    hook = f"import _toolmaker_startup; _toolmaker_startup.start({repository(lock, runner.layout)!a})\n"
    helpers = {
        "site/_toolmaker_startup.py": _guest_file("startup.py", lock),
        "site/toolmaker_notebooks.py": _guest_file("notebook_import.py", lock),
    }
    wanted = [name for variable, name in STAND_INS.items() if variable in dict(lock.variables)]
    wanted += ["authors_paths", "path_matching", "placing", "users_paths"] if "path_hooks" in wanted else []
    helpers |= {f"site/_toolmaker_{name}.py": _guest_file(f"{name}.py", lock) for name in wanted}
    runner.put({**helpers, "site/toolmaker.pth": hook.encode()})
    script = """cp "$OURS"/site/* "$(python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')" && python -c pass"""
    # Calls cannot keep a cache, so matplotlib would list the fonts again in each of them.
    if any(package.name.startswith("matplotlib") for package in (*lock.pypi, *lock.conda)):
        script += " && { python -c 'import matplotlib.font_manager' || true; }"
    runner.quietly(script, needed=True)


def _compile(runner: StepRunner) -> None:
    runner.put({"bytecode.py": _guest_file("bytecode.py", runner.lock)})
    runner.quietly('python -Es "$OURS/bytecode.py"', seconds=120)


def _delete_secret_files(runner: StepRunner) -> None:
    """Delete files that contain a granted secret, as a log-in command writes, before the snapshot is taken."""
    layout = runner.layout
    for name in runner.granted:
        # grep takes each line for a pattern, and an empty one or a lone brace would match every file.
        longest = f"printenv {name} | awk '{{ sub(/\\r$/, \"\") }} length > length(most) {{ most = $0 }} END {{ print most }}'"
        found = f"""{{ find {quote(layout.home)} -type f -print0
            find {join([layout.workspace, layout.prefix])} -type f -newer "$OURS/begun" -print0; }}"""
        remove = 'xargs -0r grep -lZF -e "$line" | xargs -0r rm -f'
        runner.quietly(f'line=$({longest}); [ "${{#line}}" -lt 8 ] || {found} | {remove}')


def install_all(runner: StepRunner, lock: Lock) -> None:
    runner.lock, old = lock, is_old(lock.python)
    if lock.pypi:
        (old_pip.install_dependencies if old else _install_dependencies)(runner, lock)
    runner.run_steps("build")
    if lock.project == "build":
        (old_pip.build_project if old else _build_project)(runner)
        _list_project_files(runner, '"$(basename "$OURS"/built/*.whl | cut -d- -f1)"')
    elif lock.project == "published":
        _list_project_files(runner, quote(lock.workspace))
    _install_startup_hook(runner, lock)
    runner.run_steps("after")


def tidy(runner: StepRunner) -> None:
    _delete_secret_files(runner)
    _compile(runner)


def finish(runner: BuildSandbox, lock: Lock) -> None:
    """Complete a prepared build sandbox, and keep it as the lock's snapshot."""
    install_all(runner, lock)
    with reported(runner.emit, "Taking a snapshot"):
        tidy(runner)
        runner.sandbox.snapshot(lock.key)


@contextmanager
def rebuilding(context: RunContext, lock: Lock, network: bool = True) -> Iterator[BuildSandbox]:
    """A prepared build sandbox for a stored lock."""
    require_platform(lock, context.target, "run `jupyter-toolmaker relock NAME`")
    with closing(BuildSandbox(context, lock, source_tree(context.settings, lock, context.emit), network)) as runner:
        runner.prepare()
        yield runner


def replay(context: RunContext, lock: Lock) -> None:
    """Build the environment of a stored lock."""
    try:
        with rebuilding(context, lock) as runner:
            finish(runner, lock)
    except Failure as failure:
        raise InstallError(
            f"The locked environment no longer builds: {failure}\nMake the tool with --rebuild."
        ) from None
    except DownloadError as error:
        raise DownloadError(
            f"A file that the lock names cannot be had. {error}\nIf it is gone for good, import a bundle that was "
            "exported with --offline, or look for it again with `jupyter-toolmaker relock NAME`."
        ) from None
