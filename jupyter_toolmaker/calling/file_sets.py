"""Data sets that are several files: what comes along with a file, and what a prefix stands for."""

import os
import re
import time
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import lru_cache

Listing = Callable[[str], list[str]]

JOURNALS = ("-wal", "-shm", "-journal")  # of SQLite, which may hold committed rows
# These come along with a file of any kind, after its name or in place of its suffix.
_INDEXES = ".bai .crai .csi .tbi .fai .gzi .idx .dict .shx .dbf .prj .hdr .tfw .jgw .pgw .wld .aux.xml .ovr"
_BLAST = r"(\d+\.)?[np](hr|in|sq|al|db|ot|tf|to|og|os|sd|si|nd|ni|hd|hi|js|aa|ab|ac)"
_ALIGNERS = r"(rev\.)?\d\.(bt2l?|ebwtl?|ht2l?|cf)|(64\.)?(amb|ann|r?bwt|r?pac|r?sa|alt)|0123|bwt\.2bit\.64|mmi|dmnd|h3[fimp]|ssi"
_SEQUENCES = r"(fa|fasta|fna|faa|fas|ffn|fsa|mfa|hmm)(\.b?gz)?"
# The suffixes of each format's files. Naming any one of them, or their common stem, means them all.
_SETS = (
    r"bed|bim|fam",  # PLINK
    r"pgen|pvar(\.zst)?|psam",
    r"ped|map",
    r"tped|tfam",
    r"bgen(\.bgi)?|gen|haps?|legend|samples?",  # Oxford
    r"(eigenstrat)?geno|snp|ind",  # EIGENSTRAT
    r"grm\.(bin|n\.bin|id|gz)",  # GCTA
    r"shp|shx|dbf|prj|cpg|sbn|sbx|qix|qpj|shp\.xml",
    r"(hdr|img)(\.gz)?",  # Analyze, and NIfTI pairs
    r"mhd|z?raw",  # MetaImage
    r"vhdr|vmrk|eeg",  # BrainVision
    r"set|fdt",  # EEGLAB
    r"head|brik(\.gz)?",  # AFNI
    r"par|rec",  # Philips
    r"imzml|ibd",
    r"grd|gri",  # R's raster
    r"ff(data|index)",  # HH-suite
    r"index|data-\d+-of-\d+|meta",  # a TensorFlow checkpoint
    _BLAST,
    _ALIGNERS,
)
# Naming a file on the left also means those on the right, but not the other way round. "" is the bare stem.
_LEADS_TO = {
    r"hdr": r"|dat|bsq|bil|bip|raw|bin|sli|flt|mat",  # ENVI, and SPM's orientation
    r"img": r"mat|ige|rrd",
    r"hea": r"dat|mat|atr|qrs|ecg|apn|xyz",  # WFDB
    r"nii(\.gz)?": r"bvals?|bvecs?",
    r"dat": r"hea",
    r"tab": r"dat|map|id|ind",  # MapInfo
    r"mif": r"mid",
    r"wiff2?": r"wiff\.scan",
    r"onnx": r"onnx[._]data",
    _SEQUENCES: rf"({_SEQUENCES}\.)?({_BLAST}|{_ALIGNERS})",
}
_KNOWN = re.compile(rf"(.+?)\.({'|'.join((*_SETS, *_LEADS_TO))})", re.IGNORECASE)
_HEADERS = (".mhd", ".nhdr", ".vhdr", ".vmrk", ".hea")
# A header may have been written by a tool, so it can name only data, and only in or under its own folder.
_DATA = re.compile(r"(?i)(\w[^/]*/)*\w[^/]*\.(z?raw|img|dat|bin|eeg|seg|vmrk|hea|mat|dcm|\d+)(\.gz|\.bz2)?")


@lru_cache(16)
def _listed(folder: str, version: object) -> list[str]:
    return sorted(os.listdir(folder))


def entries(folder: str) -> list[str]:
    """A folder's names in order. Every call asks, so they are kept while it stays as it is."""
    try:
        status = os.stat(folder)
        settled = time.time() - status.st_ctime > 2  # or it could change again within one tick of its clock
        return _listed(folder, (status.st_ino, status.st_ctime_ns)) if settled else sorted(os.listdir(folder))
    except OSError:
        return []


def _named_in(header: str) -> Iterator[str]:
    """The data files that a header names, which keep their names when the header is renamed."""
    with open(header, "rb") as file:
        text = file.read(2**18).decode("utf-8-sig", "replace").replace("\\", "/")
    for line in text.splitlines():
        value = re.sub(r"(?i)^\s*(ElementDataFile|data ?file|MarkerFile)\s*[=:]", "", line).strip().removeprefix("./")
        names = [value, *value.split()[:1]]
        if series := re.fullmatch(r"([^%]*%0?\d?d[^%\s]*) +(\d{1,5}) +(\d{1,5}) +([1-9]\d*)( +\d)?", value):
            names = [series[1] % number for number in range(int(series[2]), int(series[3]) + 1, int(series[4]))]
        yield from (os.path.join(os.path.dirname(header), name) for name in names if _DATA.fullmatch(name))


def _with_suffixes(stem: str, patterns: list[str], listing: Listing) -> list[str]:
    folder, name = os.path.split(stem)
    names, suffix = listing(folder), "|".join(patterns)
    near = names[bisect_left(names, name) : bisect_left(names, f"{name}/")]  # the character after the dot
    if not near:
        return []
    fitting = (one for one in near if one[len(name) :][:1] in "." and re.fullmatch(suffix, one[len(name) + 1 :], re.I))
    return [os.path.join(folder, one) for one in fitting]


def companions(path: str, listing: Listing = entries) -> list[str]:
    """The other files of a file's data set, with its indexes and journals."""
    stem, suffix = os.path.splitext(path)
    indexes = _INDEXES.split() + (_INDEXES.upper().split() if suffix.isupper() else [])
    found = [base + index for base in dict.fromkeys((path, stem)) for index in indexes]
    found += [os.path.realpath(path) + journal for journal in JOURNALS]
    if known := _KNOWN.fullmatch(os.path.basename(path)):
        patterns = [one for one in _SETS if re.fullmatch(one, known[2], re.IGNORECASE)]
        patterns += [others for one, others in _LEADS_TO.items() if re.fullmatch(one, known[2], re.IGNORECASE)]
        found += _with_suffixes(os.path.join(os.path.dirname(path), known[1]), patterns, listing)
    for header in [one for one in (path, *found) if one.lower().endswith(_HEADERS) and os.path.isfile(one)]:
        found += _named_in(header) if os.access(header, os.R_OK) else ()
    return [one for one in dict.fromkeys(found) if one != path and os.path.isfile(one)]


def files_of_prefix(path: str, listing: Listing = entries) -> list[str]:
    """The files of the data set whose names begin with `path`, which is not a file itself."""
    if os.path.basename(path) in ("", ".", ".."):
        return []
    near = list(filter(os.path.isfile, _with_suffixes(path, [".+"], listing)))
    if not near or os.path.isfile(path):
        return []
    found = []
    for pattern in (*_SETS, "hea|dat", "hdr|dat|bsq|bil|bip|raw"):
        members = [one for one in near if re.fullmatch(pattern, one[len(path) + 1 :], re.IGNORECASE)]
        # One file is no set: the word `peaks` does not mean peaks.bed.
        if len(members) > 1 or any(one.endswith((".dmnd", ".nal", ".pal")) for one in members):
            found += members
    return list(dict.fromkeys([*found, *(other for one in found[:3] for other in companions(one, listing))]))
