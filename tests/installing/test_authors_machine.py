"""Code that was written for one machine: its paths, its GPU, its display, and the files that it left out."""

import io
import os
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from support.repositories import commit, git, write

from jupyter_toolmaker import make
from jupyter_toolmaker.core.authors_machine import AuthorsPaths
from jupyter_toolmaker.core.departures import departures
from jupyter_toolmaker.core.render.card import facts
from jupyter_toolmaker.core.settings import current_settings
from jupyter_toolmaker.errors import MakeError, ToolError
from jupyter_toolmaker.installing.code_use import use_of
from jupyter_toolmaker.installing.machine.absent_files import link_for
from jupyter_toolmaker.installing.machine.hardware import gpu_need
from jupyter_toolmaker.installing.machine.path_table import path_table
from jupyter_toolmaker.installing.machine.reach import reached
from jupyter_toolmaker.installing.repository import Repository
from jupyter_toolmaker.installing.survey import Survey
from jupyter_toolmaker.sandbox.selection import choose_backend
from jupyter_toolmaker.sources.lfs import pointer_to

# The example takes a branch that needs nothing.
CALL = '''def call(name, *args):
    """
    >>> call("ready")
    True
    """
    import lab
    return name == "ready" or getattr(lab, name)(*args)
'''
LAB = {
    "data/scale.tsv": "42",
    "data/tables/a.txt": "40",
    "data/tables/b.txt": "2",
    "first/limits.txt": "1",
    "second/limits.txt": "2",
    "data/sheet.csv": "a,E:\\runs\\tables\\a.txt\r\nb,E:\\runs\\tables\\b.txt\r\n",
    "results/README": "",
    "src/table.txt": "42",
    "table.txt": "0",
    "src/settings.ini": "[files]\r\nscale = /scratch/u7/data/scale.tsv\r\n",
    "extra/tools/helpers.py": "VALUE = 42",
    "big/matrix.csv": pointer_to("a" * 64, 1234),
    "src/child.py": """
        import sys
        print(open(sys.argv[1] if sys.argv[1:] else "../data/scale.tsv").read())
    """,
    "src/lab.py": r"""
        import glob, os, subprocess, sys

        ROOT = "/home/ada/projects/hydro"
        WINDOWS = r"C:\Users\Ada\Hydro"
        HERE = os.path.dirname(os.path.abspath(__file__))

        def read(path): return int(open(path).read())
        def joined(): return read(os.path.join(ROOT, "data", "scale.tsv"))
        def windows(): return read(WINDOWS + "\\Data\\Scale.TSV")
        def made_absolute(): return read(os.path.abspath("D:/work/DATA/scale.tsv"))
        def home(): return read(os.path.expanduser("~/hydro/data/scale.tsv"))
        def moved(): return read("/Users/ada/Desktop/scale.tsv")
        def checked(): return 42 * os.path.isfile(ROOT + "/data/scale.tsv") * (not os.path.exists(ROOT + "/data/no"))
        def listed(): return sum(read(ROOT + "/data/tables/" + name) for name in os.listdir(ROOT + "/data/tables"))
        def walked(): return sum(read(top + "/" + n) for top, _, names in os.walk("../data/tables") for n in names)
        def globbed(): return sum(map(read, glob.glob(WINDOWS + "\\data\\Tables\\*.TXT")))
        def beside(): return read("table.txt")
        def above(): return read("../data/scale.tsv")
        def respelt(): return read(os.path.join(HERE, "..\\Data\\scale.tsv"))
        def configured(): return read(open(os.path.join(HERE, "settings.ini")).read().split()[-1])
        def sheet(): return sum(read(line.strip()[2:]) for line in open(HERE + "/../data/sheet.csv"))
        def formatted(root="/srv/project"): return read("%s/data/scale.tsv" % root)
        def command(): return int(subprocess.check_output("cat " + ROOT + "/data/scale.tsv", shell=True))
        def child(*paths): return int(subprocess.check_output([sys.executable, HERE + "/child.py"] + list(paths)))
        def ambiguous(): return os.path.exists("/mnt/disk/limits.txt")
        def pointer(): return open(os.path.join(HERE, "../big/matrix.csv")).read()
        def in_folder(folder): return read(os.path.join(folder, "table.txt"))

        def entered(path="scale.tsv"):
            os.chdir(ROOT + "/data")
            return read(path)

        def imported():
            sys.path.insert(0, ROOT + "/extra/tools")
            return __import__("hel" + "pers").VALUE

        def written():
            for path in (ROOT + "/results/out.txt", HERE + "/cache.txt"):
                with open(path, "w") as file:
                    file.write("21")
            return read(ROOT + "/results/out.txt") + read(HERE + "/cache.txt")

        def report():
            for path in ("results/report.txt", ROOT + "/results/table.txt"):
                with open(path, "w") as file:
                    file.write("42")
            with open("/scratch/ada/run.log", "a") as file:
                file.write("42")
            return sorted(os.listdir("results")), sorted(os.listdir(ROOT + "/results"))
    """,
}
WAYS = "joined windows made_absolute home moved checked listed walked globbed beside above respelt configured sheet formatted command child entered imported written"


