"""Today's libraries in the kernel, against old releases in a sandbox. These need the extra `test-data`."""

import json
import textwrap
from contextlib import closing

import numpy as np
import pytest
from support.fields import RUN, SOURCES, built

from jupyter_toolmaker import make
from jupyter_toolmaker.errors import ArgumentError, ToolWarning
from jupyter_toolmaker.making.evidence.comparing import distance
from jupyter_toolmaker.making.evidence.variations import other_values
from jupyter_toolmaker.sandbox.guest import codec
from jupyter_toolmaker.sandbox.guest.json_values import jsonable

pytestmark = [pytest.mark.full, pytest.mark.filterwarnings("error::jupyter_toolmaker.errors.ToolWarning")]
COPY = "import copy; result = copy.deepcopy(value)"


def _tool(**options):
    tool = make(None, RUN, **options)
    yield tool
    tool.close()


@pytest.fixture(scope="module")
def old(cache):
    packages = "anndata networkx xarray cftime geopandas pyarrow pillow astropy pint biopython"
    yield from _tool(date="2021-05-17", python="3.8", with_=packages.split())


@pytest.fixture(scope="module")
def of_2022(cache):
    yield from _tool(date="2022-10-01", python="3.9", with_=["polars", "numpy"], conda="pytorch-cpu<1.13")


@pytest.fixture(scope="module")
def of_2019(cache):
    yield from _tool(date="2019-10-01", python="3.6", with_=["anndata", "networkx==1.11"])


@pytest.fixture(scope="module")
def new_torch(cache):
    yield from _tool(python="3.12", with_="numpy", conda=["pytorch-cpu", "nomkl"])


@pytest.mark.parametrize("name", SOURCES)
def test_a_value_goes_to_an_old_library_and_comes_back(request, name):
    tool, value = request.getfixturevalue("of_2022" if name == "polars" else "old"), built(name)
    code = {
        "polars": "result = [v.clone() for v in value]",
        "pint": "result = [v.to(v.units) for v in value[:2]] + value[2:]",
    }
    outcome = tool.run([code.get(name, COPY), value], {})
    assert (outcome.changed, outcome.notes) == ([], [])
    assert json.dumps(jsonable(outcome.result), allow_nan=False) == json.dumps(jsonable(value))
    for one, other in zip(*(v if isinstance(v, list) else [v] for v in (value, outcome.result)), strict=True):
        assert type(one) is type(other) and " at 0x" not in str(jsonable(one))
        assert not hasattr(one, "equals") or one.equals(other)
        assert name == "shapes" or all(distance(one, varied) > 0 for varied in other_values(one))


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("anndata", "value.obs['depth'] = np.asarray(value.X.sum(axis=1)).ravel(); value.uns['pca']['k'] = 2"),
        ("anndata", "value.X.data[:] = np.log1p(value.X.data); value.obsm['X_umap'] = np.zeros((3, 2)); del value.layers['counts']"),
        ("anndata", "value.X = value.X.toarray(); value.raw = None; value.var_names = ['p', 'q']"),
        ("anndata", "del value.obsm['table']; value.obs_names = list('klm')"),
        ("dataset", "value['tas'] += 1; value['new'] = 'site', [1, 2]; value.attrs['by'] = 'me'; del value['count']"),
        ("dataset", "value.tas.attrs['units'] = 'C'; value.coords['site'] = ['c', 'd']"),
        ("stacked", "value[0] = 9; value.name = 'w'; value.attrs['a'] = 1"),
        ("map", "value[0]['m'] = 5; value[0].set_geometry('centre', inplace=True)"),
        ("map", "value[0].set_crs(3035, inplace=True, allow_override=True); value[1].iloc[1] = value[0].centre[0]"),
        ("images", "value[0].putpixel((0, 0), (9, 9, 9)); value[2].thumbnail((1, 1), 0)"),
        ("astropy", "value[0] *= value[0].unit"),
        ("pint", "value[0].ito('m/s'); value[1].ito('K')"),
        ("record", "value.id = 'x'; value.features[0].qualifiers['gene'].append('y'); value.features[0].location.strand = -1"),
        ("polars", "value[0].drop_in_place('s'); value[1][0] = 5"),
    ],
)  # fmt: skip
def test_a_change_in_place_is_what_it_is_natively(request, name, change):
    tool, value, native = request.getfixturevalue("of_2022" if name == "polars" else "old"), built(name), built(name)
    exec(change, {"value": native, "np": np})
    assert tool(f"import numpy as np; {change}; result = value", value) is value
    assert distance(value, native) < 1e-12 < distance(value, built(name))


