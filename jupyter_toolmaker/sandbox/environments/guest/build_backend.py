"""Asks a project's build backend (PEP 517) what it requires, or for a wheel: `backend.py describe|build FOLDER`."""

import email
import glob
import importlib
import json
import os
import site
import subprocess
import sys
from typing import Any, List


def install_tools(requirements: List[str], folder: str) -> None:
    """Tools for reading the metadata go to scratch, so that the environment holds only what the lock names."""
    command = ["uv", "pip", "install", "--quiet", "--target", folder]
    if subprocess.call([*command, "--constraints", os.path.join(os.path.dirname(folder), "pins.txt"), *requirements]):
        sys.exit("The build tools could not be installed.")
    sys.path.insert(0, folder)
    site.addsitedir(folder)
    os.environ["PYTHONPATH"] = folder
    os.environ["PATH"] = os.path.join(folder, "bin") + os.pathsep + os.environ["PATH"]
    importlib.invalidate_caches()


def load_backend(system: Any) -> Any:
    sys.path[:0] = [os.path.abspath(path) for path in system.get("backend-path", [])]
    module, _, attribute = system.get("build-backend", "setuptools.build_meta:__legacy__").partition(":")
    backend = importlib.import_module(module)
    return getattr(backend, attribute) if attribute else backend


def main(action: str, folder: str) -> None:
    del sys.path[0]
    with open(os.path.join(folder, "system.json")) as file:
        system = json.load(file)
    if action == "build":
        load_backend(system).build_wheel(os.path.join(folder, "built"))
        return
    tools = os.path.join(folder, "tools")
    if action == "describe":
        install_tools(system["requires"], tools)
        ask = getattr(load_backend(system), "get_requires_for_build_wheel", list)
        more = [requirement for requirement in ask() if requirement != "wheel"]
        if more:
            install_tools(more, tools)
        # setup.py is not written to run twice in one process.
        sys.exit(subprocess.call([sys.executable, __file__, json.dumps(more), folder]))
    site.addsitedir(tools)
    load_backend(system).prepare_metadata_for_build_wheel(os.path.join(folder, "described"))
    with open(glob.glob(os.path.join(folder, "described", "*.dist-info", "METADATA"))[0], encoding="utf-8") as file:
        metadata = email.message_from_file(file)
    found = {"name": metadata["Name"], "requires": metadata.get_all("Requires-Dist", []), "build": json.loads(action)}
    with open(os.path.join(folder, "described.json"), "w") as file:
        json.dump(found, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