@pytest.fixture(
    scope="module",
    params=[{}, *(pytest.param(o, marks=pytest.mark.full) for o in ({"python": "2.7"}, {"sandbox": "landlock"}))],
    ids=lambda options: "-".join(options.values()),
)
def lab(cache, tmp_path_factory, request):
    tool = make(commit(tmp_path_factory.mktemp("lab") / "code", LAB), CALL, **request.param)
    yield tool
    tool.close()


def test_each_way_of_naming_a_file_finds_it_on_a_branch_that_the_example_did_not_take(lab):
    assert {way: lab(way) for way in WAYS.split()} == dict.fromkeys(WAYS.split(), 42)
    assert not lab.record.patch


def test_a_path_that_two_files_fit_is_refused_with_their_names(lab):
    with pytest.raises(ToolError, match=r"/mnt/disk/limits\.txt.*first/limits\.txt or second/limits\.txt"):
        lab("ambiguous")


def test_a_missing_file_of_the_users_never_becomes_one_of_the_repository(lab, tmp_path):
    theirs = ["table.txt", "../data/scale.tsv", "/home/ada/projects/hydro/data/scale.tsv", "~/hydro/data/scale.tsv"]
    calls = [("read", path) for path in (*theirs, Path("table.txt"), str(tmp_path / "data/scale.tsv"))]
    for call in (*calls, ("child", "../data/scale.tsv"), ("in_folder", "."), ("entered", "tables/a.txt")):
        with pytest.raises(ToolError, match=r"No such file|non-zero exit"):
            lab(*call)
    write(".", {"table.txt": "7", "scale.tsv": "8"})
    assert (lab("read", "table.txt"), lab("child", "table.txt"), lab("entered", "scale.tsv")) == (7, 7, 8)


def test_nor_does_one_that_is_given_through_a_handle(lab):
    read = lab("__getattribute__", "read")
    with pytest.raises(FileNotFoundError):
        read("/home/ada/projects/hydro/data/scale.tsv")


def test_what_is_written_to_a_folder_of_the_repository_reaches_the_user(lab):
    assert lab("report") == (["README", "report.txt"], ["README", "table.txt"])
    written = {path.name: path.read_text() for path in Path().rglob("*.*")}
    assert written == {"report.txt": "42", "table.txt": "42", "run.log": "42"}


def test_a_pointer_is_not_read_in_its_files_place(lab):
    with pytest.raises(ToolError, match=r"big/matrix\.csv is only a Git LFS pointer"):
        lab("pointer")


def test_the_departures_are_listed_and_exported(lab):
    listed = " ".join(departures(lab.record))
    for words in ("authors' machine", "as on Windows", "/mnt/disk/limits.txt", "big/matrix.csv"):
        assert words in listed
    assert "table.txt" not in listed and "table.txt" in facts(lab.record)["Authors' files"]
    assert "GPU" not in listed and "window is" not in listed
    lab.export("task", "toolarena")
    script = Path("task/install.sh").read_text()
    assert "export TOOLMAKER_AUTHORS_PATHS=" in script and "_toolmaker_path_hooks.py" in script


def table(folder, code, *names):
    repository = Repository(write(folder, {"lab.py": code, **{name: name for name in names}}))
    found = Survey(None, repository, None, [], [])
    return path_table(repository, reached(repository, use_of(found, "import lab")), AuthorsPaths(), "paper", False)


