"""Pillow's images, for the codec, as raw pixels: no file format's parser reads what a sandbox sent."""

from typing import Any, List

import PIL
from PIL import Image, TiffImagePlugin

from .decoder import Decoder
from .encoder import Encoder
from .values import CodecError, class_name

DISTRIBUTION = "pillow"
_PILLOW = "Pillow " + getattr(PIL, "__version__", "before 5.2")
_RATIONAL: Any = getattr(TiffImagePlugin, "IFDRational", ())


def _palette(image: Any) -> Any:
    if image.mode not in ("P", "PA"):
        return None
    image.load()
    mode = image.im.getpalettemode() if hasattr(image.im, "getpalettemode") else image.palette.mode
    return [mode, list(bytearray(image.im.getpalette(mode, mode)))]


def encode(encoder: Encoder, value: Any, where: str) -> Any:
    if isinstance(value, _RATIONAL):  # as in the resolution of a JPEG or a TIFF
        return {"PIL.rational": encoder.items([value.numerator, value.denominator], where)}
    if not isinstance(value, Image.Image):
        return NotImplemented
    if type(value) is Image.Image or not type(value).__module__.startswith("PIL."):
        encoder.expect(value, where, Image.Image)
    elif getattr(value, "n_frames", 1) > 1:
        encoder.lose(where, "has several frames", "an image of one frame")
    else:
        encoder.note(
            where, "is a " + class_name(value), "it crossed as a plain Image, with its `info` but not its file"
        )
    pixels, info = encoder.content(value.tobytes(), where), encoder.content(dict(value.info), where + ".info")
    return {"PIL.image": [value.mode, list(value.size), pixels, _palette(value), info]}


def as_rational(_: Decoder, numerator: Any, denominator: Any) -> Any:
    return _RATIONAL(numerator, denominator)


def as_image(decoder: Decoder, mode: str, size: List[int], pixels: bytes, palette: Any, info: Any) -> Any:
    width, height = size
    if width * height > 8 * len(pixels):
        raise CodecError("An image is larger than its pixels.")
    try:
        image = Image.frombytes(mode, (width, height), pixels) if pixels else Image.new(mode, (width, height))
    except (ValueError, KeyError):
        raise CodecError("{} has no images of mode {}. Convert it first.".format(_PILLOW, mode)) from None
    if palette:
        kind, colours = palette
        image.putpalette(colours, kind)
        held = _palette(image)
        if held[0] != kind or held[1][: len(colours)] != colours:
            problem = "{} cannot hold a palette of mode {}".format(_PILLOW, kind)
            decoder.lose(problem, "its colours may differ", "Convert the image with .convert('RGBA') first.")
    image.info = info
    return image


def update_image(decoder: Decoder, value: Any, *parts: Any) -> None:
    vars(value).update(vars(as_image(decoder, *parts)))


def plain(value: Any) -> Any:
    if isinstance(value, _RATIONAL):
        return {"numerator": value.numerator, "denominator": value.denominator}
    if not isinstance(value, Image.Image):
        return NotImplemented
    found = {"mode": value.mode, "size": value.size, "pixels": value.tobytes()}
    return dict(found, palette=_palette(value), info=value.info)


def smaller(value: Any) -> Any:
    return value.crop((0, 0, value.width * 2 // 3, value.height * 2 // 3))
