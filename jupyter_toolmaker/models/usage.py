"""What a reply has cost, in tokens and in money."""

import math
from contextlib import suppress
from typing import Any

import genai_prices


def count(usage: dict[str, Any] | None, key: str) -> int:
    found = (usage or {}).get(key)
    return found if isinstance(found, int) and 0 < found < 2**40 else 0


def spent(
    answer: dict[str, Any], keys: tuple[str, str], sizes: tuple[int, int], model: str
) -> tuple[int, float | None]:
    """Tokens and dollars. `keys` name the prompt's and the reply's tokens, and `sizes` are theirs in characters."""
    usage = answer.get("usage") or {}
    # A server that reports no usage must still run into the budget. Some count thinking only in the total.
    read, written = (count(usage, key) or size // 4 for key, size in zip(keys, sizes, strict=True))
    written = max(written, count(usage, "total_tokens") - read)
    # A router's own price, which no table knows.
    if isinstance(usage.get("cost"), int | float) and 0 <= usage["cost"] < math.inf:
        return read + written, float(usage["cost"])
    details = usage.get(f"{keys[0]}_details")
    cached = min(count(details, "cached_tokens"), read)
    used = genai_prices.Usage(
        input_tokens=read,
        output_tokens=written,
        cache_read_tokens=cached,
        cache_write_tokens=min(count(details, "cache_write_tokens"), read - cached),
    )
    # On Azure `model` names a deployment, and only the answer names the real model.
    for name in (model, str(answer.get("model"))):
        with suppress(LookupError, ValueError):
            return read + written, float(genai_prices.calc_price(used, name).total_price)
    return read + written, None