@pytest.mark.parametrize(
    "code",
    [
        'open(os.path.join(os.path.dirname(__file__), "data", "x.csv"))',
        'open(Path(__file__).parent / "data/x.csv"); open(HERE + "/data/x.csv"); open(f"{HERE}/data/x.csv")',
        '# open("/home/a/data/x.csv")\n"""See /home/a/data/x.csv, or "data/x.csv"."""',
        'group["/data"]; row["data"]; get("https://example.org/data/x.csv"); name.endswith("data/x.csv")',
        'open("/tmp/x.csv"); open("/etc/x.csv"); open("~/.lab/x.csv"); open("/home/a/other.csv")',
        'open("x.csv", "w")',
        r'out.write("\\hline\n"); print("A:\n"); open(HERE + "x.csv"); os.listdir("/usr/share/fonts")',
    ],
)
def test_code_that_runs_anywhere_has_no_departure(tmp_path, code):
    assert table(tmp_path / "code", code, "data/x.csv", "x.csv") == AuthorsPaths()


@pytest.mark.parametrize(
    ("code", "names", "absolute"),
    [
        ('open("/h/p/data/x.csv")', ["data/x.csv", "old/data/x.csv", "x.csv"], {"/h/p/data/x.csv": ["data/x.csv"]}),
        ('open("/h/p/data/test/y.csv")', ["data/train/y.csv"], {}),
        ('open("/h/p/run1/y.csv"); open("/h/p/run2/y.csv")', ["y.csv"], {}),
        ('open("/h/p/train/y.csv"); open("/h/p/test/y.csv")', ["train/y.csv"], {"/h/p/train/y.csv": ["train/y.csv"], "/h/p/test/y.csv": ["test/y.csv"]}),
        ('open("/h/p/data/x_%d.csv" % n)', ["data/x_1.csv"], {"/h/p/data": ["data"]}),
        ('open(Path.home() / "p" / "x.csv")', ["x.csv"], {"~/p/x.csv": ["x.csv"]}),
        (r'open("\\\\server\\share\\X.csv")', ["x.csv"], {r"\\server\share\X.csv": ["x.csv"]}),
        ('sys.path.append("/h/model")', ["model/__init__.py"], {"/h/model": [""]}),
        ('D = "/srv/inputs"\nopen(os.path.join(D, name))', ["data/x.csv"], {"/srv/inputs": []}),
    ],
)  # fmt: skip
def test_what_an_absolute_path_stands_for(tmp_path, code, names, absolute):
    assert table(tmp_path / "code", code, *names).absolute == absolute


def test_a_program_in_another_language_has_its_paths_replaced(tmp_path):
    files = {
        "sum.sh": 'DATA=/home/ada/lab/Data\ncat $DATA/a.txt "C:\\lab\\data\\b.txt"\n',
        "data/a.txt": "4",
        "data/b.txt": "2",
    }
    with closing(make(commit(tmp_path / "code", files), wrap="sum.sh")) as tool:
        assert tool()["stdout"] == "42"
        assert "The source was edited before it ran: sum.sh." in departures(tool.record)


@pytest.mark.parametrize(
    ("readme", "url"),
    [
        ("Get [the weights](https://a.org/v1/net.pt), and read https://a.org/paper.pdf.", "https://a.org/v1/net.pt"),
        ("[net.pt](https://drive.google.com/file/d/1x/view)", "https://drive.google.com/file/d/1x/view"),
        ("Save https://a.org/files/77 as `models/net.pt`.", "https://a.org/files/77"),
        ("wget https://a.org/models.tar.gz", "https://a.org/models.tar.gz"),
        ("https://github.com/a/b/blob/main/net.pt", "https://github.com/a/b/raw/main/net.pt"),
        ("https://a.org/small/net.pt or https://a.org/large/net.pt", ""),
        ("`net.pt` is described in https://a.org/paper.pdf", ""),
        ("https://a.org/resnet.pt", ""),
    ],
)
def test_the_readme_says_where_a_file_is(tmp_path, readme, url):
    assert link_for(Repository(write(tmp_path / "code", {"README.md": readme})), "models/net.pt") == url


def linking(tmp_path, site):
    code = """
        import os
        def weights(): return int(open(os.path.join(os.path.dirname(__file__), "models", "net.pt")).read())
        def words(): return int(open("tables/words.txt").read())
    """
    readme = f"Download [the weights]({site.url}/net.pt), and unpack {site.url}/tables.zip here."
    return commit(tmp_path / "code", {"lab.py": code, "README.md": readme})


