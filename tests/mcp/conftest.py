import pytest
from support.repositories import RIGHT, SPREAD, commit
from support.serving import shelve

from jupyter_toolmaker import make
from jupyter_toolmaker.toolbox.store import Toolbox

CHART = '''def chart(numbers_file: str, output_png: str, pause: float = 0) -> dict:
    """Draw a column of numbers as grey pixels.

    Args:
        numbers_file: One number on each line.
    """
    import os, struct, time, zlib
    import spread

    values = [int(line) for line in open(numbers_file)]
    os.write(1, b"not JSON\\n")
    print("drawing", flush=True)
    time.sleep(pause)
    parts = {b"IHDR": struct.pack(">IIBBBBB", len(values), 1, 8, 0, 0, 0, 0), b"IDAT": zlib.compress(bytes([0] + values)), b"IEND": b""}
    with open(output_png, "wb") as image:
        image.write(b"\\x89PNG\\r\\n\\x1a\\n")
        for kind, data in parts.items():
            image.write(struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data)))
    with open("mean.txt", "w") as note:
        note.write(str(spread.mean(values)))
    return {"mean": spread.mean(values), "nothing": float("nan"), "figure": output_png}
'''


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def deviation(cache, tmp_path_factory):
    return make(commit(tmp_path_factory.mktemp("serving") / "spread", SPREAD), RIGHT).record


@pytest.fixture
def add(home, deviation):
    """Stores a function in the test's toolbox, which has `deviation` and `chart` already."""

    def add(code, toolbox=home, **options):
        return shelve(Toolbox(toolbox), deviation, code, **options)

    add(RIGHT)
    add(CHART)
    return add


@pytest.fixture
def data(tmp_path):
    (tmp_path / "my data").mkdir()
    (tmp_path / "my data/numbers.txt").write_text("10\n20\n60\n")
    return tmp_path / "my data"
