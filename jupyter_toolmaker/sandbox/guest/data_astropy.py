"""astropy's quantities and units, for the codec. A unit goes with its size in SI, which differs between releases."""

from typing import Any, List

import numpy as np
from astropy import __version__, units

from .decoder import Decoder
from .encoder import Encoder
from .values import CodecError


def _unit(encoder: Encoder, unit: Any, where: str) -> Any:
    if isinstance(unit, units.UnrecognizedUnit):
        raise CodecError("{} has the unit {}, which astropy does not know. Give it another.".format(where, unit))
    bases = [[base.name, float(base.decompose().scale)] for base in unit.bases]
    return {"astropy.unit": [float(unit.scale), bases, encoder.items(unit.powers, where)]}


def encode(encoder: Encoder, value: Any, where: str) -> Any:
    if isinstance(value, units.UnitBase):
        return _unit(encoder, value, where)
    if not (isinstance(value, units.Quantity) and isinstance(value.unit, units.UnitBase)):
        return NotImplemented
    encoder.expect(value, where, units.Quantity)
    return {"astropy.quantity": [encoder.content(np.asarray(value), where), _unit(encoder, value.unit, where)]}


def _named(decoder: Decoder, name: str, size: float) -> Any:
    try:
        with units.imperial.enable():
            unit = units.Unit(name)
    except ValueError:
        raise CodecError("astropy {} has no unit {}. Convert it with .to() first.".format(__version__, name)) from None
    ratio = unit.decompose().scale / size
    if abs(ratio - 1) > 1e-12:
        problem = "astropy {} defines {} otherwise, by {:.1e} of it".format(__version__, name, abs(ratio - 1))
        decoder.note(problem, "the same number of them is another amount")
    return unit


def as_unit(decoder: Decoder, scale: float, bases: List[Any], powers: List[Any]) -> Any:
    found = [_named(decoder, *base) for base in bases]
    return found[0] if (scale, powers) == (1, [1]) else units.CompositeUnit(scale, found, powers)


def as_quantity(_: Decoder, array: Any, unit: Any) -> Any:
    value = array.view(units.Quantity)
    value._set_unit(unit)
    return value


def update_quantity(_: Decoder, value: Any, array: Any, unit: Any) -> None:
    if (value.shape, value.dtype) != (array.shape, array.dtype):
        raise CodecError("its size or type is different now")
    np.asarray(value)[...] = array
    value._set_unit(unit)


def plain(value: Any) -> Any:
    if isinstance(value, units.UnitBase):
        return {"unit": str(value)}
    return (
        {"value": np.asarray(value), "unit": str(value.unit)} if isinstance(value, units.Quantity) else NotImplemented
    )
