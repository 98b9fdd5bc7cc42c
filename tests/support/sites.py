"""Remote sites, faked on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Site:
    """`pages` maps a path to an answer, or to a function of the request that gives one.

    An answer is bytes, JSON data, or a tuple of status, headers and either of those.
    """

    def __init__(self, host="127.0.0.1"):
        self.pages, self.visits = {}, []
        site = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                site.visits.append(self.path)
                answer = site.answer(self)
                status, headers, content = answer if isinstance(answer, tuple) else (200, {}, answer)
                if not isinstance(content, bytes):
                    headers, content = {"Content-Type": "application/json", **headers}, json.dumps(content).encode()
                self.send_response(status)
                for name, value in {"Content-Length": len(content), **headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer((host, 0), Handler)
        self.port = self._server.server_port
        self.url = f"http://{host}:{self.port}"

    def answer(self, request):
        page = self.pages.get(request.path.partition("?")[0], (404, {}, b""))
        return page(request) if callable(page) else page

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
