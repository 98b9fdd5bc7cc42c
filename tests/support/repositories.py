"""Small repositories, written on the spot."""

import io
import os
import subprocess
import tarfile
import textwrap
from pathlib import Path

# A folder of scripts that needs nothing installed, so that a make of it takes seconds.
SPREAD = {
    "README.md": "# spread\n\n`spread.variance(values)` is the sample variance.\n",
    "spread.py": '''
        def mean(values):
            """The arithmetic mean."""
            return sum(values) / len(values)


        def variance(values, ddof=1):
            """The variance, with `ddof` degrees of freedom taken off."""
            centre = mean(values)
            return sum((value - centre) ** 2 for value in values) / (len(values) - ddof)
    ''',
}
STUB = '''def deviation(values: list) -> float:
    """The sample standard deviation.

    >>> deviation([1, 3, 5])
    2.0
    """
'''
RIGHT = STUB + "    import spread\n\n    return spread.variance(values) ** 0.5\n"
WRONG = STUB + "    import spread\n\n    return spread.variance(values)\n"
RUN = '''
def run(code: str, table_path: str = "", output_csv: str = "", anything=None, *, times: int = 1):
    """Evaluate `code` in the sandbox."""
    import os, sys
    return eval(code)
'''


def write(folder, files):
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())
    return Path(folder)


def git(folder, *arguments, date=None):
    when = {f"GIT_{role}_DATE": f"{date}T12:00:00Z" for role in ("AUTHOR", "COMMITTER") if date}
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "protocol.file.allow=always"]
    command = ["git", "-C", str(folder), *identity, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | when, check=True, capture_output=True, text=True).stdout.strip()


def commit(folder, files, date="2024-03-01"):
    """Add a commit to the repository at `folder`, creating it if need be."""
    write(folder, files)
    git(folder, "init", "-b", "main")
    git(folder, "add", "-A")
    git(folder, "commit", "--allow-empty", "-m", "change", date=date)
    return Path(folder)


def served(repository):
    """What a web server must hold for git to clone the repository from it, by relative path."""
    git(repository, "update-server-info")
    files = filter(Path.is_file, (repository / ".git").rglob("*"))
    return {path.relative_to(repository / ".git"): path.read_bytes() for path in files}


def tarred(files, compression):
    with tarfile.open(fileobj=(content := io.BytesIO()), mode=f"w:{compression}") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    return content.getvalue()
