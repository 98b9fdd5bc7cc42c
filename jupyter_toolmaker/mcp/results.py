"""A call's outcome as MCP content: the result as JSON, figures as images, and files as resources."""

import base64
import json
import mimetypes
import os
import threading
import uuid
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from mcp import MCPError, types

from ..calling import confinement
from ..calling.calls import Outcome
from ..core.files import write_atomically
from ..core.record import Spec
from ..core.texts import printable, shortened
from ..sandbox.guest.json_values import jsonable
from .schemas import output_schema, returns_an_object

_MAX_RESULT = 100_000  # characters
_MAX_LINKS, _MAX_IMAGES, _MAX_REMEMBERED = 100, 10, 10_000
_MAX_IMAGE_BYTES = 3 * 2**20  # which is 4 MB in base64; models' services refuse 5
_MAX_RESOURCE_BYTES = 20 * 2**20
_SIGNATURES = {b"\x89PNG\r\n\x1a\n": "image/png", b"\xff\xd8\xff": "image/jpeg", b"GIF8": "image/gif"}


def text(content: str) -> types.TextContent:
    return types.TextContent(type="text", text=content.encode(errors="backslashreplace").decode())


def failure(message: str) -> types.CallToolResult:
    return types.CallToolResult(content=[text(shortened(printable(message), 20_000))], is_error=True)


def as_json(value: Any) -> str:
    """JSON text that is valid Unicode, even if it holds a file name that is not."""
    return json.dumps(value, ensure_ascii=False).encode(errors="replace").decode()


def answer(structured: dict[str, Any]) -> types.CallToolResult:
    """A reply with structured content, repeated as text for the clients that show a model only text."""
    written = as_json(structured)
    return types.CallToolResult(content=[text(written)], structured_content=json.loads(written))


def _mime_type(path: Path) -> str:
    kind, packing = mimetypes.guess_type(path.name)
    return kind if kind and not packing else "application/octet-stream"


def _images(outcome: Outcome) -> list[types.ImageContent]:
    """The call's images, typed by their content: a model's service refuses a whole conversation over one wrong type."""
    pictures = [
        path
        for path in outcome.files
        if _mime_type(path) in _SIGNATURES.values() and path.stat().st_size <= _MAX_IMAGE_BYTES
    ]
    return [
        types.ImageContent(type="image", data=base64.b64encode(image).decode(), mime_type=kind)
        for image in [*map(Path.read_bytes, pictures[:_MAX_IMAGES]), *outcome.figures][:_MAX_IMAGES]
        for signature, kind in _SIGNATURES.items()
        if image.startswith(signature) and len(image) <= _MAX_IMAGE_BYTES
    ]


class Results:
    """Turns outcomes into replies, and remembers the files that calls wrote. A client may read only those."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, threading.Lock()
        self._written: dict[str, Path] = {}

    def _save(self, name: str, suffix: str, content: bytes) -> Path:
        path = self._folder / name / f"{uuid.uuid4().hex[:12]}{suffix}"
        write_atomically(path, content)
        return path

    def _described(self, path: Path) -> dict[str, Any]:
        name = os.fsencode(path.name).decode(errors="replace")
        return {"uri": path.as_uri(), "name": name, "mime_type": _mime_type(path), "size": path.stat().st_size}

    def present(self, name: str, spec: Spec, outcome: Outcome, printed: str) -> types.CallToolResult:
        value = jsonable(outcome.result)
        structured = value if returns_an_object(spec) else {"result": value}
        files, notes = list(outcome.files), outcome.notes_without_arguments
        files += [self._save(name, ".png", figure) for figure in outcome.figures if len(figure) > _MAX_IMAGE_BYTES]
        if len(written := as_json(value)) > _MAX_RESULT:
            files.insert(0, self._save(name, ".json", written.encode()))
            structured = {"result_file": str(files[0])}
            notes.append(
                f"The result has {len(written):,} characters, so it is in that file. It begins: {shortened(written, 2000)}"
            )
        # A client would raise on a result that breaks the schema, and so lose it.
        if misfit := best_match(Draft202012Validator(output_schema(spec)).iter_errors(structured)):
            reply = failure(
                f"{name} ran, but {misfit.json_path} of its result is not of the type that it declares "
                f"({shortened(misfit.message, 200)}). Make it again with the right type. The result is:"
            )
            reply.content.append(text(written))
        else:
            reply = answer(structured)
        if len(files) > _MAX_LINKS:
            notes.append(
                f"It wrote {len(files):,} files, of which {_MAX_LINKS} are linked. resources/list has the rest."
            )
        if printed.strip():
            notes.append(f"It printed:\n{printed}")
        with self._lock:
            self._written.update((path.as_uri(), path) for path in files)
            self._written = dict(list(self._written.items())[-_MAX_REMEMBERED:])
        links = [types.ResourceLink(type="resource_link", **self._described(path)) for path in files[:_MAX_LINKS]]
        reply.content += [*map(text, notes), *_images(outcome), *links]
        return reply

    def listed(self, cursor: str | None) -> types.ListResourcesResult:
        if cursor and not (cursor.isdecimal() and len(cursor) < 9):
            raise MCPError(types.INVALID_PARAMS, "That cursor is not this server's. List again with none.")
        with self._lock:
            start, paths = int(cursor or 0), list(self._written.values())
        end = start + 5 * _MAX_LINKS
        return types.ListResourcesResult(
            resources=[types.Resource(**self._described(path)) for path in paths[start:end] if path.is_file()],
            next_cursor=str(end) if end < len(paths) else None,
        )

    def read(self, uri: str) -> types.ReadResourceResult:
        path = self._written.get(uri)
        if not path or not confinement.allows(path) or not path.is_file() or not os.access(path, os.R_OK):
            raise MCPError(types.INVALID_PARAMS, f"{uri[:300]} is no file that a call wrote here. List the resources.")
        if path.stat().st_size > _MAX_RESOURCE_BYTES:
            raise MCPError(
                types.INVALID_PARAMS, f"{uri} is over {_MAX_RESOURCE_BYTES // 2**20} MB. Use it by its path instead."
            )
        content, kind = path.read_bytes(), _mime_type(path)
        contents: types.TextResourceContents | types.BlobResourceContents
        try:
            contents = types.TextResourceContents(uri=uri, mime_type=kind, text=content.decode())
        except UnicodeDecodeError:
            contents = types.BlobResourceContents(uri=uri, mime_type=kind, blob=base64.b64encode(content).decode())
        return types.ReadResourceResult(contents=[contents])
