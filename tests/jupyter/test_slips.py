"""Slips in a cell, in a kernel with no extension."""

from support.kernels import run_cells, shown
from support.repositories import RIGHT


def test_one_percent_sign_and_a_cell_that_fails_are_explained(repository):
    one, words, line, _, broken, old, kept = run_cells(
        f"%maketool {repository}\n{RIGHT}",
        "%solve --yes\nWhich dose is largest?",
        f"%maketool {repository} --wrap spread.mean\nmean([1, 3])",
        f"%%maketool {repository}\n{RIGHT}",
        f"%%maketool {repository} --no-such-option\n{RIGHT}",
        "deviation([1, 3, 5])",
        "%usetool deviation\ndeviation([1, 3, 5]), mean([2])",
        allow_errors=True,
    )
    assert "Write %%maketool, with two % signs" in shown(one) and "Write %%solve" in shown(words)
    assert shown(line).endswith("2.0")
    assert "`deviation` is still what an earlier run" in shown(broken) and "`mean`" not in shown(broken)
    assert "from before its cell was run again and failed" in shown(old)
    assert shown(kept).endswith("(2.0, 2.0)") and "ToolWarning" not in shown(kept)
