"""pint's quantities and units, for the codec.

Quantities of two registries cannot be mixed, so a registry crosses too, by its identity alone: it becomes the other
side's application registry, and what comes back in that one is in the sender's again.
"""

from typing import Any, List

import pint

from .decoder import Decoder
from .encoder import Encoder
from .values import CodecError

_OF_A_UNIT = "the unit's registry"  # whose definitions are checked one by one


def _is_a(value: Any, kind: str) -> bool:
    """Each registry has classes of its own, and their bases have had several names."""
    names = (kind, "_" + kind, "Plain" + kind)
    return any(own.__name__ in names and own.__module__.startswith("pint") for own in type(value).__mro__)


def _size(registry: Any, name: str) -> float:
    return float(registry.get_root_units(name)[0] or 1)


def _unit(encoder: Encoder, value: Any, where: str) -> Any:
    registry = value._REGISTRY
    bases = [[name, encoder.encode(power, where), _size(registry, name)] for name, power in value._units.items()]
    return {"pint.unit": [encoder.encode(registry, _OF_A_UNIT), bases]}


def encode(encoder: Encoder, value: Any, where: str) -> Any:
    if _is_a(value, "UnitRegistry"):
        if where != _OF_A_UNIT:
            encoder.note(where, "is a registry of units", "it crossed as the default one, without its own definitions")
        return {"pint.registry": []}
    if not (_is_a(value, "Quantity") or _is_a(value, "Unit")) or _is_a(value, "Measurement"):
        return NotImplemented
    if not type(value).__module__.startswith("pint"):
        encoder.subclass(value, where, "pint.Quantity")
    if _is_a(value, "Unit"):
        return _unit(encoder, value, where)
    return {"pint.quantity": [encoder.encode(value.magnitude, where), _unit(encoder, value, where)]}


def as_registry(_: Decoder) -> Any:
    return pint.Quantity(1)._REGISTRY.Quantity(1)._REGISTRY


def as_unit(decoder: Decoder, registry: Any, bases: List[Any]) -> Any:
    for name, _, size in bases:
        try:
            # Anything but a name would be evaluated as an expression.
            ratio = _size(registry, name) / size if name.isidentifier() else None
        except pint.UndefinedUnitError:
            ratio = None
        if ratio is None:
            raise CodecError("pint {} has no unit {}. Convert it with .to() first.".format(pint.__version__, name))
        if abs(ratio - 1) > 1e-12:
            problem = "pint {} defines {} otherwise, by {:.1e} of it".format(pint.__version__, name, abs(ratio - 1))
            decoder.note(problem, "the same number of them is another amount")
    return registry.Unit(pint.util.UnitsContainer({name: power for name, power, _ in bases}))


def as_quantity(_: Decoder, magnitude: Any, unit: Any) -> Any:
    return unit._REGISTRY.Quantity(magnitude, unit)


def update_quantity(_: Decoder, value: Any, magnitude: Any, unit: Any) -> None:
    value._magnitude, value._units, value._dimensionality = magnitude, unit._units, None


def plain(value: Any) -> Any:
    if _is_a(value, "Quantity"):
        return {"value": value.magnitude, "unit": str(value.units)}
    return {"unit": str(value)} if _is_a(value, "Unit") else NotImplemented