def test_only_the_changed_parts_of_an_anndata_are_replaced(old):
    cells = built("anndata")
    matrix, obs, kinds = cells.X, cells.obs, list(cells.obs.dtypes)
    assert (
        old("value.obsm['new'] = value.X.toarray(); value.obs['a'] = 1; result = str(value.X.dtype)", cells)
        == "float64"
    )
    assert cells.X is matrix and cells.obs is obs and list(obs.dtypes) == [*kinds, np.int64]


def test_an_anndata_is_filtered_in_place(old):
    cells = built("anndata")
    old("value._inplace_subset_obs([0, 2])", cells)
    assert list(cells.obs_names) == ["x", "z"] and cells.obsp["distances"].shape == cells.raw.shape == cells.shape


def test_a_view_that_is_changed_becomes_an_anndata_of_its_own(old):
    cells = built("anndata")
    view = cells[:2]
    assert old("result = value[1:]", view).obs_names.tolist() == ["y"] and view.is_view
    old("value.obs['a'] = 1", view)
    assert not view.is_view and view.obs["a"].tolist() == [1, 1] and distance(cells, built("anndata")) == 0


def test_a_change_to_a_datasets_variable_reaches_the_dataset(old):
    data = built("dataset")
    kind = data.time.dtype
    assert old("value[0] = -1; value.attrs['a'] = 1; result = str(value.encoding['dtype'])", data.tas) == "float32"
    old("value.attrs['b'] = 1", data)
    assert data.tas[0, 0] == -1 and data.tas.attrs["a"] == 1 and data.time.dtype == kind


def test_a_quantity_stays_an_array_for_a_call_that_was_given_none(old):
    with pytest.warns(ToolWarning, match="came back as a plain ndarray"):
        assert type(old("from astropy import units; result = [1, 2] * units.m")) is np.ndarray
    assert type(codec.copy_of(built("astropy")[0], "an exported program's result")) is np.ndarray


@pytest.mark.parametrize(("returns", "unit"), [("", "2 * value.unit"), (" -> 'Quantity'", "2 * m")])
def test_an_example_and_a_call_get_a_quantity_if_they_ask(returns, unit):
    length = built("astropy")[0]  # the example reads it
    example = f">>> type(twice({'None' if returns else 'length'})).__name__\n    'Quantity'"
    code = f'def twice(value){returns}:\n    """\n    {example}\n    """\n    from astropy.units import m\n    return {unit}'
    with closing(make(None, code, date="2021-05-17", python="3.8", with_="astropy")) as tool:
        assert type(tool(None if returns else length)) is type(length)


def test_a_pint_result_is_in_the_callers_registry(old):
    speed = built("pint")[0]
    assert (old("result = value * 2", speed) + speed).magnitude.tolist() == [0, 3, 6]


def test_a_palette_is_kept(old):
    image = built("images")[0].convert("P")
    assert old("result = value.convert('RGB')", image).tobytes() == image.convert("RGB").tobytes()


def test_an_image_from_a_file_says_what_it_leaves_behind(old):
    from PIL import Image

    built("images")[1].save("a.png")
    with pytest.warns(ToolWarning, match="PngImageFile, so it crossed as a plain Image"), Image.open("a.png") as image:
        old("value.putpixel((0, 0), 255)", image)
        assert image.getpixel((0, 0)) == 255


