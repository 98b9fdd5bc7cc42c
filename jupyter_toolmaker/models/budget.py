"""One budget for the model calls, tokens, money and time of a make, or of a solve and all the makes inside it."""

import time

from ..core.record import Usage
from ..core.settings import Toolmaker
from ..errors import BudgetError
from .interface import Reply


class Budget:
    def __init__(self, settings: Toolmaker, max_cost: float | None = None, within: "Budget | None" = None) -> None:
        """A budget `within` another counts its own spending, but only the outer one's limits apply."""
        self._settings, self._within, self._start = settings, within, time.monotonic()
        self._max_cost = settings.max_cost if max_cost is None else max_cost
        self._calls = self._tokens = 0
        self._cost: float | None = None
        self._seen_unpriced = False

    def _exhausted(self, what: str, setting: str) -> BudgetError:
        return BudgetError(f"The run has used up its {what}. Run it again to go on from here, or raise {setting}.")

    def seconds_left(self) -> float:
        if self._within:
            return self._within.seconds_left()
        left = self._settings.max_seconds - (time.monotonic() - self._start)
        if left <= 0:
            raise self._exhausted(f"{self._settings.max_seconds:g} seconds", "TOOLMAKER_MAX_SECONDS")
        return left

    def allow_a_call(self) -> None:
        """Raise if a limit is reached. A call's price is known only afterwards, so one call may overshoot."""
        if self._within:
            self._within.allow_a_call()
            return
        self.seconds_left()
        if self._calls >= self._settings.max_steps:
            raise self._exhausted(f"{self._settings.max_steps} AI model calls", "TOOLMAKER_MAX_STEPS")
        if self._tokens >= self._settings.max_tokens:
            raise self._exhausted(f"{self._settings.max_tokens:,} tokens", "TOOLMAKER_MAX_TOKENS")
        if (self._cost or 0) >= self._max_cost:
            raise self._exhausted(f"budget of ${self._max_cost:g}", "--max-cost")

    def spend(self, reply: Reply) -> None:
        if self._within:
            self._within.spend(reply)
        self._calls += 1
        self._tokens += reply.tokens
        if reply.cost is not None:
            self._cost = (self._cost or 0) + reply.cost

    def first_unpriced(self, reply: Reply) -> bool:
        """True once in a run: for the first reply whose price is unknown."""
        if self._within:
            return self._within.first_unpriced(reply)
        first = reply.cost is None and not self._seen_unpriced
        self._seen_unpriced |= first
        return first

    def usage(self, model: str) -> Usage:
        return Usage(round(time.monotonic() - self._start, 1), model, self._calls, self._tokens, self._cost)
