"""What can go wrong, in the user's terms. Each message gives the cause and then the next step."""

__all__ = [
    "ArgumentError", "BudgetError", "ContextError", "DownloadError", "HandleLost", "InstallError", "MakeError",
    "ModelError", "SandboxError", "SourceError", "SpecError", "ToolCrashed", "ToolError", "ToolOutOfMemory",
    "ToolOverLimit", "ToolTimeout", "ToolWarning", "ToolboxError", "ToolmakerError",
]  # fmt: skip


class ToolmakerError(Exception):
    def _render_traceback_(self) -> list[str]:
        # IPython prints this in place of our frames, which would not help the reader.
        return f"\x1b[31m{type(self).__name__}\x1b[0m: {self}".splitlines()


class SpecError(ToolmakerError):
    """A cell's body, a task file, an option or a setting cannot be understood."""


class SourceError(ToolmakerError):
    """The repository cannot be fetched."""


class DownloadError(ToolmakerError):
    """A file is out of reach, too large, or not the one that was locked."""


class SandboxError(ToolmakerError):
    """A sandbox does not start or has died. A command that merely fails in one is not an error."""


class InstallError(ToolmakerError):
    """No environment could be built."""


class ModelError(ToolmakerError):
    """The model is missing, unreachable or unusable. After a `passing` fault, a make can be resumed."""

    def __init__(self, message: str, passing: bool = True) -> None:
        super().__init__(message)
        self.passing = passing


class ContextError(ModelError):
    """The prompt is longer than the model's window."""


class BudgetError(ToolmakerError):
    """The make has used up its steps, tokens, money or time."""


class MakeError(ToolmakerError):
    """The environment was built, but no function passed its checks."""


class ToolboxError(ToolmakerError):
    """A stored tool is missing or unreadable."""


class ArgumentError(ToolmakerError, TypeError):
    """A call does not fit the tool's signature."""


class ToolError(ToolmakerError):
    """The tool's own code raised. `kind` is the exception's class name and `traceback` the text from the sandbox."""

    def __init__(self, message: str, kind: str = "", traceback: str = "") -> None:
        super().__init__(message)
        self.kind = kind
        self.traceback = traceback

    def __str__(self) -> str:
        return f"{self.args[0]}\n\n{self.traceback}".rstrip()


class ToolWarning(UserWarning):
    """A call went through, but in some way not as the function would have natively."""


class ToolTimeout(ToolError, TimeoutError):
    """A call ran past its time limit."""


class HandleLost(ToolError):
    """The sandbox that had a handle's object has ended."""


class ToolCrashed(ToolError):
    """The tool's process ended without a result."""


class ToolOverLimit(ToolCrashed):
    """The tool was stopped for using too much disk space or memory, or too many processes."""


class ToolOutOfMemory(ToolOverLimit):
    """The tool was stopped for using too much memory."""
