import shutil
import textwrap
from pathlib import Path

import pytest
import yaml
from support.repositories import commit, write

from jupyter_toolmaker import make
from jupyter_toolmaker.core.events import Repair
from jupyter_toolmaker.core.journal import read_journal
from jupyter_toolmaker.core.settings import current_settings
from jupyter_toolmaker.installing.rules import RULES
from jupyter_toolmaker.sandbox.selection import choose_backend
from jupyter_toolmaker.sources.index import releases

FIXTURES = yaml.safe_load("\n".join(path.read_text() for path in sorted(Path(__file__).parent.glob("repairs*.yaml"))))


def test_every_rule_has_a_fixture():
    assert {rule.name for rule in RULES} == {rule for fixture in FIXTURES.values() for rule in fixture.get("rules", ())}


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=() if f.get("quick") else pytest.mark.full) for n, f in FIXTURES.items()]
)
def test_a_decayed_repository_runs_again_with_no_model(name, tmp_path, home, site, monkeypatch):
    fixture = FIXTURES[name]
    monkeypatch.setenv("TOOLMAKER_ALLOWED_HOSTS", "127.0.0.1")
    site.pages |= {"/six.txt": b"6", "/seven.txt": b"7"}
    if fixture.get("undated_index"):
        for project in ("pip", "setuptools", "wheel"):
            links = (f'<a href="{r.url}">{r.filename}</a>' for r in releases(project) if r.wheel and r.date < "2022")
            site.pages[f"/simple/{project}/"] = 200, {"Content-Type": "text/html"}, "".join(links).encode()
        monkeypatch.setenv("UV_DEFAULT_INDEX", f"{site.url}/simple")
    if "sdist" in fixture:
        write(tmp_path / "sdist/helper-1", fixture["sdist"])
        site.pages["/helper-1.tar.gz"] = Path(
            shutil.make_archive(tmp_path / "helper-1", "gztar", tmp_path / "sdist")
        ).read_bytes()
    files = {
        path: text.replace("{site}", site.url).encode("utf-16" if path == fixture.get("utf16") else "utf-8")
        for path, text in fixture["files"].items()
    }
    repository = (
        commit(tmp_path / "repo", files, fixture["date"]) if "date" in fixture else write(tmp_path / "repo", files)
    )
    body = '"""\n>>> answer()\n42\n"""\n' + fixture.get("tool", "import lab\nreturn lab.answer()")
    spec = fixture.get("examples") or f"def answer():\n{textwrap.indent(body, '    ')}"

    tool = make(repository, spec, **fixture.get("options", {}))

    args, kwargs = fixture.get("call", ([], {}))
    site.pages.clear()
    assert tool(*args, **kwargs) == 42
    journal = read_journal(home / "versions" / tool.record.version / "journal.jsonl")
    assert [entry.event.rule for entry in journal if isinstance(entry.event, Repair)] == fixture.get("rules", [])
    assert bool(tool.record.patch) == fixture.get("patched", False)
    assert fixture.get("departs", "") in " ".join(tool.record.departures)
    assert tool.record.lock.python.rpartition(".")[0] == fixture.get("python", tool.record.recipe.python)
    assert all(package.sha256 for package in (*tool.record.lock.conda, *tool.record.lock.pypi))
    tool.close()
    choose_backend(current_settings(), None)[0].remove(tool.record.lock.key)  # all of them would take 20 GB
