"""Random numbers after a fork. Left alone, every call would draw the same ones.

A generator was seeded if another process, after the same imports, has one in the same state. The others are seeded anew
for each call, as a fresh process's would be.
"""

import gc
import itertools
import sys
from typing import Any, Callable, Dict, Iterator, List, NamedTuple

Generator = NamedTuple("Generator", [("state", int), ("used", bool), ("reseed", Any), ("restore", Any)])
_for_each_call: List[Callable[[], Any]] = []


def _flat(state: Any) -> Any:
    if isinstance(state, dict):
        return tuple(map(_flat, state.values()))
    return state.tobytes() if hasattr(state, "tobytes") else state


def _read_python(generator: Any) -> Generator:
    state = generator.getstate()
    return Generator(hash(state[1]), state[1][-1] != 624, generator.seed, lambda: generator.setstate(state))


def _read_numpy(bits: Any) -> Generator:
    state, seeds = bits.state, bits._seed_seq

    def reseed() -> None:
        if seeds is not None:
            seeds.__init__()  # in place, since `spawn` draws from it
        bits.state = type(bits)(seeds).state

    used = _flat(type(bits)(seeds).state) != _flat(state) if seeds else state["state"].get("pos", 0) < 623
    return Generator(hash(_flat(state)), used, reseed, None)


def _read_old_numpy(generator: Any) -> Generator:
    _, key, position = generator.get_state()[:3]
    return Generator(hash((*key.tolist(), position)), position < 623, generator.seed, None)


def _read_torch(torch: Any) -> Generator:
    generator = torch.default_generator
    unused = torch.Generator()
    unused.manual_seed(generator.initial_seed())
    return Generator(
        generator.initial_seed(), not generator.get_state().equal(unused.get_state()), generator.seed, None
    )


def _with_subclasses(kind: type) -> List[type]:
    children: List[type] = type.__subclasses__(kind)
    return [kind, *(member for child in children for member in _with_subclasses(child))]


def _readers() -> Dict[int, Callable[[Any], Generator]]:
    """Map the id of each random generator class to the function that reads such a generator's state."""
    readers: Dict[int, Callable[[Any], Generator]] = {}
    random, numpy = sys.modules.get("random"), sys.modules.get("numpy.random")
    if hasattr(random, "SystemRandom"):
        assert random
        readers.update(
            {id(k): _read_python for k in _with_subclasses(random.Random) if not issubclass(k, random.SystemRandom)}
        )
    if numpy and hasattr(numpy, "MT19937"):
        readers.update(dict.fromkeys(map(id, _with_subclasses(numpy.MT19937.__base__)), _read_numpy))
    elif numpy:
        readers.update(dict.fromkeys(map(id, _with_subclasses(numpy.RandomState)), _read_old_numpy))
    return readers


def generators() -> Iterator[Generator]:
    readers = _readers()
    if readers:
        if hasattr(gc, "unfreeze"):
            gc.unfreeze()
        namer = getattr(sys.modules.get("tempfile"), "_RandomNameSequence", None)
        objects, wanted = gc.get_objects(), {*readers, id(namer)}
        found = list(itertools.compress(objects, map(wanted.__contains__, map(id, map(type, objects)))))
        shared = getattr(sys.modules.get("numpy.random.mtrand"), "_rand", None)
        if id(type(shared)) in readers and not gc.is_tracked(shared):  # before numpy 1.9
            found.append(shared)
        # `tempfile` reseeds those that make its names in each new process. Importing joblib uses one.
        spared = {id(getattr(item, "_rng", None)) for item in found if type(item) is namer}
        yield from (
            readers[id(type(item))](item) for item in found if type(item) is not namer and id(item) not in spared
        )
    if hasattr(sys.modules.get("torch"), "default_generator"):
        yield _read_torch(sys.modules["torch"])


def plan_reseeding(seeded: List[int]) -> bool:
    """Plan each call's reseeding. Returns False if the imports drew numbers from an unseeded generator."""
    found = list(generators())
    _for_each_call[:] = filter(None, (g.restore if g.state in seeded else g.reseed for g in found))
    return not any(generator.used and generator.state not in seeded for generator in found)


def reseed() -> None:
    """In the child: give each generator the state that fresh imports would have."""
    for action in _for_each_call:
        action()
