import time
from types import SimpleNamespace

import pytest

from jupyter_toolmaker.models import openai_compatible, services


@pytest.fixture
def pauses(monkeypatch):
    """The waits between tries, which are noted and not spent."""
    waited = []
    monkeypatch.setattr(openai_compatible, "time", SimpleNamespace(monotonic=time.monotonic, sleep=waited.append))
    return waited


@pytest.fixture
def stand_for(monkeypatch):
    """Treat the server on loopback as this host would be treated. Nothing is sent to the host."""
    return lambda host: monkeypatch.setitem(services.HOSTS, r"127\.0\.0\.1", services.service_at(f"https://{host}/"))
