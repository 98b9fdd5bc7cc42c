import pytest
from support.repositories import RUN

from jupyter_toolmaker import make

# In the quick suite, tests/test_tool.py and tests/containment have the workers of the other sandboxes.
SANDBOXES = [
    "bubblewrap",
    pytest.param("docker", marks=[pytest.mark.full, pytest.mark.docker]),
    pytest.param("landlock", marks=pytest.mark.full),
]


@pytest.fixture(scope="package", params=SANDBOXES)
def run(request, cache):
    tool = make(None, RUN, sandbox=request.param, python="3.12")
    yield tool
    tool.close()