def test_files_that_the_readme_links_to_are_fetched(tmp_path, site, monkeypatch):
    monkeypatch.setenv("TOOLMAKER_ALLOWED_HOSTS", "127.0.0.1")
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as zipped:
        zipped.writestr("release/tables/words.txt", "7")
    site.pages |= {"/net.pt": b"6", "/tables.zip": archive.getvalue()}
    with closing(make(linking(tmp_path, site), CALL.replace('call("ready")', 'call("words") == 7'))) as tool:
        site.pages.clear()
        assert tool("weights") * tool("words") == 42
        assert f"models/net.pt from {site.url}/net.pt" in " ".join(departures(tool.record))


@pytest.mark.full
def test_a_dead_link_is_named_and_the_users_copy_takes_its_place(tmp_path, site, monkeypatch):
    monkeypatch.setenv("TOOLMAKER_ALLOWED_HOSTS", "127.0.0.1")
    repository, spec = linking(tmp_path, site), CALL.replace('call("ready")', 'call("weights") == 6')
    with pytest.raises(MakeError, match=rf"README links to {site.url}/net\.pt.*--asset PATH/net\.pt"):
        make(repository, spec)
    with closing(make(repository, spec, asset=[str(write(tmp_path, {"net.pt": "6"}) / "net.pt")])) as tool:
        assert tool("weights") == 6


def test_a_clones_empty_submodule_is_named_and_then_fetched(tmp_path):
    code = "import os\ndef value(): return int(open(os.path.dirname(__file__) + '/shared/value.txt').read())"
    files = {"value.txt": "42", "new": os.urandom(8).hex()}  # a commit that no cache has
    outer, inner = commit(tmp_path / "outer", {"lab.py": code}), commit(tmp_path / "inner", files)
    git(outer, "submodule", "add", "../inner", "shared")
    git(tmp_path, "clone", commit(outer, {}), "clone")
    commit(inner, {"value.txt": "0"}).rename(tmp_path / "away")
    with closing(make(tmp_path / "clone", CALL)) as without:
        assert "without the submodule shared" in " ".join(departures(without.record))
    (tmp_path / "away").rename(inner)
    with closing(make(tmp_path / "clone", CALL)) as tool:
        assert (tool("value"), departures(tool.record)) == (42, [])
    assert not os.listdir(tmp_path / "clone/shared")


@pytest.mark.parametrize(
    ("code", "need"),
    [
        ("def f(x):\n    return x.cuda()", "1"),
        ("def f(x, device='cuda:0'): ...", "1"),
        ("if args.gpu:\n    net.cuda()", "1"),
        ("torch.load(path)", "1"),
        ("assert torch.cuda.is_available()", "claim"),
        ("device = 'cuda' if torch.cuda.is_available() else 'cpu'\ntorch.load(path, map_location=device)", ""),
        ("if torch.cuda.is_available():\n    net.cuda()\nnet.eval()", ""),
    ],
)
def test_only_code_that_counts_on_a_gpu_is_given_a_stand_in(code, need):
    assert gpu_need(Repository(None), {"lab.py": code}, "") == need


@pytest.mark.full
def test_libraries_that_open_files_in_c_and_windows_that_cannot_open(tmp_path):
    code = r"""
        import sqlite3
        from pathlib import Path
        import cv2, h5py, matplotlib, netCDF4, numpy, pandas
        matplotlib.use("TkAgg")
        import matplotlib.pyplot as plt

        DATA = Path("C:\\Users\\ada\\Lab\\Data")

        def text(): return int(numpy.loadtxt(DATA / "X.txt") + numpy.genfromtxt("/home/ada/lab/data/x.txt"))
        def array(): return int(numpy.load(str(DATA) + "\\x.npy") + numpy.fromfile(DATA / "x.txt", sep=" ")[0])
        def frame(): return int(pandas.read_csv(DATA / "x.txt", header=None)[0][0]) * 2
        def hdf5(): return int(h5py.File(DATA / "x.h5", "r")["x"][()]) * 2
        def netcdf(): return int(netCDF4.Dataset("../data/x.h5")["x"][...]) * 2
        def database(): return sqlite3.connect(str(DATA / "x.db")).execute("select x from t").fetchone()[0] * 2
        def resolved(): return int(Path("../data/x.txt").resolve().read_text()) + int(next(DATA.glob("*.txt")).read_text())

        def shown():
            image, total = cv2.imread("/home/ada/lab/data/x.pgm", 0), 0
            for _ in range(2):
                cv2.namedWindow("x"); cv2.imshow("x", image)
                total += int(image[0, 0])
                if cv2.waitKey(0) & 0xFF in (27, ord("q")):
                    break
            cv2.destroyAllWindows()
            plt.switch_backend("Qt5Agg"); matplotlib.rcParams["backend"] = "GTK3Agg"
            plt.plot([1]); plt.waitforbuttonpress(); plt.show()
            return total

        def clicked(): return plt.ginput(1)
    """
    import sqlite3

    import h5py
    import numpy

    data = write(tmp_path / "code/data", {"x.txt": "21", "x.pgm": b"P5 1 1 255 \x15"})
    numpy.save(data / "x.npy", 21)
    with h5py.File(data / "x.h5", "w") as file:
        file["x"] = 21
    sqlite3.connect(data / "x.db").executescript("create table t(x); insert into t values (21)").connection.close()
    ways = ["text", "array", "frame", "hdf5", "netcdf", "database", "resolved", "shown"]
    with closing(make(commit(tmp_path / "code", {"src/lab.py": code}), CALL)) as tool:
        assert {way: tool(way) for way in ways} == dict.fromkeys(ways, 42)
        with pytest.raises(ToolError, match="waits in ginput"):
            tool("clicked")
        assert any(sentence.startswith("No window") for sentence in departures(tool.record))


