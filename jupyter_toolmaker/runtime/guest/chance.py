"""Random numbers after a fork. Left alone, every call would draw the same ones."""

import gc
import importlib
import sys
from typing import Any, Dict, List

_SEEDERS = {"random": "seed", "numpy.random": "seed", "torch": "manual_seed"}
_seeded: Dict[str, bool] = {}  # by an import, which then does so for the first call too
_generators: List[Any] = []
_state: List[Any] = []


def _watch_seeder(name: str) -> None:
    module, _seeded[name] = importlib.import_module(name), False
    original = getattr(module, _SEEDERS[name])

    def seed(*args: Any, **kwargs: Any) -> Any:
        _seeded[name] = any(value is not None for value in (*args, *kwargs.values()))
        return original(*args, **kwargs)

    setattr(module, _SEEDERS[name], seed)


def notice_seeding(names: List[str]) -> None:
    """Before `names` are imported."""
    for name in _SEEDERS:
        if (name in names or name in sys.modules) and name not in _seeded:
            _watch_seeder(name)


def take_stock() -> None:
    """After the imports."""
    _state[:] = [sys.modules["random"].getstate()] if _seeded.get("random") else []
    kind = getattr(sys.modules.get("numpy.random"), "Generator", None)
    for generator in (item for item in gc.get_objects() if type(item) is kind) if kind else ():
        entropy = getattr(generator.bit_generator._seed_seq, "entropy", 0)
        if isinstance(entropy, int) and entropy >> 96:  # numpy drew it; a person's seed is short
            _generators.append(generator.bit_generator)


def reseed() -> None:
    """In the child: give each generator the state that fresh imports would have."""
    for name, seeded in _seeded.items():
        if not seeded:
            getattr(sys.modules[name], "default_generator", sys.modules[name]).seed()
    for state in _state:
        sys.modules["random"].setstate(state)
    for generator in _generators:
        generator.state = type(generator)().state
