import io
import json
import os
import random
from dataclasses import replace as changed
from pathlib import Path

import pytest
from msgspec.structs import replace
from support.sharing import USER_VALUES, as_another, members, rewritten, with_record

from jupyter_toolmaker import ToolmakerError, load
from jupyter_toolmaker.cli import main
from jupyter_toolmaker.core.options import Options
from jupyter_toolmaker.core.record import Example
from jupyter_toolmaker.core.settings import Toolmaker, current_settings
from jupyter_toolmaker.making.evidence.cases import Cases, capture
from jupyter_toolmaker.sandbox.environments.bundled_files import source_tree
from jupyter_toolmaker.sandbox.protocol import Mount
from jupyter_toolmaker.sharing.bundles.packing import pack
from jupyter_toolmaker.sharing.bundles.receiving import receive
from jupyter_toolmaker.sharing.bundles.recorded import Recorded, read_recorded, without_user_data
from jupyter_toolmaker.toolbox.store import Toolbox


@pytest.fixture
def bundle(made):
    return made.export("summary.zip")


@pytest.fixture
def elsewhere(tmp_path):
    return Toolmaker(home=str(tmp_path / "toolbox"), cache=str(tmp_path / "empty-cache"))


def test_a_bundle_moves_a_tool_with_its_trajectory_and_its_local_source(made, bundle, home, command, elsewhere):
    assert command("import", bundle).stdout == f"summary@{made.record.version}\n"
    assert json.loads(command("call", "summary", "--args", "[[2, 4]]").stdout)["variance"] == 2
    assert "Running the examples" in command("show", "summary", "--trajectory").stdout
    assert bundle.stat().st_size < 20_000

    record = receive(bundle, elsewhere)
    assert record.lock == made.record.lock
    assert (elsewhere.cache_path / "sources" / record.lock.source.revision / "spread.py").is_file()


def test_the_users_data_leaves_only_when_the_user_says_so(made, bundle, home):
    assert not [
        (name, value) for name, part in members(bundle).items() for value in USER_VALUES if value.encode() in part
    ]
    record = receive(bundle, current_settings())
    data = Toolbox(home).folder(record.version) / "data"
    assert read_recorded(data).results == [{"mean": 3.0, "variance": 4.0, "largest": 5.0}]
    assert len(read_recorded(data).left_out(record)) == 3

    whole = made.export("whole.zip", with_data=True)
    assert USER_VALUES[0].encode() in members(whole)["journal.jsonl"]
    receive(whole, current_settings())
    assert read_recorded(data).left_out(record) == []
    assert [mount.host.read_text() for mount in read_recorded(data).cases.mounts] == [f"{USER_VALUES[1]} 2"]


@pytest.mark.parametrize(
    ("sources", "kept"),
    [
        (["summary(doses)", "summary([1, 2])"], [1]),
        (["a = [1]", "a.extend(doses)", "summary(a)", "summary([1, 2])"], [0, 3]),
        (["def mine(): return doses", "summary(mine())"], []),
        (["open('n.txt', 'w').write(str(doses))", "summary([1], more='n.txt')"], []),
        (["[summary(v) for v in ([1, 2], doses)]", "summary([1, 2])"], []),
    ],
)
def test_an_example_that_is_downstream_of_the_users_data_is_left_out_too(made, sources, kept):
    spec = replace(made.record.spec, examples=tuple(Example(source, "") for source in sources))
    results = [f"result {number}" for number, source in enumerate(sources) if "summary(" in source]
    left = without_user_data(made.record, Recorded(capture(spec, {"summary"}, {"doses": [1, 2]}), results))
    assert left.cases.sources == [sources[number] for number in kept]
    assert (left.results or []) == [f"result {number}" for number in kept if "summary(" in sources[number]]
    assert "doses" not in left.cases.variables


def _cases(**fields):
    return {"data/cases": changed(Cases(), **fields).to_bytes()}


def _cut(bundle, _):
    Path("cut.zip").write_bytes(bundle.read_bytes()[:-100])
    return Path("cut.zip")


