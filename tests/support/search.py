"""GitHub's search, PyPI's look-up and the pages of papers, on loopback, answering as their documentation says."""

import re
from urllib.parse import parse_qs, urlsplit

import pytest

from .repositories import served
from .sites import Site


class SearchService(Site):
    """Fill it with `offer` and `release`. Each of `refusals` answers one search in place of its results."""

    def __init__(self):
        super().__init__()
        self.repositories, self.refusals, self.headers = {}, [], []

    @property
    def variables(self):
        return {
            "TOOLMAKER_GITHUB_API": f"{self.url}/api", "TOOLMAKER_PYPI_API": f"{self.url}/pypi",
            "TOOLMAKER_DOI_RESOLVER": f"{self.url}/doi", "TOOLMAKER_ARXIV_URL": f"{self.url}/arxiv",
            "TOOLMAKER_ALLOWED_HOSTS": "127.0.0.1",
        }  # fmt: skip

    def offer(self, name, description, readme="", folder=None, **fields):
        """A repository OWNER/NAME. With the `folder` of a real one, it can be cloned. Returns its address."""
        address = f"{self.url}/{name}"
        listed = {
            "id": len(self.repositories) + 1, "name": name.partition("/")[2], "full_name": name, "private": False,
            "html_url": address, "clone_url": f"{address}.git", "description": description, "fork": False,
            "pushed_at": "2024-03-01T12:00:00Z", "stargazers_count": 1, "language": "Python", "topics": [],
            "archived": False, "license": None, "default_branch": "main", "score": 1.0,
        }  # fmt: skip
        self.repositories[name] = listed | fields, readme
        if readme:
            self.pages[f"/api/repos/{name}/readme"] = self.pages[f"/{name}"] = readme.encode()
        if folder:
            self.pages |= {f"/{name}/{path}": content for path, content in served(folder).items()}
        return address

    def release(self, name, version, summary, description="", home=None):
        info = {"name": name, "version": version, "summary": summary, "description": description, "home_page": None}
        info |= {"project_urls": home and {"Source": home}, "requires_python": None, "yanked": False}
        self.pages[f"/pypi/{name.lower()}/json"] = {"info": info, "last_serial": 1, "urls": [], "vulnerabilities": []}

    def _matching(self, query):
        qualifiers = dict(re.findall(r"(\w+):(\S+)", query.lower()))
        wanted = re.findall(r"[^\W_]+", re.sub(r"\w+:\S+", "", query.lower()))
        for listed, readme in self.repositories.values():
            text = " ".join([listed["name"], listed["description"] or "", *listed["topics"]])
            text += f" {readme}" * ("readme" in qualifiers.get("in", ""))
            words = {word.removesuffix("s") for word in re.findall(r"[^\W_]+", text.lower())}
            language = (listed["language"] or "").lower()
            if (
                all(word.removesuffix("s") in words for word in wanted)
                and qualifiers.get("language", language) == language
            ):
                yield listed

    def answer(self, request):
        address = urlsplit(request.path)
        self.headers.append((address.path, request.headers))
        if address.path.startswith("/pypi/"):
            request.path = request.path.lower()
        if address.path != "/api/search/repositories":
            return super().answer(request)
        if self.refusals:
            return self.refusals.pop(0)
        asked = {name: values[0] for name, values in parse_qs(address.query).items()}
        if "q" not in asked:
            return 422, {}, {"message": "Validation Failed"}
        found = sorted(self._matching(asked["q"]), key=lambda listed: -listed["stargazers_count"])
        size, page = int(asked.get("per_page", 30)), int(asked.get("page", 1))
        return {"total_count": len(found), "incomplete_results": False, "items": found[(page - 1) * size : page * size]}


@pytest.fixture
def search(monkeypatch):
    """The services, set as the ones to search."""
    with SearchService() as service:
        for name, value in service.variables.items():
            monkeypatch.setenv(name, value)
        yield service
