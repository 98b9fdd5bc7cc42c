"""R, loaded into this process as a library. Each call is a fork of the process, so it is warm and starts clean."""

import ctypes
import datetime
import glob
import os
import re
from typing import Any, Dict, List, Sequence

import numpy as np

from .session import Session
from .values import Node, Values, is_pandas, objects

NA_INTEGER, NA_DOUBLE = -(2**31), 0x7FF00000000007A2
_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.timezone.utc)


class RError(Exception):
    pass


def _missing(node: Node) -> Any:
    if node.kind == "float64":  # NA is the NaN whose lower half is 1954
        return np.isnan(node.items) & (node.items.view("uint64") & np.uint64(0xFFFFFFFF) == 1954)
    if node.kind in ("int32", "int64"):
        return node.items == np.iinfo(node.kind).min
    return np.zeros(len(node.items), bool)


class RValues(Values):
    language = "R"

    def numbers(self, flat: Any, shape: Sequence[int], where: str) -> Node:
        if flat.dtype.kind == "b":
            return Node("int32", shape, flat).having("type", ["logical"])
        # As at R's prompt, a whole number is a double: R's integers have 32 bits, and their products overflow to NA.
        small = flat.dtype.kind in "iu" and np.can_cast(flat.dtype, "int32") and NA_INTEGER not in flat.astype("int32")
        return Node("int32", shape, flat) if small else self.doubles(flat, shape, where)

    def with_missing(self, present: Any, missing: Any, shape: Sequence[int], where: str) -> Node:
        node = self.numbers(present, shape, where)
        absent = NA_INTEGER if node.kind == "int32" else np.array(NA_DOUBLE, "uint64").view("float64")
        node.items = np.full(len(missing), absent, node.kind)
        node.items[~missing] = present
        return node

    def text(self, items: List[Any], shape: Sequence[int], where: str) -> Node:
        if any(item and "\0" in item for item in items):
            raise self.refuse(where, "text with a NUL character", "Give it as bytes.")
        return Node("text", shape, items)

    def dates(self, items: List[Any], shape: Sequence[int], where: str, timed: bool) -> Node:
        if not timed:
            return self.items([day and (day - _EPOCH.date()).days for day in items], shape, where).having(
                "class", ["Date"]
            )
        seconds = [time and time.replace(tzinfo=time.tzinfo or _EPOCH.tzinfo).timestamp() for time in items]
        zone = next(time.tzinfo for time in items if time)
        name = getattr(zone, "key", None) or getattr(zone, "zone", None) or "UTC"
        return self.items(seconds, shape, where).having("class", ["POSIXct", "POSIXt"]).having("tzone", [name])

    def _column(self, value: Any, where: str) -> Node:
        missing = np.asarray(value.isna())
        if value.dtype.name == "category":
            factor = value.array if is_pandas(value, "Series") else value
            codes = np.where(missing, NA_INTEGER, factor.codes.astype("int32") + 1)
            node = Node("int32", [len(codes)], codes).having("levels", list(map(str, factor.categories)))
            return node.having("class", ["ordered"] * bool(factor.ordered) + ["factor"])
        if value.dtype.kind not in "iuf" and (len(value) == 0 or not missing.all()):
            return super().series(value, where)
        present = np.array(value[~missing].tolist())
        if value.dtype.kind in "iu" and all(
            abs(int(n)) < 2**31 for n in (present.min(initial=0), present.max(initial=0))
        ):
            present = present.astype("int32")  # as read.csv gives them
        return self.with_missing(present, missing, [len(missing)], where)

    def series(self, value: Any, where: str) -> Node:
        node = self._column(value, where)
        labels = list(getattr(value, "index", ()))
        return node.having("names", labels) if labels and all(isinstance(label, str) for label in labels) else node

    def frame(self, value: Any, where: str) -> Node:
        columns = [self._column(column, "{}[{!r}]".format(where, name)) for name, column in value.items()]
        node = Node("list", [len(columns)], columns).having("names", list(map(str, value.columns)))
        node.attributes["row.names"] = Node("int32", [2], [NA_INTEGER, -len(value)])
        if value.index.dtype.kind not in "iu" or value.index.name:
            if not value.index.is_unique or value.index.nlevels > 1:
                raise self.refuse(where, "a data frame whose index cannot be row names", "Give its .reset_index().")
            node.having("row.names", list(map(str, value.index)))
        return node.having("class", ["data.frame"])

    def _items(self, node: Node) -> List[Any]:
        """The items as plain Python values, with None for NA."""
        if node.kind in ("text", "list"):
            return [self.decode(item) for item in node.items] if node.kind == "list" else list(node.items)
        classes, levels = node.texts("class"), node.texts("levels")
        convert: Any = bool if node.texts("type") else lambda item: item
        if "factor" in classes:
            convert = [None, *levels].__getitem__
        elif "Date" in classes:
            convert = lambda days: _EPOCH.date() + datetime.timedelta(days // 1)  # noqa: E731
        elif "POSIXct" in classes:
            convert = lambda seconds: _EPOCH + datetime.timedelta(seconds=seconds)  # noqa: E731
        return [None if absent else convert(item) for item, absent in zip(node.items.tolist(), _missing(node))]

    def _array(self, node: Node) -> Any:
        if node.kind in ("text", "list") or {"factor", "Date", "POSIXct"} & set(node.texts("class")):
            return objects(self._items(node), node.shape)
        flat, missing = node.items, _missing(node)
        if missing.any():
            flat = np.where(missing, np.nan, flat)
        elif node.kind == "int32":
            flat = flat.astype(bool if node.texts("type") else "int64")
        return flat.reshape(node.shape, order="F")

    def _for_pandas(self, node: Node) -> Any:
        import pandas as pd

        classes, missing = node.texts("class"), _missing(node)
        if "factor" in classes:
            levels = ["NA" if level is None else level for level in node.texts("levels")]
            return pd.Categorical.from_codes(np.where(missing, 0, node.items) - 1, levels, "ordered" in classes)
        if {"Date", "POSIXct"} & set(classes):
            return pd.to_datetime(self._items(node))
        if node.kind in ("int32", "int64") and missing.any():
            return pd.array(self._items(node), "boolean" if node.texts("type") else "Int64")
        return self._array(node)

    def _table(self, node: Node) -> Any:
        import pandas as pd

        if node.kind == "list" and len(node.shape) == 1:
            rows = node.attributes["row.names"]
            frame = pd.DataFrame(dict(enumerate(map(self._for_pandas, node.items))), range(rows.shape[0]))
            frame.columns = node.texts("names")
            frame.index = rows.items if rows.kind == "text" else frame.index
            return frame
        return pd.DataFrame(self._array(node), *(labels.items or None for labels in node.attributes["dimnames"].items))

    def decode(self, node: Node) -> Any:
        classes, names = node.texts("class"), node.texts("names")
        if node.kind in ("null", "uint8"):
            return None if node.kind == "null" else node.items.tobytes()
        if "data.frame" in classes or (len(node.shape) == 2 and "dimnames" in node.attributes):
            return self._table(node)
        if len(node.shape) > 1:
            return self._array(node)
        # R has no single values, and one often keeps a name by accident.
        if node.shape == (1,) and node.kind != "list" and not {"table", "AsIs"} & set(classes):
            return self._items(node)[0]
        if names and not (all(names) and len(set(names)) == len(names)):
            import pandas as pd

            return pd.Series(self._for_pandas(node), names)
        if "names" in node.attributes:
            return dict(zip(names, self._items(node)))
        if "factor" in classes:
            return self._for_pandas(node)
        return self._array(node) if self.arrays and node.kind not in ("text", "list") else self._items(node)


class PlainRValues(RValues):
    """For `package::name`, whose callers give and get the forms of JSON: a table is a list of rows."""

    def numbers(self, flat: Any, shape: Sequence[int], where: str) -> Node:
        whole = flat.dtype.kind in "iu" and flat.size and max(int(flat.max()), -int(flat.min())) < 2**31
        return super().numbers(flat.astype("int32") if whole else flat, shape, where)

    def sequence(self, value: Any, where: str) -> Node:
        if value and all(isinstance(row, dict) for row in value):
            import pandas as pd

            return self.frame(pd.DataFrame(list(value)), where)
        if value and all(isinstance(row, (list, tuple)) for row in value):
            value = [list(row) for row in value]
            if len(set(map(len, value))) == 1 and all(isinstance(item, str) for row in value for item in row):
                return self.array(np.array(value, object), where)
        return super().sequence(value, where)

    def _items(self, node: Node) -> List[Any]:
        items = [
            int(x) if isinstance(x, float) and x.is_integer() and abs(x) < 1e15 else x for x in super()._items(node)
        ]
        return [str(item).replace("+00:00", "") if isinstance(item, datetime.date) else item for item in items]

    def decode(self, node: Node) -> Any:
        if node.kind == "null":
            return None
        items, names = self._items(node), node.texts("names")
        if "data.frame" in node.texts("class"):
            rows, columns = node.attributes["row.names"], list(map(self._items, node.items))
            labelled = rows.kind == "text" and not all(map(str.isdigit, rows.items))
            return [dict(zip([*names, "_row"], row)) for row in zip(*columns, *[rows.items] * labelled)]
        if node.kind == "list" and names:
            keys = [name or str(number) for number, name in enumerate(names, 1)]
            return {
                k + (".{}".format(keys[:n].count(k)) if k in keys[:n] else ""): items[n] for n, k in enumerate(keys)
            }
        return items[0] if node.shape == (1,) and node.kind != "list" else objects(items, node.shape).tolist()


class Bridge(Session):
    values, error = RValues, RError

    def __init__(self, script: str, target: Dict[str, Any]) -> None:
        super().__init__(script, target)
        self._start()
        self._evaluate(script)
        fields = {name: target[name] for name in ("name", "package", "file", "attach", "helpers", "failing")}
        answer = self.ask("load", root=self.root, start=os.path.join(self.root, target["start"]), **fields)
        self.fingerprint = answer.items[0]
        self.values = RValues if target["file"] else PlainRValues

    def _start(self) -> None:
        home = os.path.join(os.environ["CONDA_PREFIX"], "lib", "R")
        os.putenv("R_HOME", home)
        os.putenv("CLI_NO_THREAD", "1")  # the tidyverse's timer for progress bars would rule out forking
        for name in ("share", "include", "doc"):
            os.putenv("R_{}_DIR".format(name.upper()), os.path.join(home, name))
        r = self._r = ctypes.CDLL(glob.glob(os.path.join(home, "lib", "libR.*"))[0], ctypes.RTLD_GLOBAL)
        words = [b"R", b"--no-save", b"--no-restore", b"--no-init-file", b"--no-readline", b"--slave"]
        ctypes.c_int.in_dll(r, "R_SignalHandlers").value = 0
        r.Rf_initialize_R(len(words), (ctypes.c_char_p * len(words))(*words))
        ctypes.c_int.in_dll(r, "R_Interactive").value = 0
        r.setup_Rmainloop()
        pointer = ctypes.c_void_p
        for name, kinds in (
            ("Rf_mkString", [ctypes.c_char_p]), ("Rf_protect", [pointer]), ("VECTOR_ELT", [pointer, ctypes.c_ssize_t]),
            ("R_ParseVector", [pointer, ctypes.c_int, pointer, pointer]), ("R_tryEval", [pointer] * 3),
        ):  # fmt: skip
            getattr(r, name).argtypes, getattr(r, name).restype = kinds, pointer

    def _evaluate(self, expression: str) -> None:
        r, status = self._r, ctypes.byref(ctypes.c_int())
        nothing, world = (ctypes.c_void_p.in_dll(r, name) for name in ("R_NilValue", "R_GlobalEnv"))
        parsed = r.Rf_protect(r.R_ParseVector(r.Rf_protect(r.Rf_mkString(expression.encode())), 1, status, nothing))
        r.R_tryEval(r.VECTOR_ELT(parsed, 0), world, status)
        r.Rf_unprotect(2)

    def run(self, path: str) -> None:
        self._evaluate('.toolmaker("{}")'.format("".join(map("\\x{:02x}".format, os.fsencode(path)))))

    def explained(self, message: str) -> str:
        missing = re.search(r"there is no package called .([\w.]+).", message)
        if missing:
            first = "".join(re.findall(r"\A(could not find .*)", message))
            return (
                "{}{}. If {} is from Bioconductor, allow its channel with TOOLMAKER_CONDA_CHANNELS=conda-forge,bioconda "
                "and make the tool again.".format(first and first + ": ", missing.group(0), missing.group(1))
            )
        return super().explained(message)
