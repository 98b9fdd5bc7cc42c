"""One call of a tool, or one action on a handle, in the process that serves it."""

import functools
import os
import sys
import time
from typing import Any, Callable, Dict, List, Optional, Tuple

from . import callbacks, descendants, fork_safety, handles, opening, random_state, shutdown, tool_code, tool_functions
from .changes import Watch, new_content
from .channel import Channel, reply
from .decoder import Decoder
from .encoder import Encoder
from .interrupting import interruptible
from .keeping import Keeping, given, note_paths
from .keeping import synced as synced_values
from .tool_code import Fields
from .values import CodecError, Encoded, Shared
from .versions import backports
from .workspace import Workspace

ACT = ("action", "args", "kwargs", "fixed", "held", "synced", "libraries")
AS_ANY_ACTION = {"view": None, "keep_state": True, "in_place": True, "loose": False, "warm": "", "operation": "call"}
_SAVING = ("save", "save_all", "restore")


class Opened:
    """The state of the tool's opening (see `opening.py`) in this process, possibly inherited through a fork."""

    function: Optional[Callable[..., Any]] = None
    of: Tuple[str, str] = ("", "")  # its code and its name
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
    tool_functions.note(request["code"])
    Opened.of, Opened.folder = (request["code"], request["name"]), "" if os.getcwd() == start else os.getcwd()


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
        self._request, self._workspace, self._report, self._channel = request, workspace, report, channel
        self._later, self._nested = bool(handles.objects), bool(channel.waiting)
        text = workspace.in_users_terms if workspace.translates else None
        self._encoder = encoder = Encoder(request["loose"], shared=Shared(), text=text)
        self._keeping = Keeping(request["held"], encoder) if request["held"] else None
        if self._keeping:
            encoder.exact = self._keeping.strict
        else:
            encoder.hold = encoder.state_of
        self._watch = Watch({})
        self._reply: Fields = {}
        self._notes: List[str] = []

    def answer(self, arguments: Fields, buffers: List[Any]) -> List[Any]:
        request, keeping, process = self._request, self._keeping, os.getpid()
        before, count = variables() if Opened.libraries and not self._later else None, len(sys.modules)
        hand = keeping and functools.partial(handles.Handing, keeping.serial)
        answering = callbacks.Callbacks(self._channel, request["libraries"], hand, keeping and keeping.find)
        try:
            if request["view"] is not None:
                self._workspace.watch()
            self._run(arguments, buffers)
        except BaseException as error:
            self._reply["error"] = self._described(error)
        if os.getpid() != process:  # the tool forked, and its child came back here
            os._exit(0)
        answering.end()
        if Opened.libraries and not self._later and variables() != before:  # they were imported before this change
            self._report["again"] = True
            handles.drop(list(handles.objects))
            return reply({"again": True, "tidy": descendants.end_all()})
        if request["warm"] and len(sys.modules) > count:
            self._report.update(
                libraries=list(filter(fork_safety.is_library, list(sys.modules))), variables=variables()
            )
        if "error" in self._reply:
            self._send_changes()
        self._hand_over()
        try:
            self._end()
        except Exception as error:  # what it left, such as folders too deep to measure, must not burden the next call
            self._reply.update(error=self._described(error), tidy=False)
        self._reply.update(notes=[*self._notes, *self._encoder.notes.values()], afresh=Opened.afresh)
        self._encoder.text = self._encoder.shared = self._encoder.refer = None
        fields = {name: value for name, value in self._reply.items() if value or name == "changes"}
        return reply(dict(fields, kept=bool(handles.objects)), self._encoder)

    def _described(self, error: BaseException) -> Fields:
        fields = dict(tool_code.described(error), callback=getattr(error, callbacks.FROM_CALLBACK, 0))
        for key in ("message", "traceback") if self._workspace.translates else ():
            fields[key] = self._workspace.in_users_terms(fields[key])
        return dict(fields, bases=handles.error_names(error.__class__))

    def _function(self) -> Any:
        request, action = self._request, self._request["action"]
        if action in _SAVING:
            from . import saving

            return getattr(saving, action)
        if action:
            from . import actions

            function = getattr(actions, action)
            return functools.partial(function, encoder=self._encoder) if action in actions.WITH_ENCODER else function
        if Opened.of == (request["code"], request["name"]):
            if Opened.folder:
                os.chdir(Opened.folder)
        elif self._later:
            return tool_functions.namespace(request["code"])[request["name"]]
        elif Opened.observed and request["warm"] == "all":
            self._report["opening"] = _observed_opening(request, self._workspace)
        else:
            run_opening(request)
        return vars(Opened)["function"]  # Python 2 would make an attribute a method

    def _run(self, arguments: Fields, buffers: List[Any]) -> None:
        request, keeping, function = self._request, self._keeping, self._function()
        decoder = Decoder(buffers, exact=True, moved=self._workspace.moved)
        decoder.function, decoder.iterator = callbacks.function, callbacks.iterator
        try:
            synced = keeping.begin(decoder, arguments["synced"]) if keeping else {}
            args, kwargs = decoder.decode([arguments["args"], arguments["kwargs"]])
        except CodecError:
            self._reply["refused"] = True
            raise
        self._notes += decoder.notes.values()
        note_paths(args, kwargs)
        self._watch = Watch(decoder.objects)
        self._encoder.libraries = request["libraries"] if decoder.met else request.get("unasked", request["libraries"])
        synced.update(decoder.objects if request["in_place"] else {})
        self._encoder.shared = Shared(synced)
        result = interruptible(function, args, kwargs)
        self._send_changes()
        self._reply["result"] = Encoded(self._encoder.encode(result, "result"))
        self._reply["figures"] = keeping.figures(result) if keeping else tool_code.figures()

    def _send_changes(self) -> None:
        """Add each changed argument object to the reply: its number, and its content or why that cannot be sent."""
        if "changed" in self._reply:
            return
        encoder, in_place, changed, unsent = self._encoder, self._request["in_place"], [], False
        before = encoder.loose, encoder.exact, encoder.libraries, encoder.hold
        encoder.loose, encoder.exact, encoder.libraries = False, True, self._request["libraries"]
        encoder.hold = encoder.hold if self._keeping else None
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
        self._reply["changed"] = changed
        if self._keeping and "refused" not in self._reply:
            self._reply["synced_changes"] = self._keeping.changes(self._notes)
        if unsent and encoder.shared:  # The result must not refer to the caller's objects, which stay as they were.
            encoder.shared.numbers.clear()
        encoder.loose, encoder.exact, encoder.libraries, encoder.hold = before

    def _hand_over(self) -> None:
        """Add what the kernel must know of the objects that stay here."""
        keeping, crossed, self._watch = self._keeping, self._encoder.shared, Watch({})
        if keeping and crossed and handles.objects:
            self._encoder.shared = None
            self._reply.update(keeping.end(crossed, "error" not in self._reply))
            self._reply["handed"] = keeping.handing.handed()
        if not handles.objects and not self._nested:
            callbacks.Callbacks.withdraw()
            synced_values.groups.clear()
            given.clear()

    def _save_optional(self) -> None:
        """Send the objects as bytes if the user has their attributes anyway, since most are never used for more."""
        from . import saving

        try:
            self._reply["saved"] = saving.save_all(check=False)
        except CodecError:
            return
        handles.drop(list(handles.objects))

    def _end(self) -> None:
        if self._nested:  # the call that is waiting reports the files
            self._reply["tidy"] = True
            return
        workspace, needed = self._workspace, len(handles.objects) > len(handles.optional)
        lasting = self._request["keep_state"] or needed
        failed = "error" in self._reply and not (self._later or needed)
        listed = workspace.listed()
        try:
            if not lasting and not failed:
                self._notes += shutdown.run_exit_handlers()
        finally:
            self._reply["tidy"] = lasting or descendants.end_all()
        if failed:
            return
        if lasting and self._request["view"] is None and workspace.is_untouched():
            self._reply["changes"] = {}
            return
        entries = workspace.entries()
        names = [] if lasting and self._request["action"] else shutdown.left_open(entries)
        if names:
            shutdown.flush_files() if lasting else shutdown.close_files()
            entries = workspace.entries()
        if names and lasting and not handles.objects:
            self._notes.append(
                "It keeps {} open. What it writes there later will not reach that file: "
                "close it before returning.".format(os.path.basename(names[0]))
            )
        self._reply.update(changes=workspace.changes(entries), listed=listed)
        if self._request["view"] is None and not self._reply["changes"]:
            workspace.settle(entries)
        if not lasting:
            self._report["layout"] = workspace.worth_keeping()
        if handles.objects and not lasting:
            self._save_optional()
