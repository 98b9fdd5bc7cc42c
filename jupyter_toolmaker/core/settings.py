"""Settings, from `TOOLMAKER_*` variables or from traitlets config (`c.Toolmaker.*`). A variable wins."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import platformdirs
from jupyter_core.paths import jupyter_config_path
from traitlets import Bool, CaselessStrEnum, Float, Int, TraitError, Unicode
from traitlets.config import Config, Configurable
from traitlets.config.loader import ConfigFileNotFound, JSONFileConfigLoader, PyFileConfigLoader

from ..errors import SpecError
from .shell import current_shell

_APP = "jupyter-toolmaker"
_EFFORTS = ("", "none", "minimal", "low", "medium", "high", "xhigh", "max")
_IMAGE = "debian:bookworm-20250520-slim@sha256:90522eeb7e5923ee2b871c639059537b30521272f10ca86fdbbbb2b75a8c40cd"


def byte_count(size: str | float, what: str) -> int:
    """Read a size such as "8GB", "500 MiB" or a number of bytes. An empty size gives zero."""
    found = re.fullmatch(r"(\d+(?:\.\d+)?) *(?:([KMGT])(I)?)?B?", str(size or 0).strip().upper())
    count = found and int(float(found[1]) * (1024 if found[3] else 1000) ** " KMGT".index(found[2] or " "))
    if count is None or 0 < count < 10**7:
        raise SpecError(f"{what} is {size!r}, which is not a size of 10 MB or more. Write it as 500MB or 8GB.")
    return count


class Toolmaker(Configurable):
    home = Unicode(platformdirs.user_data_dir(_APP), help="The toolbox.").tag(config=True)
    cache = Unicode(platformdirs.user_cache_dir(_APP), help="Downloads and built environments.").tag(config=True)
    shared = Unicode("", help="Read-only toolboxes to look in too, separated as in PATH.").tag(config=True)
    search_by_meaning = Bool(True, help="Off to search by words alone, though the extra is there.").tag(config=True)
    sandbox = Unicode("", help="A sandbox by name, as for --sandbox; by default, the first that starts.").tag(
        config=True
    )
    docker_image = Unicode(_IMAGE, help="The base image; it needs glibc and bash.").tag(config=True)
    docker_network = Unicode("", help="The network for installs; by default bridge, or else host.").tag(config=True)
    docker_platform = Unicode("", help="Such as linux/amd64; by default the daemon's own.").tag(config=True)
    conda_channels = Unicode("conda-forge", help="Channel names or URLs, separated by commas.").tag(config=True)
    model = Unicode("", help="The AI model's name at the endpoint.").tag(config=True)
    model_api = CaselessStrEnum(("", "responses", "chat"), "", help="By default, the endpoint's best.").tag(config=True)
    reasoning_effort = CaselessStrEnum(_EFFORTS, "", help="By default, the AI model's own.").tag(config=True)
    base_url = Unicode("", help="An OpenAI-compatible endpoint.").tag(config=True, variable="OPENAI_BASE_URL")
    api_key_variable = Unicode("OPENAI_API_KEY", help="The variable that holds the key.").tag(config=True)
    context_tokens = Int(64_000, min=4000, help="The most tokens that one prompt may hold.").tag(config=True)
    max_steps = Int(60, min=0, help="Calls to the AI model in one make.").tag(config=True)
    max_tokens = Int(2_000_000, min=0, help="Tokens in one make.").tag(config=True)
    max_cost = Float(5.0, min=0, help="US dollars in one make.").tag(config=True)
    max_seconds = Float(7200.0, min=0, help="Seconds in one make.").tag(config=True)
    example_seconds = Float(900.0, min=0, help="Seconds for one run of the examples.").tag(config=True)
    evidence_seconds = Float(120.0, min=0, help="Seconds for the further runs that check a tool.").tag(config=True)
    authors_seconds = Float(20.0, min=0, help="Seconds for the authors' own tests; 0 leaves them out.").tag(config=True)
    max_memory = Unicode("", help="Of one sandbox, such as 8GB; by default 90% of the machine's.").tag(config=True)
    max_disk = Unicode("", help="What one sandbox may write; by default 90% of the free space.").tag(config=True)
    max_processes = Int(4096, min=32, help="Processes in one sandbox.").tag(config=True)
    idle_seconds = Float(600.0, min=0, help="Seconds after which an unused worker ends.").tag(config=True)
    tool_calling = Bool(True, help="Off for a server that ignores tools; one that refuses them is noticed.").tag(
        config=True
    )
    vision = Bool(True, help="Whether the review is shown the figures that a tool draws.").tag(config=True)
    github_api = Unicode("https://api.github.com", help="Where repositories are searched for.").tag(config=True)
    github_token_variable = Unicode("GITHUB_TOKEN", help="The variable that holds a token for it.").tag(config=True)
    pypi_api = Unicode("", help="Where NAME/json describes a package; by default PyPI's own.").tag(config=True)
    doi_resolver = Unicode("https://doi.org", help="Where a DOI leads to its paper's page.").tag(config=True)
    arxiv_url = Unicode("https://arxiv.org", help="Where abs/ID is a preprint's page.").tag(config=True)
    allowed_hosts = Unicode("", help="Private hosts that pages and assets may come from.").tag(config=True)

    @property
    def home_path(self) -> Path:
        return Path(self.home).expanduser().resolve()

    @property
    def cache_path(self) -> Path:
        return Path(self.cache).expanduser().resolve()

    @property
    def shared_paths(self) -> list[Path]:
        return [Path(part).expanduser().resolve() for part in self.shared.split(os.pathsep) if part.strip()]

    @property
    def absolute_folders(self) -> dict[str, str]:
        """The folder settings as absolute paths, for a process with another working folder."""
        shared = os.pathsep.join(map(str, self.shared_paths))
        return {"home": str(self.home_path), "cache": str(self.cache_path), "shared": shared}

    @property
    def channels(self) -> list[str]:
        return self.conda_channels.replace(",", " ").split()

    @property
    def allowed(self) -> list[str]:
        return self.allowed_hosts.replace(",", " ").split()


def variable_of(name: str) -> str:
    return str(getattr(Toolmaker, name).metadata.get("variable", f"TOOLMAKER_{name.upper()}"))


def current_settings(config: Config | None = None) -> Toolmaker:
    """Read the settings: `jupyter_toolmaker_config.py` or `.json`, then `config`, then the variables. The last wins."""
    merged = Config()
    for folder in reversed(jupyter_config_path()):
        for loader, suffix in ((PyFileConfigLoader, "py"), (JSONFileConfigLoader, "json")):
            with suppress(ConfigFileNotFound):
                merged.merge(loader(f"jupyter_toolmaker_config.{suffix}", folder).load_config())
    merged.merge(config or Config())
    try:
        settings = Toolmaker(config=merged)
    except TraitError as error:
        raise SpecError(f"A setting is wrong: {error}\nCorrect it in your Jupyter or IPython config.") from None
    trait: Any
    for name, trait in settings.traits(config=True).items():
        variable = variable_of(name)
        if text := os.environ.get(variable, "").strip():
            try:
                setattr(settings, name, trait.from_string(text))
            except (ValueError, TraitError):
                values = ", ".join(filter(None, getattr(trait, "values", ())))
                raise SpecError(
                    f"{variable} is {text!r}, which is not a value that it can have. Correct or unset it."
                    + (f" Its values are: {values}." if values else "")
                ) from None
    return settings


def child_variables(settings: Toolmaker) -> dict[str, str]:
    """Environment variables that pass these settings to a child process, which lacks our config and working folder."""
    chosen = {
        name: str(getattr(settings, name))
        for name, trait in settings.traits(config=True).items()
        if getattr(settings, name) != trait.default()
    }
    return {**os.environ, **{variable_of(name): text for name, text in (chosen | settings.absolute_folders).items()}}


def settings_here() -> Toolmaker:
    """The current settings, including the IPython shell's config if this process has one."""
    shell = current_shell()
    return current_settings(shell.config if shell else None)
