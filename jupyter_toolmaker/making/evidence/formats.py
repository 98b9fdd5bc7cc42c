"""Checking from its first and last bytes that an output file has the format of its suffix. No image is decoded."""

import json
import re
from pathlib import Path

_ENDS = 4096
_LONGEST_JSON = 2**26
# Lists with no header, in which no entries means no bytes.
_LISTS = {".txt", ".log", ".bed", ".fa", ".fasta", ".fq", ".fastq", ".paf", ".jsonl"}
# What a file begins with, and what a whole one has near its end.
_MARKS = {
    ".png": (rb"\x89PNG", b"IEND"),
    ".jpg": (rb"\xff\xd8", b"\xff\xd9"),
    ".jpeg": (rb"\xff\xd8", b"\xff\xd9"),
    ".gif": (rb"GIF8", b";"),
    ".tif": (rb"II[*+]|MM\0[*+]", b""),
    ".tiff": (rb"II[*+]|MM\0[*+]", b""),
    ".pdf": (rb"%PDF", b"%%EOF"),
    ".svg": (rb"(?s).*<svg", rb"</svg>|<svg[^>]*/>\s*\Z"),
    ".npy": (rb"\x93NUMPY", b""),
    ".gz": (rb"\x1f\x8b", b""),
    ".bam": (rb"\x1f\x8b", b""),
    ".parquet": (rb"PAR1", b"PAR1"),
    ".vcf": (rb"##fileformat=VCF", b""),
    **dict.fromkeys((".h5", ".hdf5", ".h5ad"), (rb"(?s).*\x89HDF", b"")),
    **dict.fromkeys((".zip", ".npz", ".xlsx", ".docx"), (rb"PK", b"PK\x05\x06")),
    **dict.fromkeys((".csv", ".tsv"), (rb"\xff\xfe|\xfe\xff|[^\0]*\Z", b"")),
}


def may_be_empty(path: Path) -> bool:
    return path.suffix.lower() in _LISTS


def has_its_format(path: Path) -> bool:
    size, suffix = path.stat().st_size, path.suffix.lower()
    if suffix == ".json" and size < _LONGEST_JSON:
        try:
            json.JSONDecoder().raw_decode(path.read_text("utf-8-sig").lstrip())  # the first value, as in JSON lines
        except (ValueError, RecursionError):
            return False
    start, end = _MARKS.get(suffix, (b"", b""))
    with path.open("rb") as file:
        first = file.read(_ENDS)
        file.seek(max(size - _ENDS, 0))
        return bool(re.match(start, first)) and bool(re.search(end, file.read()))
