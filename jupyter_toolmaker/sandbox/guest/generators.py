"""Random generators between the kernel and a sandbox: numpy's as values, and the global ones as one stream."""

import contextlib
import importlib
import sys
from typing import Any, Dict

_BITS = ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")
_SEEDS = ("entropy", "spawn_key", "pool_size", "n_children_spawned")


def is_generator(value: Any) -> bool:
    random = sys.modules.get("numpy.random")
    return bool(random) and type(value) in (vars(random)["RandomState"], vars(random).get("Generator"))


def state_of(generator: Any) -> Any:
    """What `generator_from` needs to go on drawing the same numbers."""
    if not hasattr(generator, "bit_generator"):
        return [generator.get_state(), None]
    seeds = generator.bit_generator._seed_seq
    return [generator.bit_generator.state, {name: getattr(seeds, name) for name in _SEEDS if hasattr(seeds, name)}]


def _in_range(state: Any) -> Any:
    """numpy takes a state's place in its array on trust, and would read past the end."""
    places = [state[2]] if isinstance(state, tuple) else [state["state"].get("pos", 0), state.get("buffer_pos", 0)]
    if not all(0 <= place <= 624 for place in places):
        raise ValueError("a generator's state is damaged")
    return state


def generator_from(state: Any, seeds: Any) -> Any:
    random = importlib.import_module("numpy.random")
    if seeds is None:
        generator = random.RandomState(0)
        generator.set_state(_in_range(state))
        return generator
    bits = getattr(random, _BITS[_BITS.index(state["bit_generator"])])(random.SeedSequence(**seeds))
    bits.state = _in_range(state)
    return random.Generator(bits)


def take_state(generator: Any, other: Any) -> None:
    if hasattr(generator, "bit_generator"):
        generator.bit_generator.state = other.bit_generator.state
    else:
        generator.set_state(other.get_state())


class GlobalGenerators:
    """One side's `random` and `numpy.random`. A tutorial seeds them, and expects the package to draw from them."""

    def __init__(self) -> None:
        self._agreed: Dict[str, Any] = {}

    def changes(self) -> Dict[str, Any]:
        """The states that the other side has not heard of."""
        random, numpy, changed = sys.modules.get("random"), sys.modules.get("numpy.random"), {}
        state = random and random.getstate()
        if state != self._agreed.get("random"):
            changed["random"] = state
        state = numpy.get_state() if numpy else None
        state = (state[1].tobytes(), *state[2:]) if isinstance(state, tuple) else None
        if state and state != self._agreed.get("numpy.random"):
            changed["numpy.random"] = state
        self._agreed.update(changed)
        return changed

    def apply(self, changes: Dict[str, Any]) -> None:
        if not changes:
            return
        if "random" in changes:
            importlib.import_module("random").setstate(changes["random"])
        with contextlib.suppress(ImportError):
            if "numpy.random" in changes:
                keys, numpy = changes["numpy.random"][0], importlib.import_module("numpy")
                state = ("MT19937", numpy.frombuffer(keys, "u4"), *changes["numpy.random"][1:])
                importlib.import_module("numpy.random").set_state(_in_range(state))
        self.changes()
