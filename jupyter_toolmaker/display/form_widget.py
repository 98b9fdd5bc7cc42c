"""`tool.widget()`: a tool's form in ipywidgets."""

from collections.abc import Callable
from html import escape
from typing import Any

import ipywidgets
from IPython.display import display

from ..core.record import Record
from ..core.render.card import first_sentence, headline
from ..core.render.html import NO_MATH
from ..core.shell import current_shell
from ..core.texts import printable
from ..errors import ToolmakerError
from .forms import Field, arguments, fields


def _control(field: Field) -> Any:
    common = {
        "description": field.name,
        "tooltip": field.annotation,
        "style": {"description_width": "9em"},
        "layout": {"width": "min(40em, 98%)"},
    }
    if field.choices:
        options = [(field.placeholder, ""), *((choice, choice) for choice in field.choices)]
        return ipywidgets.Dropdown(options=options, value=field.initial, **common)
    takes_variable = field.required and field.control in ("table", "value")
    placeholder = f"a variable's name, or {field.placeholder}" if takes_variable else field.placeholder
    return ipywidgets.Text(field.initial, placeholder=placeholder, **common)


class ToolForm(ipywidgets.VBox):  # type: ignore[misc]
    """A form that calls a tool. `inputs` holds a control for each parameter, and `result` the last call's result."""

    def __init__(self, record: Record, call: Callable[..., Any]) -> None:
        self._record, self._call = record, call
        self.result: Any = None
        self.inputs = {field.name: _control(field) for field in fields(record)}
        self.button = ipywidgets.Button(description="Run", icon="play", button_style="primary")
        self.problem, self.output = ipywidgets.HTML(), ipywidgets.Output()
        self.button.on_click(self._run)
        title = f"<div {NO_MATH}><code>{escape(headline(record))}</code><br>{escape(first_sentence(record))}</div>"
        super().__init__([ipywidgets.HTML(title), *self.inputs.values(), self.button, self.problem, self.output])

    def _run(self, _: object) -> None:
        shell, typed = current_shell(), {name: control.value for name, control in self.inputs.items()}
        self.button.disabled, self.problem.value, self.result = True, "", None
        self.output.clear_output()
        try:
            with self.output:
                self._show(typed, shell.user_ns if shell else {})
        finally:
            self.button.disabled = False

    def _show(self, typed: dict[str, str], variables: dict[str, Any]) -> None:
        try:
            args, kwargs = arguments(self._record, typed, variables)
            self.result = self._call(*args, **kwargs)
        except ToolmakerError as error:
            style = "color:var(--jp-error-color1,#d33);white-space:pre-wrap;line-height:1.4"
            self.problem.value = f'<pre {NO_MATH} style="{style}">{escape(printable(str(error)))}</pre>'
        else:
            display(self.result)
