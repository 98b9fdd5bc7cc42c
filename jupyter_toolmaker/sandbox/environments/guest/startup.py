"""Loaded by every Python process of an environment, through a .pth file. It mends without editing any source."""

import importlib
import io
import json
import os
import sys
from typing import Any, Callable, Dict

# The modules that stand in for the authors' machine, by the recipe's variable that asks for each.
STAND_INS = {
    "TOOLMAKER_AUTHORS_PATHS": "path_hooks",
    "TOOLMAKER_CPU_FOR_GPU": "without_gpu",
    "TOOLMAKER_HEADLESS": "without_display",
}


def asset_for(url: str) -> Any:
    """The file that was fetched from this URL while setting up, opened, or None."""
    name = json.loads(os.environ["TOOLMAKER_URLS"]).get(url)
    return name and open(os.path.join(os.environ["TOOLMAKER_ASSETS"], name), "rb")


def headers_of(file: Any) -> Dict[str, str]:
    return {"Content-Length": str(os.fstat(file.fileno()).st_size), "Content-Type": "application/octet-stream"}


def serve_urllib(module: Any) -> None:
    import email.message

    opener = getattr(module, "OpenerDirector", None) or module.URLopener  # Python 2's urlretrieve has the older one
    original = opener.open

    def open_url(self: Any, fullurl: Any, *args: Any, **kwargs: Any) -> Any:
        url = fullurl.get_full_url() if hasattr(fullurl, "get_full_url") else fullurl
        file = asset_for(url)
        if not file:
            return original(self, fullurl, *args, **kwargs)
        headers = email.message.Message()
        for name, value in headers_of(file).items():
            headers[name] = value
        response = module.addinfourl(file, headers, url, 200)
        response.getheader = headers.get
        return response

    opener.open = open_url


def serve_requests(module: Any) -> None:
    urllib3 = sys.modules.get("requests.packages.urllib3") or importlib.import_module("urllib3")

    original = module.HTTPAdapter.send

    def send(self: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
        file = asset_for(request.url)
        if not file:
            return original(self, request, *args, **kwargs)
        head = request.method == "HEAD"
        body: Any = io.BytesIO() if head else file
        raw = urllib3.HTTPResponse(body, headers_of(file), 200, preload_content=False, request_method=request.method)
        return self.build_response(request, raw)

    module.HTTPAdapter.send = send


class AfterImport:
    """Calls a function on a module once it has been imported, so that a process which never needs it pays nothing."""

    def __init__(self, mends: Dict[str, Callable[[Any], None]]) -> None:
        self.mends, self.finding = mends, ""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in self.mends or name == self.finding:
            return None
        self.finding = name
        try:
            spec: Any = importlib.import_module("importlib.util").find_spec(name)
        finally:
            self.finding = ""
        if not (spec and spec.loader):
            return None
        execute = spec.loader.exec_module

        # Only now is the mend used up, since code may look for a module without importing it.
        def execute_and_mend(module: Any) -> None:
            mend = self.mends.pop(module.__name__, None)
            execute(module)
            if mend:
                mend(sys.modules.get(name, module))

        spec.loader.exec_module = execute_and_mend
        return spec

    def find_module(self, name: str, path: Any = None) -> Any:
        """Python 2 asks this, and then `load_module`."""
        return self if name in self.mends else None

    def load_module(self, name: str) -> Any:
        mend = self.mends.pop(name)
        mend(importlib.import_module(name))
        return sys.modules[name]


def start(built_in: str) -> None:
    # Last on the path, the source still offers the scripts that its packaging leaves out. A call may have its own copy.
    sys.path.append(os.environ.get("TOOLMAKER_REPO", built_in))
    # The source's own folders come before installed packages, as for a script, but never before the standard library.
    here = os.path.dirname(os.path.abspath(__file__))
    place = sys.path.index(here) if here in sys.path else len(sys.path)
    sys.path[place:place] = [path for path in os.environ.get("TOOLMAKER_PATHS", "").split(os.pathsep) if path]
    mends: Dict[str, Callable[[Any], None]] = {}
    if os.environ.get("TOOLMAKER_URLS"):
        mends = dict.fromkeys(["urllib.request"] if sys.version_info[0] > 2 else ["urllib", "urllib2"], serve_urllib)
        mends["requests.adapters"] = serve_requests
    groups = [mends]
    for variable, name in STAND_INS.items():
        if os.environ.get(variable):
            groups.append(importlib.import_module("_toolmaker_" + name).install(built_in))
    for group in filter(None, groups):
        for name in set(group) & set(sys.modules):
            group.pop(name)(sys.modules[name])
        sys.meta_path.insert(0, AfterImport(group))
