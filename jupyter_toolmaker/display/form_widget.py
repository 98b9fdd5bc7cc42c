"""`tool.widget()`: a tool's form in ipywidgets."""

import itertools
import shlex
import threading
import time
import uuid
import weakref
from collections.abc import Callable
from contextvars import copy_context
from html import escape
from pathlib import Path
from typing import Any

import ipywidgets
from IPython.display import display

from ..calling.handles import Handle
from ..core.record import Record
from ..core.render.card import first_sentence, headline
from ..core.shell import current_shell, in_kernel
from ..errors import ToolmakerError
from . import form_html as html
from .file_picker import FilePicker
from .form_calls import Done, FormTool, appended, make_call
from .form_code import variable_for
from .form_inputs import Input, Reading, listed, read_inputs
from .form_results import Grid, Part, delimited, file_name, save
from .forms import Field, fields

_LABEL, _INDENT = "9em", "0 0 0 calc(9em + 10px)"
_LARGEST_COPY = 2**21  # characters, which the page must hold before the user asks for them
_forms: "weakref.WeakSet[ToolForm]" = weakref.WeakSet()


def _button(label: str, action: Callable[[], object], **more: Any) -> Any:
    button = ipywidgets.Button(description=label, layout={"width": "auto", "flex": "none"}, **more)
    button.on_click(lambda _: action())
    return button


def _row(*children: Any) -> Any:
    return ipywidgets.HBox(children, layout={"align_items": "center", "flex_flow": "row wrap"})


def _set_visible(widget: Any, visible: object) -> None:
    widget.layout.display = None if visible else "none"


def _fill(box: Any, children: list[Any]) -> None:
    """Replace a box's children. ipywidgets keeps each widget, with all that it shows, until it is closed."""
    old, box.children = box.children, children
    for child in old:
        if isinstance(child, ipywidgets.Box):
            _fill(child, [])
        child.close()


def _variables() -> dict[str, Any]:
    return shell.user_ns if (shell := current_shell()) else {}


def _after_each_cell(_: object = None) -> None:
    """A cell may have changed a variable, a file, the working folder or the tool."""
    for form in list(_forms):
        if form.comm:
            form.refresh()


class _FieldBox(ipywidgets.VBox):  # type: ignore[misc]
    """A parameter's control, its file picker, and how what it holds was read."""

    def __init__(self, field: Field) -> None:
        self._field, self._shown = field, Input()
        common = {"description": field.name, "tooltip": field.annotation, "style": {"description_width": _LABEL}}
        common |= {"layout": {"width": "auto", "flex": "1 1 0"}}
        if field.choices:
            options = [(field.placeholder, ""), *((choice, choice) for choice in field.choices)]
            self.control = ipywidgets.Dropdown(options=options, value=field.initial, **common)
        else:
            takes_variable = field.required and field.control in ("table", "list", "value")
            placeholder = f"a variable's name, or {field.placeholder}" if takes_variable else field.placeholder
            self.control = ipywidgets.Text(field.initial, placeholder=placeholder, **common)
        self.reading, self.choices = ipywidgets.HTML(layout={"margin": "0"}), _row()
        self.picker = FilePicker(self._picked) if field.files else None
        browse = [_button("Browse…", self.picker.toggle)] if self.picker else []
        below = ipywidgets.VBox([*filter(None, [self.picker]), self.reading, self.choices], layout={"margin": _INDENT})
        super().__init__([_row(self.control, *browse), below], layout={"max_width": "56em"})
        _set_visible(self.reading, False)

    def _picked(self, path: str) -> None:
        before, control = self.control.value.strip(), self._field.control
        if control == "words":
            self.control.value = f"{before} {shlex.quote(path)}".strip()
        else:
            self.control.value = f"{before}, {path}" if control == "paths" and before[:1] not in "[(" else path

    def show(self, found: Input) -> None:
        if found != self._shown:
            self._shown, self.reading.value = found, html.input_html(found)
            _set_visible(self.reading, self.reading.value)
            choices = found.choices.items()
            _fill(self.choices, [_button(label, lambda t=text: self.control.set_trait("value", t)) for label, text in choices])  # type: ignore[misc]  # fmt: skip