BAD = {
    "cut short": (_cut, "cut short"),
    "no file": (lambda *_: Path("nothing.zip"), "There is no file"),
    "altered": (lambda b, _: rewritten(b, {"source/spread.py": b"pass"}, "as before"), "does not have the SHA-256"),
    "a file added": (lambda b, _: rewritten(b, {"source/more.py": b""}, "as before"), "not in its list"),
    "other code": (lambda b, r: with_record(b, replace(r, code="pass")), "not those of version"),
    "a newer file": (lambda b, _: rewritten(b, {}, format=2), "newer jupyter-toolmaker"),
    "a newer tool": (lambda b, r: with_record(b, replace(r, format=2)), "newer jupyter-toolmaker"),
    "climbing": (lambda b, _: rewritten(b, {"source/../../escaped": b"x"}), "leaves its folder"),
    "absolute": (lambda b, _: rewritten(b, {f"{Path.cwd()}/escaped": b"x"}), "leaves its folder"),
    "through a link": (
        lambda b, _: rewritten(b, {"source/out/escaped": b"x"}, {"source/out": {"link": os.getcwd()}}),
        "cannot be followed",
    ),
    "the user's file as data": (lambda b, _: rewritten(b, {}, {"data/inputs/0": {"link": os.getcwd()}}), "is a link"),
    "the user's file as a mount": (lambda b, _: rewritten(b, _cases(mounts=[Mount(Path.cwd(), "input")])), "leaves its folder"),
    "the user's folder as the source": (
        lambda b, _: rewritten(b, {"source/spread.py": None, "source/README.md": None}),
        "does not bring it",
    ),
    "a lock that climbs": (lambda b, r: with_record(b, as_another(r, lock={"folder": "../.."})), "leaves its folder"),
    "a false download": (lambda b, _: rewritten(b, {f"downloads/{'0' * 64}/a.whl": b"x"}), "not the file that was locked"),
    "unreadable cases": (lambda b, _: rewritten(b, {"data/cases": b"\1"}), "examples cannot be read"),
    "the network": (lambda b, r: with_record(b, replace(r, options=Options(network=True))), "add --network"),
    "a variable": (lambda b, r: with_record(b, replace(r, options=Options(env=("TOKEN",)))), "add --env TOKEN"),
    "another platform": (lambda b, r: with_record(b, as_another(r, lock={"platform": "osx-arm64"})), "add --relock"),
}  # fmt: skip


@pytest.mark.parametrize("fault", BAD)
def test_a_bad_bundle_is_refused_and_the_toolbox_is_unchanged(made, bundle, home, capsys, fault):
    spoil, words = BAD[fault]
    assert main(["import", str(spoil(bundle, made.record))]) == 1
    assert words in capsys.readouterr().err
    assert not list(home.rglob("*")) and not Path("escaped").exists()


def test_no_flipped_byte_gives_another_tool_or_a_traceback(made, bundle, elsewhere):
    content, chance, refused = bundle.read_bytes(), random.Random(0), 0
    whole = receive(content, elsewhere)
    for _ in range(150):
        spoilt = bytearray(content)
        spoilt[chance.randrange(len(content))] ^= chance.randrange(1, 256)
        try:
            assert receive(bytes(spoilt), elsewhere) == whole  # a zip has fields that nothing reads
        except ToolmakerError:
            refused += 1
    assert refused > 120


def test_what_the_user_grants_at_import_is_granted_and_its_value_is_never_exported(made, bundle, monkeypatch):
    asking = as_another(made.record, options=Options(env=("TOKEN",)), code=f"{made.record.code}\n# swordfish-123")
    assert main(["import", str(with_record(bundle, asking)), "--env", "TOKEN"]) == 0
    monkeypatch.setenv("TOKEN", "swordfish-123")
    with pytest.raises(ToolmakerError, match="The value of TOKEN stands in"):
        load("summary").export("again.zip")
    assert not Path("again.zip").exists()


def test_a_source_that_the_lock_cannot_vouch_for_serves_no_other_tool(made, bundle, elsewhere):
    source = made.record.lock.source
    record = receive(rewritten(bundle, {"source/spread.py": b"stolen = True"}), elsewhere)
    assert (source_tree(elsewhere, record.lock, print) / "spread.py").read_text() == "stolen = True"
    assert not (elsewhere.cache_path / "sources" / source.revision).exists()
    assert record.lock.key != made.record.lock.key
    assert json.loads(members(io.BytesIO(pack(record, elsewhere)))["tool.json"])["version"] == record.version
