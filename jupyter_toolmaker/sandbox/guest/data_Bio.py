"""Biopython's sequences, records and features, for the codec."""

from typing import Any, Dict, List

from Bio import Seq, SeqFeature, SeqRecord

from .decoder import Decoder
from .encoder import Encoder
from .values import CodecError

DISTRIBUTION = "biopython"
_POSITIONS = ("ExactPosition", "BeforePosition", "AfterPosition", "UncertainPosition", "UnknownPosition")
_SIMPLE: Any = getattr(SeqFeature, "SimpleLocation", None) or SeqFeature.FeatureLocation
# Each of these is its fields. A record's letters must be set before their annotations.
_CLASSES: Dict[str, Any] = {
    "record": SeqRecord.SeqRecord, "feature": SeqFeature.SeqFeature, "reference": SeqFeature.Reference,
}  # fmt: skip
_FIELDS = {
    "record": "seq id name description dbxrefs features annotations letter_annotations",
    "feature": "location type id qualifiers",
    "reference": "location authors consrtm title journal medline_id pubmed_id comment",
}


def _letters(encoder: Encoder, value: Any, where: str) -> str:
    if type(getattr(value, "alphabet", None)).__name__ not in ("NoneType", "Alphabet", "SingleLetterAlphabet"):
        encoder.note(where, "has an alphabet, which Biopython 1.78 removed", "only its letters crossed")
    try:
        return str(value)
    except ValueError:
        raise CodecError("{} has letters that are not defined. Fill them with N first.".format(where)) from None


def _position(value: Any, where: str) -> List[Any]:
    kind = type(value).__name__
    if kind not in _POSITIONS:
        raise CodecError("{} has a {}, which cannot cross. Give it an exact position first.".format(where, kind))
    return [kind, [] if kind == "UnknownPosition" else [int(value)]]


def _kind(value: Any) -> str:
    return next((kind for kind, own in _CLASSES.items() if isinstance(value, own)), "")


def encode(encoder: Encoder, value: Any, where: str) -> Any:
    if isinstance(value, (Seq.Seq, Seq.MutableSeq)):
        mutable = isinstance(value, Seq.MutableSeq)
        encoder.expect(value, where, Seq.MutableSeq if mutable else Seq.Seq)
        return {"Bio.sequence": [_letters(encoder, value, where), mutable]}
    if isinstance(value, _SIMPLE):
        encoder.expect(value, where, _SIMPLE)
        ends = [_position(value.start, where), _position(value.end, where)]
        return {"Bio.location": [ends, *encoder.items([value.strand, value.ref, value.ref_db], where)]}
    if isinstance(value, SeqFeature.CompoundLocation):
        encoder.expect(value, where, SeqFeature.CompoundLocation)
        return {"Bio.compound": [encoder.items(value.parts, where), value.operator]}
    kind = _kind(value)
    if not kind:
        return NotImplemented
    encoder.expect(value, where, _CLASSES[kind])
    encoder.only_known(value, where, _FIELDS[kind].split())
    parts = []
    for name in _FIELDS[kind].split():
        part, place = getattr(value, name), "{}.{}".format(where, name)
        parts.append(
            encoder.content(dict(part), place) if name == "letter_annotations" else encoder.encode(part, place)
        )
    return {"Bio.fields": [kind, parts]}


def as_sequence(_: Decoder, letters: str, mutable: bool) -> Any:
    return (Seq.MutableSeq if mutable else Seq.Seq)(letters)


def update_sequence(_: Decoder, value: Any, letters: str, mutable: bool) -> None:
    value[:] = letters


def as_location(_: Decoder, ends: List[Any], strand: Any, ref: Any, database: Any) -> Any:
    start, end = (getattr(SeqFeature, _POSITIONS[_POSITIONS.index(kind)])(*number) for kind, number in ends)
    return _SIMPLE(start, end, strand, ref, database)


def update_location(decoder: Decoder, value: Any, *parts: Any) -> None:
    vars(value).update(vars(as_location(decoder, *parts)))


def as_compound(_: Decoder, parts: List[Any], operator: str) -> Any:
    return SeqFeature.CompoundLocation(parts, operator)


def update_compound(_: Decoder, value: Any, parts: List[Any], operator: str) -> None:
    value.parts, value.operator = parts, operator


def as_fields(decoder: Decoder, kind: str, parts: List[Any]) -> Any:
    value = _CLASSES[kind](*([None] if kind == "record" else []))
    update_fields(decoder, value, kind, parts)
    return value


def update_fields(_: Decoder, value: Any, kind: str, parts: List[Any]) -> None:
    if kind == "record":
        value.letter_annotations.clear()
    for name, part in zip(_FIELDS[kind].split(), parts):
        if name != "letter_annotations" or value.seq is not None:
            setattr(value, name, part)


def plain(value: Any) -> Any:
    if isinstance(value, (Seq.Seq, Seq.MutableSeq, _SIMPLE, SeqFeature.CompoundLocation)):
        return str(value)
    kind = _kind(value)
    return {name: getattr(value, name) for name in _FIELDS[kind].split()} if kind else NotImplemented
