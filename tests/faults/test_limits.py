"""Input past a limit is refused before the work that it asks for. Were it not, these would run for hours."""

import bz2
import tarfile
import zipfile

import pytest
from support.repositories import write

from jupyter_toolmaker.core.downloads import download
from jupyter_toolmaker.core.lock import Source
from jupyter_toolmaker.core.options import Options
from jupyter_toolmaker.core.spec.bodies import read_body
from jupyter_toolmaker.core.spec.tasks import parse_task
from jupyter_toolmaker.errors import DownloadError, SourceError, SpecError
from jupyter_toolmaker.installing.survey import survey
from jupyter_toolmaker.making.agent.papers import paper_text
from jupyter_toolmaker.models.text_actions import actions_in
from jupyter_toolmaker.sources.address import parse_address
from jupyter_toolmaker.sources.archives import unpack
from jupyter_toolmaker.sources.fetch import Sources


def doubling(first, then):
    return f"a0: &a0 {first}\n" + "".join(f"a{n + 1}: &a{n + 1} {then.replace('*', f'*a{n}')}\n" for n in range(60))


def sparse(path, size):
    path.parent.mkdir(exist_ok=True)
    with path.open("wb") as file:
        file.truncate(size)
    return path


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (doubling("[x]", "[*, *]"), "more than 2,000,000 values"),
        (doubling("{x: 1}", "{<<: [*, *]}"), "more than 2,000,000 values"),
        (f"a: &a {'x' * 2**20}\nb: [{'*a, ' * 2000}]", "or 100 MB"),
        ("- " * 2**20, "nested more than 100 deep"),
        (doubling("[x]", "[[[*]]]"), "nested more than 100 deep"),
    ],
    ids=["aliases", "merges", "text", "depth", "depth by aliases"],
)
def test_a_small_task_cannot_stand_for_an_enormous_one(text, message):
    with pytest.raises(SpecError, match=message):
        parse_task(text)


def test_nor_can_a_repository_s_files(tmp_path):
    files = {
        "environment.yml": doubling("[x]", "[*, *]") + "dependencies: [*a60]",
        "requirements.txt": "six\n" + "-r requirements.txt\n" * 5000,
        "Pipfile.lock": "[" * 10**5,
        "a.ipynb": "[" * 10**5,
    }
    [declared] = survey(Source("folder", "", "lab", "ab", "2024-03-01"), write(tmp_path / "lab", files)).declarations
    assert declared.requirements == ["six"]


def test_a_body_a_paper_a_folder_and_a_download_are_refused_by_their_size(tmp_path, site):
    with pytest.raises(SpecError, match="longer than 5 MB"):
        read_body(sparse(tmp_path / "task.yaml", 2**40), Options())
    with pytest.raises(SpecError, match="too long or too deep"):
        read_body("def f(x=" + "1+" * 10**5 + "1): ...", Options())
    with pytest.raises(SpecError, match="larger than 100 MB"):
        paper_text(str(sparse(tmp_path / "paper.pdf", 2**40)))
    with pytest.raises(SourceError, match="20 GB"):
        Sources(tmp_path, tmp_path, print).resolve(parse_address(str(sparse(tmp_path / "lab/data", 2**40).parent)))
    site.pages["/weights"] = 200, {"Content-Length": 2**40}, b""
    with pytest.raises(DownloadError, match="larger than the limit"):
        download(tmp_path, f"{site.url}/weights")


def test_a_model_that_is_stuck_gives_no_action():
    assert actions_in('{"name": ' * 10**5, [{"function": {"name": "submit"}}]) == ()


def header(size, kind=tarfile.REGTYPE, name="zeros"):
    member = tarfile.TarInfo(name)
    member.size, member.type = size, kind
    return member.tobuf(tarfile.GNU_FORMAT)


@pytest.mark.parametrize(
    ("start", "message"),
    [
        (header(2**32), "200 times its size"),
        (header(2**36), "20 GB"),
        (header(2**32, tarfile.XHDTYPE), "Cannot unpack"),
        (header(0, name="a/" * 1500 + "b"), "100 deep"),
    ],
    ids=["ratio", "size", "header", "depth"],
)
def test_a_tar_bomb_writes_nothing(tmp_path, start, message):
    (tmp_path / "bomb.tbz2").write_bytes(bz2.compress(start) + bz2.compress(bytes(2**20)) * 2**12)
    with pytest.raises(SourceError, match=message):
        unpack(tmp_path / "bomb.tbz2", tmp_path / "tree")
    assert not list((tmp_path / "tree").iterdir())


def test_a_zip_bomb_writes_nothing(tmp_path):
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr("zeros", bytes(2**22))
        zipped.filelist *= 1000  # each entry of the list points at the same bytes
    with pytest.raises(SourceError, match="200 times its size"):
        unpack(tmp_path / "bomb.zip", tmp_path / "tree")
    assert not list((tmp_path / "tree").iterdir())
