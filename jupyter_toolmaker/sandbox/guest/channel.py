"""The guest's end of the message loop. docs/protocol.md specifies it."""

import os
import sys
from typing import IO, Any, Dict, List, Optional, Tuple

from . import codec
from .versions import RLock

VERSION = 1
END_OF_OUTPUT = b"\0toolmaker: end of output\0"


class CallbackError(Exception):
    """The host refused a callback, or it failed there."""


def message(kind: str, fields: Dict[str, Any], encoder: Optional[codec.Encoder] = None) -> List[Any]:
    return codec.pack(dict(fields, protocol=VERSION, type=kind), encoder=encoder)


def reply(fields: Dict[str, Any], encoder: Optional[codec.Encoder] = None) -> List[Any]:
    return message("error" if "error" in fields else "result", fields, encoder)


class Channel:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self.incoming, self._outgoing = incoming, outgoing
        self._lock = RLock()
        self.waiting = 0  # callbacks whose answers have not come
        self.answer: Any = None  # it answers a request that a callback makes

    def receive(self) -> Tuple[Dict[str, Any], List[Any]]:
        while True:
            tree, buffers = codec.receive(self.incoming)
            if tree.get("type") != "interrupt":  # one that is read here came too late to stop anything
                return tree, buffers

    def skip(self) -> None:
        codec.receive(self.incoming)

    def send(self, pieces: List[Any]) -> None:
        for stream in (sys.stdout, sys.stderr):
            try:  # noqa: SIM105 - that takes ten times as long
                stream.flush()
            except Exception:
                pass
        os.write(2, END_OF_OUTPUT)
        self._outgoing.writelines(pieces)
        self._outgoing.flush()

    def exchange(self, pieces: List[Any]) -> Tuple[Dict[str, Any], List[Any]]:
        """Send a callback's message, and wait for the answer."""
        with self._lock:
            self.waiting += 1
            try:
                while True:
                    self.send(pieces)
                    tree, buffers = self.receive()
                    if tree.get("type") != "call":
                        return tree, buffers
                    pieces = self.answer(tree, buffers)
            finally:
                self.waiting -= 1

    def callback(self, function: str, argument: Any, refer: Any = None, handle: Any = None) -> Any:
        """Call one of the functions that the host offers during this call. `refer` and `handle` are the codec's."""
        encoder = codec.Encoder(exact=True)
        encoder.refer = refer
        tree, buffers = self.exchange(message("callback", {"function": function, "argument": argument}, encoder))
        decoder = codec.Decoder(buffers)
        decoder.handle = handle
        answer = codec.unpack(tree, buffers, decoder)
        if answer["type"] == "error":
            raise CallbackError(answer["error"]["message"])
        return answer["result"]
