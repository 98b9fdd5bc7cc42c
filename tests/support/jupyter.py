"""A real Jupyter server, under a base URL, with the extension of this checkout."""

import json
import os
import secrets
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import requests

from .processes import soon

PACKAGE = Path(__file__).parents[2] / "jupyter_toolmaker"
# A first start would ask about news, over the network, in a box that covers the page.
_SETTINGS = {"@jupyterlab/apputils-extension:notification": {"fetchNews": "false", "checkForUpdates": False}}


class JupyterServer:
    def __init__(self, folder, model=None, name="gpt-4o", installed=None):
        """With `installed`, the Python of another environment, only what that has installed is used."""
        self.root, self.home, self.token = folder / "root", folder / "toolbox", secrets.token_hex(16)
        self.root.mkdir(parents=True, exist_ok=True)
        variables = {
            "TOOLMAKER_HOME": self.home,
            "JUPYTER_CONFIG_DIR": folder / "config",
            "JUPYTER_DATA_DIR": folder / "data",
            "JUPYTER_RUNTIME_DIR": folder / "runtime",
            "JUPYTER_TOKEN": self.token,
            "PATH": f"{Path(installed or sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        }
        if model:
            variables |= {
                "OPENAI_BASE_URL": f"{model.url}/v1",
                "OPENAI_API_KEY": model.key,
                "TOOLMAKER_MODEL": name,
            }
        if not installed:
            # An editable install holds a copy of the extension as it then was.
            variables |= {"JUPYTER_PATH": folder / "path", "JUPYTER_CONFIG_PATH": folder / "path"}
            _link(folder / "path/labextensions/jupyter-toolmaker", PACKAGE / "labextension")
            _link(
                folder / "path/jupyter_server_config.d/toolmaker.json",
                PACKAGE / "jupyter/server/jupyter_toolmaker.json",
            )
        for plugin, values in _SETTINGS.items():
            path = folder / "config/lab/user-settings" / f"{plugin.replace(':', '/')}.jupyterlab-settings"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(values))
        command = [
            installed or sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0",
            "--ServerApp.base_url=/user/a/", "--LabApp.expose_app_in_browser=True", "--LabApp.extension_manager=readonly",
            "--JupyterNotebookApp.expose_app_in_browser=True",
        ]  # fmt: skip
        self.log = folder / "server.log"
        with self.log.open("wb") as log:
            environment = os.environ | {name: str(value) for name, value in variables.items()}
            self._process = subprocess.Popen(command, cwd=self.root, env=environment, stdout=log, stderr=log)
        info = folder / "runtime" / f"jpserver-{self._process.pid}.json"
        soon(lambda: self._process.poll() is not None or (info.exists() and info.read_text().endswith("}")), 180)
        assert info.exists(), self.log.read_text()
        self.url = json.loads(info.read_text())["url"]
        assert soon(self._answers, 180), self.log.read_text()  # it writes that file before it listens

    def _answers(self):
        with suppress(requests.ConnectionError):
            return self.ask("GET", "api").ok
        return False

    def ask(self, method, path, timeout=180, **more):
        headers = {"Authorization": f"token {self.token}"}
        return requests.request(method, self.url + path, headers=headers, timeout=timeout, **more)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.terminate()
        with suppress(subprocess.TimeoutExpired):  # Jupyter now and then hangs while it shuts its kernels down
            self._process.wait(20)
        self.kill()

    def kill(self):
        self._process.kill()
        self._process.wait()


def _link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)
