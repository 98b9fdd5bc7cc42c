"""Showing a sandboxed object's rich forms. A script in a notebook's output could run code in the kernel, and the
address of an image could carry the user's data away, so only images' bytes, formulas and plain markup pass."""

import base64
import re
from html import escape
from typing import Any

from ..core.render.html import NO_MATH

_LARGEST = 20 * 2**20
_TAGS = "b br caption code dd div dl dt em h1 h2 h3 h4 h5 h6 hr i li ol p pre small span strong sub sup table tbody td tfoot th thead tr ul"
_NEEDS_MORE = re.compile(r"(?i)<(script|input|svg|iframe|canvas|img|video|object)\b")  # without which it shows nonsense
_ACTIVE_TEX = re.compile(
    r"\\(href|url|require|style|class|cssId|unicode|bbox|data|def|let|newcommand|mmlToken)|^[^$\\]"
)
_SIGNATURES = {"image/png": b"\x89PNG", "image/jpeg": b"\xff\xd8\xff"}


def _markup(html: str) -> str:
    import nh3

    spans = {"colspan", "rowspan"}
    clean = nh3.clean(html, tags=set(_TAGS.split()), attributes={"td": spans, "th": spans})
    return f"<div {NO_MATH}>{clean}</div>"


def safe_bundle(shown: Any) -> dict[str, Any]:
    """What may be shown of a MIME bundle from a sandbox. The handle's `repr` stands in for the rest."""
    forms = shown if isinstance(shown, dict) else {}
    forms = {kind: form for kind, form in forms.items() if isinstance(form, str | bytes) and len(form) <= _LARGEST}
    bundle: dict[str, Any] = {}
    for kind, signature in _SIGNATURES.items():
        if isinstance(image := forms.get(kind), bytes) and image.startswith(signature):
            bundle[kind] = base64.b64encode(image).decode()
    if isinstance(html := forms.get("text/html"), str) and not _NEEDS_MORE.search(html):
        bundle["text/html"] = _markup(html)
    elif isinstance(svg := forms.get("image/svg+xml"), str):  # as an image, it can neither run nor fetch anything
        content = base64.b64encode(svg.encode(errors="replace")).decode()
        bundle["text/html"] = f'<img src="data:image/svg+xml;base64,{escape(content)}">'
    if isinstance(tex := forms.get("text/latex"), str) and not _ACTIVE_TEX.search(tex):
        bundle["text/latex"] = tex
    return bundle
