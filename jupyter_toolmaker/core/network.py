"""The host's certificates, proxies and package index, which installs need, without their passwords."""

import configparser
import os
import re
import ssl
from pathlib import Path

import certifi
import platformdirs

_PROXIES = ("http_proxy", "https_proxy", "all_proxy", "no_proxy")
_CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "PIP_CERT", "GIT_SSL_CAINFO")


def without_credentials(text: str) -> str:
    return re.sub(r"(?i)\b(https?|socks5h?)://[^/\s]*@", r"\1://", text)


def _pip_setting(name: str) -> str:
    config = configparser.ConfigParser(interpolation=None, strict=False)
    files = [Path("/etc/pip.conf"), Path.home() / ".pip/pip.conf", platformdirs.user_config_path("pip") / "pip.conf"]
    config.read([*files, os.environ.get("PIP_CONFIG_FILE", "")])
    return config.get("global", name, fallback="")


def certificates() -> Path:
    named = [os.environ.get(variable) for variable in _CERTIFICATE_VARIABLES]
    known = [_pip_setting("cert"), ssl.get_default_verify_paths().cafile, certifi.where()]
    return next(Path(path) for path in named + known if path and os.path.isfile(path))


def index_url() -> str:
    from pypi_simple import PYPI_SIMPLE_ENDPOINT  # slow to import, and a call never needs it

    named = (os.environ.get(variable) for variable in ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL"))
    return (next(filter(None, named), None) or _pip_setting("index-url") or PYPI_SIMPLE_ENDPOINT).rstrip("/")


def network_variables(bundle: str, granted: dict[str, str]) -> dict[str, str]:
    """The environment variables for a sandbox with the network. `bundle` is its path to the certificates."""
    proxies = {name: os.environ[name] for name in (*_PROXIES, *map(str.upper, _PROXIES)) if name in os.environ}
    index = index_url()
    if index not in (value.rstrip("/") for value in granted.values()):
        index = without_credentials(index)
    return {
        **{name: without_credentials(value) for name, value in proxies.items()},
        **dict.fromkeys(_CERTIFICATE_VARIABLES, bundle),
        "PIP_INDEX_URL": index,
        "UV_DEFAULT_INDEX": index,
    }
