"""shapely's geometries, for the codec, as well-known binary."""

from typing import Any

import shapely.geometry
import shapely.wkb
from shapely.geometry.base import BaseGeometry

from .decoder import Decoder
from .encoder import Encoder
from .values import CodecError

_KINDS = "Point LineString LinearRing Polygon MultiPoint MultiLineString MultiPolygon GeometryCollection"


def encode(encoder: Encoder, value: Any, where: str) -> Any:
    if not isinstance(value, BaseGeometry):
        return NotImplemented
    kind = next((own.__name__ for own in type(value).__mro__ if own.__name__ in _KINDS.split()), "GeometryCollection")
    encoder.expect(value, where, getattr(shapely.geometry, kind), BaseGeometry)
    if hasattr(value, "__dict__"):
        encoder.only_known(value, where)
    # The binary form has no rings, and in old versions no empty points.
    binary = None if value.is_empty else encoder.buffer(value.wkb)
    return {"shapely.geometry": [kind, binary, bool(getattr(value, "has_m", False))]}


def as_geometry(decoder: Decoder, kind: str, binary: Any, measured: bool) -> Any:
    if kind not in _KINDS.split():
        raise CodecError("A geometry of an unknown class was sent.")
    if binary is None:
        return getattr(shapely.geometry, kind)()
    if measured and not hasattr(BaseGeometry, "has_m"):
        raise CodecError(
            "shapely {} has no M coordinates. Drop them with shapely.force_2d() first.".format(shapely.__version__)
        )
    value = shapely.wkb.loads(bytes(decoder.buffers[binary]))
    return shapely.geometry.LinearRing(value.coords) if kind == "LinearRing" else value


def plain(value: Any) -> Any:
    """As GeoJSON."""
    if not isinstance(value, BaseGeometry):
        return NotImplemented
    return {"type": value.geom_type, "coordinates": []} if value.is_empty else shapely.geometry.mapping(value)