class ToolForm(ipywidgets.VBox):  # type: ignore[misc]
    """A form that calls a tool. `inputs` holds a control for each parameter, and `result` the last call's result."""

    def __init__(self, record: Record, tool: FormTool) -> None:
        self._record, self._tool = record, tool
        self.result: Any = None
        self._done: Done | None = None
        self._ran_on: dict[str, str] | None = None  # what was typed, for the result or the error that is shown
        self._stop: threading.Event | None = None
        self._asked: list[str] = []
        self._log = self._old = ""
        self._drawing = threading.RLock()
        self._saved: list[Any] = []  # the outputs that stand in for the form in a saved notebook
        self._mark = f"tm-saved-{uuid.uuid4().hex}"
        self._notebook_folder = Path(shell.starting_dir) if (shell := current_shell()) else Path.cwd()
        self._heading = f"<code>{escape(headline(record))}</code><br>{html.prose(first_sentence(record))}"
        self._fields = {field.name: _FieldBox(field) for field in fields(record)}
        self.inputs = {name: box.control for name, box in self._fields.items()}
        self.button = _button("Run", self._run, icon="play", button_style="primary")
        self.stop_button = _button("Stop", self._ask_to_stop, icon="stop")
        self.replace_button = _button("Replace", lambda: self._run(self._asked), button_style="danger")
        self.folder, self.status, self.problem, self.printed, self.old, self._copy_call, self._question = (
            ipywidgets.HTML() for _ in range(7)
        )
        self._asking = _row(self._question, self.replace_button, _button("Cancel", lambda: self._ask([])))
        self.output, self._parts = ipywidgets.Output(), ipywidgets.VBox()
        self._outcome = ipywidgets.VBox([self.printed, self.problem, self._parts, self.output])
        # While the form is on the page, this rule hides the output that stands in for it.
        title = ipywidgets.HTML(f"<style>.{self._mark}{{display:none}}</style>{html.block(self._heading)}")
        actions = _row(self.button, self.stop_button, self._copy_call, self.status)
        super().__init__([title, self.folder, *self._fields.values(), actions, self._asking, self.old, self._outcome])
        for text in (self.folder, self.problem, self.printed, self.old):
            text.observe(lambda change: _set_visible(change["owner"], change["new"]), "value")
            _set_visible(text, False)
        for control in self.inputs.values():
            control.observe(lambda _: self._edited(), "value")
        _set_visible(self.stop_button, False)
        self._edited()
        if shell:
            _forms.add(self)
            shell.events.register("post_run_cell", _after_each_cell)  # only the first time counts

    @property
    def _typed(self) -> dict[str, str]:
        return {name: control.value for name, control in self.inputs.items()}

    def _edited(self) -> None:
        self._ask([])
        self.refresh()

    def _why_old(self, reading: Reading) -> str:
        if self._ran_on is None:
            return ""
        if self._ran_on != self._typed:
            return "the inputs have changed since"
        if not self._done:
            return ""
        if self._done.reading.folder != reading.folder:
            return f"it was run in {self._done.reading.folder}"
        for name, before in self._done.reading.inputs.items():
            if before.stamp and before.stamp != reading.inputs[name].stamp:
                return f"what `{name}` names has changed since"
        return ""

    def refresh(self) -> Reading:
        """Show how the inputs are read now, and mark a result that no longer belongs to them."""
        with self._drawing:
            reading, record = read_inputs(self._record, self._typed, Path.cwd(), _variables()), self._record
            for name, box in self._fields.items():
                box.show(reading.inputs.get(name, Input()))
            uses_files = any(box.picker for box in self._fields.values())
            self.folder.value = html.faint(f"Paths start in {reading.folder}" * uses_files)
            self._copy_call.value = html.copy_button("Copy call", reading.code) if reading.code else ""
            why = "" if self._stop else self._why_old(reading)
            old = [f"This {'result' if self._done else 'message'} is old: {why}. Run it again."] * bool(why)
            named = _variables().get(record.name)
            if type(named) is type(self._tool) and named.record.version != record.version:
                old.append(f"This form is old: `{record.name}` is now another version. Run the form's cell again.")
            (self._outcome.add_class if why else self._outcome.remove_class)("tm-old")
            if (text := "\n".join(old)) != self._old:
                self._old, self.old.value = (
                    text,
                    html.caution(text) + "<style>.tm-old{opacity:.55}</style>" * bool(text),
                )
                self._update_saved()
            return reading

    def _ask(self, files: list[str]) -> None:
        self._asked, self._question.value = files, html.caution(f"This may replace {listed(files)}." * bool(files))
        _set_visible(self._asking, files)

    def _run(self, agreed: list[str] | None = None) -> None:
        if self._stop:
            return
        folder = self._tool._options.output_dir
        replaces = self.refresh().replaces + [f"{folder}/"] * bool(folder and folder.is_dir() and any(folder.iterdir()))
        self._ask([] if set(replaces) <= set(agreed or ()) else replaces)
        if self._asked:
            return
        self._stop, self._ran_on, self._done, self.result = threading.Event(), self._typed, None, None
        self._log = self.printed.value = self.problem.value = ""
        self.output.outputs = ()
        _fill(self._parts, [])
        self._set_running(True)
        call = (self._ran_on, self._stop)
        # The kernel must be free to hear Stop. Code that calls `button.click()` goes on to read `result`, and so waits.
        if in_kernel() and current_shell().kernel.get_parent().get("msg_type") == "comm_msg":
            threading.Thread(target=copy_context().run, args=(self._call, *call), daemon=True).start()
        else:
            self._call(*call)

    def _set_running(self, running: bool) -> None:
        self.button.disabled, self.stop_button.disabled = running, False
        _set_visible(self.stop_button, running)
        self.refresh()

    def _ask_to_stop(self) -> None:
        if stop := self._stop:
            self.stop_button.disabled = True
            stop.set()

    def _on_text(self, text: str) -> None:
        self._log = appended(self._log, text)

    def _show_progress(self, ended: threading.Event) -> None:
        start = time.monotonic()
        while True:
            self.status.value = html.faint(f"Running for {time.monotonic() - start:.0f} s")
            self.printed.value = html.preformatted(self._log, from_the_end=True)
            if ended.wait(0.25):
                return

    def _call(self, typed: dict[str, str], stop: threading.Event) -> None:
        ended = threading.Event()
        ticker = threading.Thread(target=copy_context().run, args=(self._show_progress, ended), daemon=True)
        ticker.start()
        try:
            self._done = done = make_call(self._tool, typed, self._on_text, _variables(), stop)
            self.result = done.result
            self._show(done)
        except KeyboardInterrupt:
            self.problem.value = html.problem("Stopped.")
        except Exception as error:  # a thread's traceback would reach only the log of the page
            self._tool._offer_repair(error)
            self.problem.value = html.problem(str(error) if isinstance(error, ToolmakerError) else repr(error))
        finally:
            ended.set()
            ticker.join()
            self.printed.value = html.preformatted(self._log, from_the_end=True)
            self.status.value = html.faint(f"{self._done.seconds:.2f} s" if self._done else "")
            self._stop = None
            self._set_running(False)
            self._update_saved()

    def _append(self, data: dict[str, Any]) -> None:
        """Only an Output renders as the notebook does, with links that open and images that can be saved."""
        if any(data.values()):
            self.output.outputs += ({"output_type": "display_data", "data": data, "metadata": {}},)

    def _part(self, part: Part) -> Any:
        shown, controls = ipywidgets.HTML(html.part_html(part)), [ipywidgets.HTML(html.caption(part))]
        if isinstance(part, Grid) and (size := html.rows_per_page(part)) < len(part.rows):
            page = ipywidgets.BoundedIntText(1, min=1, max=-(-len(part.rows) // size), description="Page", layout={"width": "12em"})  # fmt: skip
            page.observe(lambda _: shown.set_trait("value", html.part_html(part, (page.value - 1) * size)), "value")
            controls.append(page)
        if isinstance(part, Grid) and len(part.rows) < part.total:
            controls.append(
                ipywidgets.HTML(html.faint("It is too large to copy or save here. Send it to the notebook."))
            )
        else:
            controls += [ipywidgets.HTML(html.copy_part(part))] if len(delimited(part)) <= _LARGEST_COPY else []
            controls.append(_button("Save", lambda: self._save(part), tooltip="Write it to a new file"))
        return ipywidgets.VBox([shown, _row(*controls)])

    def _show(self, done: Done) -> None:
        sent = ipywidgets.HTML()
        send = _button("Send to notebook", lambda: sent.set_trait("value", html.faint(f"It is now the variable `{self.keep()}`.")))  # fmt: skip
        notes = [ipywidgets.HTML(html.caution(note)) for note in done.notes]
        _fill(self._parts, [*notes, *map(self._part, done.parts), _row(send, sent)])
        self._append({"text/html": html.attachments(done, self._notebook_folder)})
        if isinstance(done.result, Handle):
            self._append(done.result._repr_mimebundle_())

    def _save(self, part: Part) -> None:
        try:
            path = save(part, Path(file_name(self._record.name, part)))
            self._append({"text/html": html.links("Saved", [str(path)], self._notebook_folder)})
        except OSError as error:
            self.problem.value = html.problem(f"It cannot be saved in {Path.cwd()}: {error.strerror}.")

    def keep(self) -> str:
        """Put the result into a variable of the notebook that holds nothing else, and return its name."""
        variables, first = _variables(), variable_for(self._record)
        names = (f"{first}_{n}" if n > 1 else first for n in itertools.count(1))
        name = next(name for name in names if variables.get(name, self.result) is self.result)
        variables[name] = self.result
        return name

    def _stand_in(self) -> dict[str, str]:
        done = self._done
        text = "\n".join([done.reading.call, *(delimited(part, "\t")[:2000] for part in done.parts)]) if done else ""
        page = html.saved(self._heading, done, self._old, self._notebook_folder)
        return {"text/html": f'<div class="{self._mark}">{page}</div>', "text/plain": text or headline(self._record)}

    def _update_saved(self) -> None:
        for handle in self._saved:
            handle.update(self._stand_in(), raw=True)

    def __repr__(self) -> str:
        return f"<The form of {self._record.name}>"

    def _ipython_display_(self) -> None:
        if self.comm:
            display(self._repr_mimebundle_(), raw=True)
        self._saved += filter(None, [display(self._stand_in(), raw=True, display_id=True)])

    def close(self) -> None:
        self._ask_to_stop()
        super().close()
