"""Numbering, removing and restoring versions, and the list of many tools."""

import os

import pytest
from support.processes import soon
from support.repositories import RIGHT
from support.stories import copy_of

from jupyter_toolmaker import load, make
from jupyter_toolmaker.core.settings import settings_here
from jupyter_toolmaker.errors import ToolboxError
from jupyter_toolmaker.toolbox import store
from jupyter_toolmaker.toolbox.catalog import Catalog
from jupyter_toolmaker.toolbox.store import Toolbox


@pytest.fixture
def toolbox(home):
    return Toolbox(settings_here().home_path)


@pytest.fixture
def record(repository):
    return make(repository, RIGHT).record


def numbered(name):
    catalog = Catalog(settings_here())
    return [(listing.number, listing.doc) for listing in catalog.versions(catalog.own, name)]


def test_a_version_keeps_its_number_whatever_comes_and_goes(toolbox, record):
    def add(doc, year):
        return copy_of(toolbox, record, "sd", doc, f"{year}-01-01T00:00:00+00:00")

    first, _ = add("first", 2020), add("second", 2022)
    (toolbox.home / "numbers/sd").unlink()  # as in a toolbox of format 1
    assert numbered("sd") == [(1, "first"), (2, "second")]
    toolbox.remove(f"sd@{first.version}")
    add("imported", 2019)
    assert numbered("sd") == [(2, "second"), (3, "imported")]
    assert load("sd@v2").__doc__ == "second"
    with pytest.raises(ToolboxError, match=r"`v1` does not name one version.*v3 .*v2 "):
        load("sd@v1")
    toolbox.restore("sd@v1")
    assert numbered("sd") == [(1, "first"), (2, "second"), (3, "imported")]
    assert load("sd").__doc__ == "imported"


def test_removing_is_undone_until_gc(toolbox, record, command, tmp_path, monkeypatch):
    copy_of(toolbox, record, "deviation", "A later one.", "2099-01-01T00:00:00+00:00")
    toolbox.select(record)
    for reference in ("deviation", f"deviation@{record.version}"):
        assert record.version in command("rm", reference).stdout
        assert record not in toolbox.versions()
        command("restore", "deviation")
        assert len(toolbox.versions()) == 2 and load("deviation").record == record
    assert load("deviation")([1, 3, 5]) == 2.0

    toolbox.remove("deviation")
    with pytest.raises(ToolboxError, match="`jupyter-toolmaker restore deviation` brings it back"):
        load("deviation")
    monkeypatch.setenv("TOOLMAKER_CACHE", str(tmp_path / "another-cache"))
    command("gc")
    assert not [path for path in toolbox.home.rglob("*") if path.is_file() and path.parent.name != "sources"]
    with pytest.raises(ToolboxError, match="`gc` deletes those for good"):
        toolbox.restore("deviation")


def test_restoring_leaves_the_name_with_a_version_made_since(toolbox, record):
    toolbox.remove("deviation")
    newer = copy_of(toolbox, record, "deviation", "Made again.")
    toolbox.restore("deviation")
    assert load("deviation").record == newer
    assert [number for number, _ in numbered("deviation")] == [1, 2]


def test_a_long_list_reads_only_the_records_that_are_new_and_is_never_behind(toolbox, record, monkeypatch):
    for number in range(60):
        copy_of(toolbox, record, f"tool{number}")
    assert soon(lambda: "fresh" not in Catalog(settings_here()).stamp())
    assert len(Catalog(settings_here()).current()) == 61
    read, reading = [], store.read_record
    monkeypatch.setattr(store, "read_record", lambda folder: read.append(folder.name) or reading(folder))
    assert len(Catalog(settings_here()).current()) == 61 and not read

    new = copy_of(toolbox, record, "tool7", "Reworded.")
    toolbox.remove("tool8")
    read.clear()
    current = Catalog(settings_here()).current()
    assert (current["tool7"].summary, current["tool7"].number) == ("Reworded.", 2)
    assert "tool8" not in current and read == [new.version]
    for path in (settings_here().cache_path / "listings").iterdir():
        os.truncate(path, 100)
    assert Catalog(settings_here()).current() == current
