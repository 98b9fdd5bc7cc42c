"""What is known of a hosted service from its address. Any other server gets plain Chat Completions first."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit


@dataclass(frozen=True)
class Service:
    responses: bool = False  # it has the Responses API
    path: str = ""  # where its API is, though its portal gives other addresses to copy
    nests_effort: bool = False  # it takes `reasoning.effort` on Chat Completions too
    ignores_effort: bool = False
    caches: bool = True


HOSTS = {
    r"(.+\.)?api\.openai\.com": Service(responses=True),
    r".+\.(openai|services\.ai|cognitiveservices)\.azure\.(com|us)": Service(responses=True, path="/openai/v1"),
    r"api\.anthropic\.com": Service(ignores_effort=True, caches=False),
    r"(.+\.)?openrouter\.ai": Service(nests_effort=True),
}


def service_at(url: str) -> Service:
    host = urlsplit(url).hostname or ""
    return next((service for pattern, service in HOSTS.items() if re.fullmatch(pattern, host)), Service())


def base_of(url: str) -> str:
    """The address to which an API's path is added, from whichever one the user has copied."""
    parts, path = urlsplit(url), service_at(url).path
    if path and path not in parts.path:
        return f"{parts.scheme}://{parts.netloc}{path}"
    return re.sub(r"(/chat/completions|/responses)?/*(\?api-version=[\w-]+)?$", "", url)
