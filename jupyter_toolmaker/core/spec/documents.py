"""Loading untrusted YAML safely, and writing YAML that people can read."""

import re
from typing import Any

import msgspec
import yaml

from ..texts import shortened

MAX_VALUES = 2_000_000
_MAX_CHARACTERS = 100 * 2**20
_MAX_DEPTH = 100


def _check_size(text: str | bytes) -> None:
    """Refuse YAML that aliases make enormous or endless, or that is nested deeply enough to overflow the C parser."""
    values = characters = 0
    anchors: dict[str | None, tuple[int, int, int]] = {}  # what each stands for: values, characters and depth
    begun: list[tuple[str | None, int, int]] = []
    depths = [0]  # of the deepest value so far in each collection that has begun
    for event in yaml.parse(text, yaml.CSafeLoader):
        if isinstance(event, yaml.ScalarEvent):
            values, characters = values + 1, characters + len(event.value)
            anchors[event.anchor] = 1, len(event.value), 0
        elif isinstance(event, yaml.CollectionStartEvent):
            anchors.pop(event.anchor, None)
            begun.append((event.anchor, values, characters))
            depths.append(0)
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            (anchor, values_before, characters_before), depth = begun.pop(), depths.pop() + 1
            anchors[anchor] = values - values_before, characters - characters_before, depth
            depths[-1] = max(depths[-1], depth)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise yaml.YAMLError(f"`*{event.anchor}` names nothing that has ended above it")
            more_values, more_characters, depth = anchors[event.anchor]
            values, characters, depths[-1] = values + more_values, characters + more_characters, max(depths[-1], depth)
        if len(begun) + depths[-1] > _MAX_DEPTH:
            raise yaml.YAMLError(f"it is nested more than {_MAX_DEPTH} deep")
        if values > MAX_VALUES or characters > _MAX_CHARACTERS:
            raise yaml.YAMLError(f"it holds more than {MAX_VALUES:,} values or {_MAX_CHARACTERS // 2**20} MB")


def load_yaml(text: str | bytes, loader: type[yaml.CSafeLoader] = yaml.CSafeLoader) -> Any:
    """Load YAML in time proportional to its length. Raises `yaml.YAMLError` and nothing else."""
    try:
        _check_size(text)
        return yaml.load(text, loader)
    except (ValueError, LookupError, AttributeError, OverflowError) as error:  # a value that does not fit its tag
        raise yaml.YAMLError(f"a value cannot be read ({shortened(str(error), 200)})") from None


class _Dumper(yaml.SafeDumper):
    """Writes code as blocks and each package on a line of its own, so that a change reads well in a diff."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    # YAML takes these for line breaks or drops them, unless they are escaped.
    style = '"' if re.search("[\x85\u2028\u2029\ufeff]", text) else "|" if "\n" in text else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _text)


def readable(document: object) -> str:
    plain = msgspec.json.decode(msgspec.json.encode(document))
    return str(
        yaml.dump(plain, None, _Dumper, sort_keys=False, default_flow_style=None, allow_unicode=True, width=2**20)
    )
