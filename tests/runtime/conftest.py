import pytest
from support.repositories import RUN

from jupyter_toolmaker import make


@pytest.fixture(scope="package", params=["bubblewrap", pytest.param("docker", marks=pytest.mark.docker)])
def run(request, cache):
    tool = make(None, RUN, sandbox=request.param, python="3.12")
    yield tool
    tool.close()
