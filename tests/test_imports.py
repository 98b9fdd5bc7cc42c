"""A heavy dependency is loaded only by the work that needs it."""

import subprocess
import sys

import pytest
from support.repositories import RIGHT

HEAVY = {
    "bs4", "cryptography", "distributed", "docker", "genai_prices", "httpx2", "ipywidgets", "jinja2", "jsonschema",
    "jupyter_server", "jupyterlab", "mcp", "nbclient", "nbformat", "nh3", "numpy", "onnxruntime", "openai", "pandas",
    "papermill", "pydantic", "pypdfium2", "pypi_simple", "rattler", "requests", "resolvelib", "starlette", "tqdm",
    "uvicorn",
}  # fmt: skip
FOR_A_MAKE = {"bs4", "jinja2", "pydantic", "pypi_simple", "rattler", "requests", "resolvelib"}
SHELL = "from IPython.core.interactiveshell import InteractiveShell; shell = InteractiveShell.instance()"
LOAD = "shell.run_line_magic('load_ext', 'jupyter_toolmaker')"
SERVER = """
from jupyter_server.serverapp import ServerApp
server = ServerApp(port=0, allow_root=True)
server.initialize([], find_extensions=False, new_httpserver=False)
"""
START = """
manager = server.extension_manager
manager.add_extension("jupyter_toolmaker", enabled=True)
manager.link_extension("jupyter_toolmaker")
manager.load_extension("jupyter_toolmaker")
assert any("toolmaker" in rule.matcher.regex.pattern for host in server.web_app.default_router.rules
           for rule in getattr(host.target, "rules", ()))
"""


def imported(before, work):
    """The packages that `work` adds to a new process which has run `before`."""
    tops = "{name.partition('.')[0] for name in sys.modules}"
    program = f"import sys\n{before}\nknown = {tops}\n{work}\nprint('\\n', *{tops} - known)"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stdout.splitlines()[-1].split()) - sys.stdlib_module_names


@pytest.mark.parametrize(("before", "work"), [(SHELL, LOAD), (SERVER, START)], ids=["load_ext", "server"])
def test_loading_the_extension_imports_no_other_package(before, work):
    assert imported(before, work) == {"jupyter_toolmaker"}


def test_making_using_and_listing_a_tool_import_only_what_each_needs(repository):
    making = f"from jupyter_toolmaker import make; make({str(repository)!r}, {RIGHT!r})"
    assert imported("", making) & HEAVY <= FOR_A_MAKE
    call = "shell.run_line_magic('usetool', 'deviation'); assert shell.ev('deviation([2, 6, 10])') == 4"
    assert imported(SHELL, f"{LOAD}; {call}") & (HEAVY | {"msgspec"}) == {"msgspec"}
    listing = "from jupyter_toolmaker.cli import main; assert main(['list']) == 0"
    assert imported("", listing) & (HEAVY | {"IPython", "msgspec"}) == {"msgspec"}
