"""Choosing among the files of a hub model, which often holds the same weights in several formats.

A file is left out only if its name shows that it repeats one that is kept. An extra file costs a download, but some
libraries put random weights in the place of a missing one.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import PurePosixPath

# Of the formats that hold the same weights, the first is wanted. Those from _EXPORT on are made from the others.
_RANKS = {"safetensors": 0, "bin": 1, "pt": 1, "pth": 1, "ckpt": 1, "h5": 2, "msgpack": 3,
          "onnx": 4, "ot": 5, "xml": 5, "gguf": 5, "tflite": 5, "mlmodel": 5}  # fmt: skip
_EXPORT = 4
# An index is `X.bin.index.json`, with a variant on either side of `index`. ONNX keeps large tensors in `X.onnx_data`.
_NAME = re.compile(
    rf"(?P<stem>.+)\.(?P<format>{'|'.join(_RANKS)})(?:[._]data|(?P<before>\.\w+)?\.index(?P<after>\.\w+)?\.json)?"
)
_SHARD = re.compile(r"-(\d+)-of-(\d+)")
_FRAMEWORK = re.compile(r"(?<![a-z])(pytorch|tf|flax|rust|openvino)_(?=model)")
_MODEL = re.compile(r"(?<![a-z])model(?![a-z])")
_EXPORT_FOLDER = re.compile(r"(?P<home>(?:.*?/)??)(?P<runtime>onnx|openvino|coreml)/")


@dataclass(frozen=True)
class _Weights:
    """What the shards and the index of one set of weights share."""

    home: str  # the folder, or for `onnx/` and the like, the folder that holds it
    stem: str  # with its variant, such as `.fp16`: code asks for a variant by name, so none stands in for another
    format: str
    rank: int

    def repeats(self, other: "_Weights") -> bool:
        if other.home != self.home or other.rank >= min(self.rank, _EXPORT):
            return False
        # Exporters cut up and quantise the main model under names of their own.
        of_the_model = self.rank > _EXPORT or (self.rank == _EXPORT and bool(_MODEL.search(self.stem)))
        return other.stem == self.stem or (of_the_model and other.stem.endswith("model"))


def _weights(name: str) -> _Weights | None:
    folder, slash, file = name.rpartition("/")
    export, found = _EXPORT_FOLDER.match(name), _NAME.fullmatch(file)
    openvino = file.startswith("openvino_model")
    if not found or (found["format"] == "xml" and not openvino):
        return None
    stem = _FRAMEWORK.sub("", _SHARD.sub("", found["stem"])) + (found["before"] or found["after"] or "")
    # These two runtimes have a `.bin` of their own.
    rank = _EXPORT + 1 if openvino or (export and export["runtime"] != "onnx") else _RANKS[found["format"]]
    return _Weights(export["home"] if export and rank >= _EXPORT else folder + slash, stem, found["format"], rank)


def _is_whole(names: list[str]) -> bool:
    files = [PurePosixPath(name).name for name in names if not name.endswith(".json")]
    shards = [found for file in files if (found := _SHARD.search(file))]
    return len(files) > len(shards) or (bool(shards) and len(shards) >= int(shards[0][2]))


def is_weights(name: str) -> bool:
    return _weights(name) is not None


def one_format(names: list[str]) -> list[str]:
    """`names` without the files that are another format of weights which stay."""
    sets = defaultdict[_Weights, list[str]](list)
    for name in names:
        if weights := _weights(name):
            sets[weights].append(name)
    whole = defaultdict[str, list[_Weights]](list)
    for weights in (weights for weights, files in sets.items() if _is_whole(files)):
        whole[weights.home].append(weights)
    dropped = {
        name for weights, files in sets.items() if any(map(weights.repeats, whole[weights.home])) for name in files
    }

    # An export's folder has its own copy of the settings and the tokenizer, which go when all its weights do.
    folders = {name: found[0] for name in names if (found := _EXPORT_FOLDER.match(name))}
    emptied = {folder for name, folder in folders.items() if name in dropped}
    emptied -= {folder for name, folder in folders.items() if name not in dropped and is_weights(name)}
    return [name for name in names if name not in dropped and folders.get(name) not in emptied]
