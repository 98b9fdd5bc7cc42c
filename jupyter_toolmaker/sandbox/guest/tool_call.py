"""One call of a tool, in the process that serves it."""

import os
import sys
import time
from typing import Any, Callable, Dict, List, Optional

from . import descendants, fork_safety, opening, random_state, shutdown, tool_code
from .callbacks import FROM_CALLBACK, Callbacks
from .changes import Watch, new_content
from .channel import Channel, reply
from .decoder import Decoder
from .encoder import Encoder
from .tool_code import Fields
from .values import CodecError, Encoded, Shared
from .versions import backports
from .workspace import Workspace


class Opened:
    """The state of the tool's opening (see `opening.py`) in this process, possibly inherited through a fork."""

    function: Optional[Callable[..., Any]] = None
    folder = ""  # the one that the opening changed to
    libraries = False  # some were imported ahead of the code's own imports
    afresh = ""  # why the opening is not kept
    observed = False  # whether the worker wants to hear what the opening does


def variables() -> Dict[str, str]:
    return {name: value for name, value in os.environ.items() if name != "TOOLMAKER_OUTPUT"}


def run_opening(request: Fields) -> None:
    start = os.getcwd()
    if request.get("keep_state") or backports:  # each call runs the whole function
        Opened.function = tool_code.load(request)[request["name"]]
    else:
        Opened.function = opening.opened(request["code"], request["name"])
    Opened.folder = "" if os.getcwd() == start else os.getcwd()


def _observed_opening(request: Fields, workspace: Workspace) -> Fields:
    """Run the opening, and describe what it did, for the worker to compare with its own run."""
    began, before = time.monotonic(), workspace.fingerprint()
    run_opening(request)
    return dict(
        {name: request[name] for name in ("code", "name", "in_repository")},
        began=began, folder=Opened.folder, wrote=workspace.fingerprint() != before, constants=fork_safety.constants(),
        seeded=[generator.state for generator in random_state.generators()],
    )  # fmt: skip


class Call:
    def __init__(self, request: Fields, workspace: Workspace, report: Fields, channel: Channel) -> None:
        """`report` is filled in for the worker, which uses it to decide what to prepare for later calls."""
        self._request, self._workspace, self._report = request, workspace, report
        text = workspace.in_users_terms if workspace.translates else None
        self._encoder = Encoder(request["loose"], shared=Shared(), text=text)
        self._watch, self._callbacks = Watch({}), Callbacks(channel)
        self._reply: Fields = {}
        self._notes: List[str] = []

    def answer(self, arguments: Fields, buffers: List[Any]) -> List[Any]:
        request, process, before = self._request, os.getpid(), variables()
        count = len(sys.modules)
        try:
            self._workspace.watch()
            self._run(arguments, buffers)
        except BaseException as error:
            self._reply["error"] = self._described(error)
        if os.getpid() != process:  # the tool forked, and its child came back here
            os._exit(0)
        self._callbacks.end()
        if Opened.libraries and variables() != before:  # the libraries were imported before this change
            self._report["again"] = True
            return reply({"again": True, "tidy": descendants.end_all()})
        if request["warm"] and len(sys.modules) > count:
            self._report.update(
                libraries=list(filter(fork_safety.is_library, list(sys.modules))), variables=variables()
            )
        if "error" in self._reply:
            self._send_changes()
        try:
            self._end()
        except Exception as error:  # what it left, such as folders too deep to measure, must not burden the next call
            self._reply.update(error=self._described(error), tidy=False)
        self._reply["notes"] = [*self._notes, *self._encoder.notes.values()]
        self._encoder.text = self._encoder.shared = None
        return reply(dict(self._reply, afresh=Opened.afresh), self._encoder)

    def _described(self, error: BaseException) -> Fields:
        fields = dict(tool_code.described(error), callback=getattr(error, FROM_CALLBACK, 0))
        for key in ("message", "traceback") if self._workspace.translates else ():
            fields[key] = self._workspace.in_users_terms(fields[key])
        return fields

    def _run(self, arguments: Fields, buffers: List[Any]) -> None:
        request = self._request
        if Opened.function:
            if Opened.folder:
                os.chdir(Opened.folder)
        elif Opened.observed and request["warm"] == "all":
            self._report["opening"] = _observed_opening(request, self._workspace)
        else:
            run_opening(request)
        assert Opened.function
        decoder = Decoder(buffers, exact=True, moved=self._workspace.moved)
        decoder.function = self._callbacks.function
        try:
            args, kwargs = decoder.decode([arguments["args"], arguments["kwargs"]])
        except CodecError:
            self._reply["refused"] = True
            raise
        self._notes += decoder.notes.values()
        self._watch = Watch(decoder.objects)
        self._encoder.libraries = request["libraries" if decoder.met else "unasked"]
        if request["in_place"]:
            self._encoder.shared = Shared(decoder.objects)
        result = vars(Opened)["function"](*args, **kwargs)  # Python 2 would make an attribute a method
        self._send_changes()
        self._reply["result"] = Encoded(self._encoder.encode(result, "result"))
        self._reply["figures"] = tool_code.figures()

    def _send_changes(self) -> None:
        """Add each changed argument object to the reply: its number, and its content or why that cannot be sent."""
        if "changed" in self._reply:
            return
        encoder, in_place, changed, unsent = self._encoder, self._request["in_place"], [], False
        loose, encoder.loose, encoder.exact = encoder.loose, False, True
        libraries, encoder.libraries = encoder.libraries, self._request.get("libraries")
        for number, kept in self._watch.changed().items():
            try:
                with encoder.attempt():
                    wanted = in_place and number not in self._request["fixed"]
                    content = new_content(encoder, self._watch.objects[number], "it") if wanted else None
                changed.append([number, Encoded(content), kept, ""])
            except CodecError as error:
                content = None
                changed.append([number, None, [], str(error).partition(". ")[0]])
            unsent = unsent or content is None
        if unsent and encoder.shared:  # The result must not refer to the caller's objects, which stay as they were.
            encoder.shared.numbers.clear()
        encoder.loose, encoder.exact, encoder.libraries = loose, False, libraries
        self._reply["changed"] = changed

    def _end(self) -> None:
        workspace, lasting, failed = self._workspace, self._request.get("keep_state"), "error" in self._reply
        listed = workspace.listed()
        try:
            if not lasting and not failed:
                self._notes += shutdown.run_exit_handlers()
        finally:
            self._reply["tidy"] = lasting or descendants.end_all()
        if failed:
            return
        entries = workspace.entries()
        names = shutdown.left_open(entries)
        if names:
            shutdown.flush_files() if lasting else shutdown.close_files()
            entries = workspace.entries()
        if names and lasting:
            self._notes.append(
                "It keeps {} open. What it writes there later will not reach that file: "
                "close it before returning.".format(os.path.basename(names[0]))
            )
        self._reply.update(changes=workspace.changes(entries), listed=listed)
