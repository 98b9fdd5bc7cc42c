"""Links to GitHub as users paste them, fetched by real git from a stand-in on loopback."""

import pytest
from support.forge import github  # noqa: F401
from support.kernels import run_cells, shown
from support.model import accept, act, submit
from support.repositories import RIGHT, SPREAD, STUB, commit, git

from jupyter_toolmaker.errors import SourceError
from jupyter_toolmaker.sources.address import parse_address
from jupyter_toolmaker.sources.fetch import Sources


@pytest.fixture(scope="module")
def spread(tmp_path_factory):
    """Each of its refs has its own name in `which`."""
    folder = commit(tmp_path_factory.mktemp("github"), {**SPREAD, "my code/fit.py": "", "which": "v1.0"})
    git(folder, "tag", "v1.0")
    git(commit(folder, {"which": "fix/units"}), "branch", "fix/units")
    git(commit(folder, {"which": "pull"}), "update-ref", "refs/pull/7/head", "HEAD")
    return commit(folder, {"which": "main"})


@pytest.fixture
def fetch(github, spread, tmp_path):  # noqa: F811
    github.repositories["/github.com/lab/spread"] = spread
    github.moved["/github.com/lab/former-name"] = "/github.com/lab/spread"
    sources = Sources(tmp_path / "cache", tmp_path / "toolbox", lambda _: None)

    def fetch(link):
        source = sources.resolve(parse_address(link))
        return (sources.tree(source) / "which").read_text(), source.subdir

    return fetch


@pytest.mark.parametrize(
    "link",
    [
        "https://github.com/lab/spread/", "https://github.com/lab/spread?tab=readme-ov-file#usage",
        "https://github.com/lab/spread#readme", "https://www.github.com/lab/spread", "www.github.com/lab/spread",
        "github.com/lab/spread", "http://GitHub.com/lab/spread", "<https://github.com/lab/spread>",
        "https://github.com/lab/spread.", "https://github.com/lab/spread/issues/12#issuecomment-5",
        "https://github.com/lab/spread/releases", "https://github.com/lab/spread/wiki/Usage",
        "git clone https://github.com/lab/spread",
    ],
)  # fmt: skip
def test_the_spellings_of_a_repository_are_one_address(link):
    assert parse_address(link) == parse_address("https://github.com/lab/spread")


@pytest.mark.parametrize(
    ("link", "version", "folder"),
    [
        ("https://github.com/lab/spread.git/", "main", ""),
        ("www.github.com/lab/former-name?tab=readme-ov-file", "main", ""),
        ("https://github.com/lab/spread/tree/fix/units/my%20code/", "fix/units", "my code"),
        ("https://github.com/lab/spread/blob/v1.0/my%20code/fit.py#L3-L9", "v1.0", "my code"),
        ("https://github.com/lab/spread/blob/fix/units/README.md?plain=1", "fix/units", ""),
        ("https://github.com/lab/spread/tree/main/my%20code/fit.py", "main", "my code"),
        ("https://raw.githubusercontent.com/lab/spread/refs/heads/fix/units/spread.py", "fix/units", ""),
        ("https://github.com/lab/spread/releases/tag/v1.0", "v1.0", ""),
        ("https://github.com/lab/spread/commits/fix/units/", "fix/units", ""),
        ("https://github.com/lab/spread/pull/7/files", "pull", ""),
        ("github.com/lab/spread@fix/units", "fix/units", ""),
    ],
)
def test_a_link_gives_the_version_and_the_folder_that_it_shows(fetch, link, version, folder):
    assert fetch(link) == (version, folder)


@pytest.mark.parametrize(
    ("link", "message"),
    [
        ("https://github.com/lab/spraed", r"does not exist, or is private\)"),
        ("https://github.com/lab/spread/tree/mian", "Did you mean `main`"),
        ("https://github.com/lab", "names no repository"),
        ("https://github.com/lab/spread/releases/latest", "which version.*@TAG"),
        ("lab/spread", r"Did you mean https://github\.com/lab/spread\?"),
        ("https://github.com/lab/busy", "limits how often.*in a few minutes"),
        ("https://doi.org/10.1234/abc.5", r"names a publication.*--paper doi:10\.1234/abc\.5,"),
        ("arxiv.org/abs/2505.20286", r"--paper arXiv:2505\.20286,"),
    ],
)
def test_a_link_that_gives_no_code_says_why(fetch, github, link, message):  # noqa: F811
    github.pages["/github.com/lab/busy/info/refs"] = 429, {}, b""
    with pytest.raises(SourceError, match=message):
        fetch(link)


def test_the_cell_of_describe_it_gives_a_tool_in_a_kernel_and_runs_again_for_free(fetch, model):
    model.replies = [act("draft", stub=STUB), submit(RIGHT), accept()]
    words = "Spread of a sample: how far do my $5 kits' {raw} values lie from their mean, in µM?"
    # As the panel's New tool page writes it.
    cell = f'%%maketool "www.github.com/lab/spread?tab=readme-ov-file#usage" --name scatter\n{words}'
    made, called, _, again = run_cells(cell, "scatter([2, 6, 10])", cell, "scatter([0, 3, 6])")
    assert (shown(called), shown(again), len(model.requests)) == ("4.0", "3.0", 3)
    assert words in model.last_heard(0) and "is the sample variance" in model.last_heard(0)
    assert "https://github.com/lab/spread" in shown(made)
