"""AnnData, for the codec, since anndata 0.7. Each part is an object of its own, so only those that change come back."""

import warnings
from typing import Any, Dict, List

import anndata
import numpy as np
import pandas as pd

from .decoder import Decoder
from .encoder import Encoder
from .values import CodecError

_GROUPS = ("layers", "obsm", "varm", "obsp", "varp")
_SUPPORTED = hasattr(anndata.AnnData, "obsp")


def _group(owner: Any, name: str) -> Dict[str, Any]:
    return {key: part for key, part in getattr(owner, name).items() if key is not None}  # None is X, as a layer


def _part(encoder: Encoder, part: Any, where: str) -> Any:
    """Old versions leave their own view classes in an AnnData that they have subset, where those mean nothing."""
    if type(part).__module__ != "anndata._core.views":
        return encoder.encode(part, where)
    base = next(kind for kind in type(part).__mro__ if not kind.__module__.startswith("anndata"))
    return encoder.content(np.asarray(part) if base is np.ndarray else base(part), where)


def _parts(encoder: Encoder, value: Any, where: str) -> List[Any]:
    def part(owner: Any, name: str, place: str = where) -> Any:
        return _part(encoder, getattr(owner, name), "{}.{}".format(place, name))

    def group(owner: Any, name: str, place: str = where) -> Any:
        parts = _group(owner, name).items()
        return {"dict": [[[key, _part(encoder, own, "{}.{}[{!r}]".format(place, name, key))] for key, own in parts]]}

    raw, inside = value.raw, where + ".raw"
    return [
        part(value, "X"), part(value, "obs"), part(value, "var"),
        encoder.encode(value._uns, where + ".uns"),  # before 0.9, `uns` is a wrapper around it
        [group(value, name) for name in _GROUPS],
        None if raw is None else [part(raw, "X", inside), part(raw, "var", inside), group(raw, "varm", inside)],
    ]  # fmt: skip


def encode(encoder: Encoder, value: Any, where: str) -> Any:
    if not (_SUPPORTED and isinstance(value, anndata.AnnData)):
        return NotImplemented
    encoder.expect(value, where, anndata.AnnData)
    if value.isbacked:
        raise CodecError("{} is backed by a file. Load it with .to_memory(), or use the file's path.".format(where))
    encoder.only_known(value, where, ["file"])
    if not value.is_view:
        return {"anndata.whole": _parts(encoder, value, where)}
    with encoder.copies(), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return {"anndata.whole": _parts(encoder, value.copy(), where)}


def _blank(obs: Any, var: Any) -> Any:
    return anndata.AnnData(obs=pd.DataFrame(index=obs.index), var=pd.DataFrame(index=var.index))


def _fill(value: Any, matrix: Any, obs: Any, var: Any, uns: Any, groups: List[Any], raw: Any) -> None:
    """Put these very objects in. The constructor would copy the tables and, before 0.9, round X to float32."""
    value._obs, value._var, value._uns = obs, var, uns
    if "_n_obs" in vars(value):
        value._n_obs, value._n_vars = len(obs), len(var)
    for name, group in zip(_GROUPS, groups):
        setattr(value, name, group)
    value.X = matrix
    value._raw = None
    if raw is not None:
        value._raw = anndata.Raw(value, X=raw[0], var=raw[1], varm=raw[2])
        value._raw._var = raw[1]


def as_whole(_: Decoder, matrix: Any, obs: Any, var: Any, *rest: Any) -> Any:
    if not _SUPPORTED:
        raise CodecError(
            "anndata {} has no obsp, varp or views as they are today, and 0.7 is the first that an AnnData can be sent "
            "to. Pass its X and obs, or the path of a file.".format(anndata.__version__)
        )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of repeated names, which the sender was told of
        value = _blank(obs, var)
        _fill(value, matrix, obs, var, *rest)
    return value


def update_whole(_: Decoder, value: Any, matrix: Any, obs: Any, var: Any, *rest: Any) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if value.is_view:  # as anndata does when a view is written to
            value._init_as_actual(_blank(obs, var))
        _fill(value, matrix, obs, var, *rest)


def _plain_matrix(matrix: Any) -> Any:
    if not hasattr(matrix, "tocsr"):
        return matrix
    rows = matrix.tocsr(copy=True)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    return {"shape": rows.shape, "indptr": rows.indptr, "indices": rows.indices, "data": rows.data}


def _plain_table(table: Any) -> Any:
    return {"names": table.index, "columns": {name: table[name].reset_index(drop=True) for name in table.columns}}


def plain(value: Any) -> Any:
    if not isinstance(value, anndata.AnnData):
        return NotImplemented

    def group(owner: Any, name: str) -> Any:
        return {key: _plain_matrix(part) for key, part in _group(owner, name).items()}

    found = {"X": _plain_matrix(value.X), "obs": _plain_table(value.obs), "var": _plain_table(value.var)}
    found.update({name: group(value, name) for name in _GROUPS}, uns=dict(value.uns), raw=None)
    raw = value.raw
    if raw is not None:
        found["raw"] = {"X": _plain_matrix(raw.X), "var": _plain_table(raw.var), "varm": group(raw, "varm")}
    return found