@pytest.mark.parametrize(
    ("source", "named"),
    [
        ("import pyarrow as pa; value = pa.table({'v': pa.array(['a'], pa.string_view())})", "column `v`, of type string_view"),
        ("import shapely; value = shapely.from_wkt('POINT M (1 2 3)')", "shapely 1.7.1 has no M coordinates"),
        ("import astropy.units as u; value = 1 * u.Qm", "astropy 4.2.1 has no unit Qm"),
        ("import astropy.coordinates as c; value = c.Angle('1d')", "Angle, whose own behaviour cannot cross"),
        ("import pint; u = pint.UnitRegistry(); u.define('dog = 7 * year'); value = 1 * u.dog", "has no unit dog"),
        ("import xarray, pandas; value = xarray.Dataset({'c': ('x', pandas.Categorical(['a']))})", "cannot hold `c` as category"),
        ("import xarray; value = xarray.Dataset(coords={'a': ('x', [1])}).set_xindex('a')", r"\['a'\] is not indexed as"),
        ("from Bio.Seq import Seq; value = Seq(None, 3)", "has letters that are not defined"),
        ("import polars as pl; value = pl.Series('e', ['a'], pl.Enum(['a']))", "column `e`.* Enum"),
        ("import polars as pl; value = pl.Series('o', [object()])", "has Python objects in `o`"),
    ],
)  # fmt: skip
def test_what_an_old_library_cannot_hold_is_named(request, source, named):
    exec(source, scope := {})
    with pytest.raises(ArgumentError, match=named):
        request.getfixturevalue("of_2022" if "polars" in source else "old")("", scope["value"])


def test_libraries_of_2019(of_2019):
    with pytest.raises(ArgumentError, match=r"anndata 0\.6\S+ has no obsp"):
        of_2019("", built("anndata"))
    graph = built("multigraph")
    assert of_2019("value.add_edge(1, 2); result = value.predecessors(0)", graph) == [2, 1] and graph.has_edge(1, 2)


# PyPI's torch brings CUDA, so the kernel has none: one sandbox takes its part, and the test carries the bytes.
TENSORS = """
    import torch
    from _toolmaker import changes, codec, values
    def tensors():
        weights = torch.nn.Parameter(torch.ones(2))
        (weights * 3).sum().backward()
        return [torch.arange(6).reshape(2, 3).T, torch.tensor([1.5], dtype=torch.bfloat16), torch.tensor(True), torch.zeros(0, 2), weights]
    def same(a, b):
        return type(a) is type(b) and a.dtype == b.dtype and a.requires_grad == b.requires_grad and torch.equal(a, b)
"""


def _with_tensors(tool, code, value=None):
    return tool(textwrap.dedent(TENSORS) + textwrap.dedent(code), value)


def test_tensors_cross_between_versions(of_2022, new_torch):
    for sender, receiver in ((of_2022, new_torch), (new_torch, of_2022)):
        sent = _with_tensors(sender, "result = codec.packed({'': tensors()}, exact=True)")
        code = "got = codec.unpacked(value)['']; result = all(map(same, got, tensors())), got[-1].grad.tolist()"
        assert _with_tensors(receiver, code, sent) == (True, [3, 3])


def test_a_tensor_is_changed_in_place_and_a_graph_is_named(new_torch):
    code = """
        mine, theirs = torch.zeros(2, requires_grad=True), torch.zeros(2, requires_grad=True)
        watch, row = changes.Watch({0: theirs}), mine.detach()[:1]
        theirs.data.add_(2); (theirs * theirs).sum().backward()
        encoder = codec.Encoder(exact=True)
        node = changes.new_content(encoder, theirs, "it")
        changes.update(mine, codec.Decoder(list(map(bytearray, encoder.buffers))).decode(node), [])
        (noting := codec.Encoder()).encode(mine * 2, "result")
        result = list(watch.changed()), row.tolist(), mine.grad.tolist(), list(noting.notes.values())
    """
    changed, row, gradient, (note,) = _with_tensors(new_torch, code)
    assert (changed, row, gradient) == ([0], [2], [4, 4]) and note.endswith("came back as a detached tensor.")