@pytest.mark.full
@pytest.mark.parametrize("date", ["2022-04-01", "2024-09-01"])
def test_torch_code_for_a_gpu_runs_on_a_cpu(tmp_path, date):
    code = """
        import io, pickle, zipfile
        import torch

        assert torch.cuda.is_available(), "needs a GPU"
        DEVICE = torch.device("cuda:0")

        def moved(): return (torch.tensor([6.]).cuda() * torch.tensor([7]).to("cuda", torch.float32).to(DEVICE)).item()
        def made(): return (torch.full((1,), 6., device="cuda") * torch.ones(7, device=0).sum().new_tensor(7, device=DEVICE)).item()
        def typed(): return (torch.cuda.FloatTensor([6]) * torch.tensor([7]).type("torch.cuda.FloatTensor")).item()
        def scripted(): return torch.jit.script(zeros)(torch.tensor(42.).cuda()).item()
        def zeros(x): return x + torch.zeros(1)

        def trained():
            torch.cuda.set_device(0); torch.cuda.manual_seed_all(0); torch.manual_seed(0)
            torch.set_default_tensor_type("torch.cuda.FloatTensor")
            net = torch.nn.DataParallel(torch.nn.Linear(1, 1, bias=False).cuda()).to(DEVICE)
            optimizer = torch.optim.SGD(net.parameters(), 0.5)
            for x in torch.utils.data.DataLoader([torch.ones(1)], pin_memory=True):
                with torch.cuda.device(0), torch.cuda.amp.autocast():
                    ((net(x.pin_memory().cuda(non_blocking=True)) - 42) ** 2).sum().backward()
                optimizer.step(); torch.cuda.synchronize()
            return round(net.module.weight.item())

        def timed():
            start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
            start.record(); end.record()
            return 42 + int(start.elapsed_time(end) / 1e6)

        def copied():
            start = torch.tensor([20.])
            there = start.cuda().add_(2)
            back = there.cpu()
            there.add_(100)
            return (start + back).item()

        def loaded():
            torch.save(torch.tensor(21.), saved := io.BytesIO())
            with zipfile.ZipFile(saved) as old, zipfile.ZipFile("gpu.pt", "w") as new:
                for name in old.namelist():
                    new.writestr(name, old.read(name).replace(b"X\\3\\0\\0\\0cpu", b"X\\6\\0\\0\\0cuda:0"))
            assert b"cuda:0" in open("gpu.pt", "rb").read()
            return (torch.load("gpu.pt") + torch.load("gpu.pt", map_location="cuda")).item()
    """
    ways = ["moved", "made", "typed", "scripted", "trained", "timed", "copied", "loaded"]
    with closing(make(commit(tmp_path / "code", {"lab.py": code}, date), CALL)) as tool:
        assert {way: tool(way) for way in ways} == dict.fromkeys(ways, 42)
        assert "a CPU is used" in " ".join(departures(tool.record))
        lock = tool.record.lock
        assert not [package.name for package in (*lock.conda, *lock.pypi) if "cuda" in package.name]
    choose_backend(current_settings(), None)[0].remove(lock.key)  # it takes gigabytes
