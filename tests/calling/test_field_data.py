"""AnnData and graphs, and what holds for every optional library. The other types are in test_field_data_versions.py."""

import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from support.fields import RUN, built
from support.repositories import write

from jupyter_toolmaker import Tool, make
from jupyter_toolmaker.core.settings import current_settings
from jupyter_toolmaker.core.spec.annotations import as_declared
from jupyter_toolmaker.core.spec.functions import function_spec
from jupyter_toolmaker.errors import ArgumentError, ToolWarning
from jupyter_toolmaker.making.evidence.cases import Cases
from jupyter_toolmaker.making.evidence.comparing import distance
from jupyter_toolmaker.making.evidence.variations import other_values
from jupyter_toolmaker.sandbox.guest import codec
from jupyter_toolmaker.sandbox.guest.json_values import jsonable

pytestmark = pytest.mark.filterwarnings("error::jupyter_toolmaker.errors.ToolWarning")


@pytest.fixture(scope="module")
def graphs(cache):
    tool = make(None, RUN, with_="networkx==2.6.3", python="3.12")
    yield tool
    tool.close()


def test_an_anndata_keeps_every_part():
    cells = built("anndata")
    copy = codec.copy_of(cells, "cells", exact=True)
    assert copy.obs.equals(cells.obs) and copy.obs.kind.dtype == cells.obs.kind.dtype
    assert (copy.X.dtype, copy.obsp["distances"].format, copy.raw.shape) == (np.float64, "csc", (3, 2))
    assert repr(copy) == repr(cells) and jsonable(copy) == jsonable(cells)


@pytest.mark.parametrize(
    "change",
    [
        "X.data[0] = 9", "obs['n'] = 0", "var['mt'] = False", "layers['counts'][0] = 7", "obsm['X_pca'][0] = 7",
        "varm['PCs'][0] = 7", "obsp['distances'].data[0] = 7", "varp['corr'][0] = 7", "uns['pca']['x'] = 1",
        "raw = None", "var_names = ['p', 'q']",
    ],
)  # fmt: skip
def test_two_anndata_differ_in_any_part(change):
    one, other = built("anndata"), built("anndata")
    assert distance(one, other) == 0
    exec("other." + change)
    assert distance([one], [other]) > 0.1 and json.dumps(jsonable(one), allow_nan=False) != json.dumps(jsonable(other))


def test_a_backed_anndata_is_refused():
    import anndata

    with pd.option_context("future.infer_string", False):  # not every anndata can write pandas' own text
        anndata.AnnData(np.ones((2, 2))).write_h5ad("cells.h5ad")
    with pytest.raises(codec.CodecError, match=r"cells is backed by a file. Load it with \.to_memory"):
        codec.copy_of(anndata.read_h5ad("cells.h5ad", backed="r"), "cells")


def test_an_example_adds_its_variables_libraries():
    cases = Cases(variables={"cells": built("anndata"), "more": [built("graph")]})
    assert cases.libraries(function_spec(RUN)) == ["pandas", "numpy", "scipy", "anndata", "networkx"]


@pytest.mark.parametrize("name", ["anndata", "graph"])
def test_a_make_can_vary_them(name):
    assert distance(next(other_values(built(name))), built(name)) > 0


def test_a_polars_annotation_does_not_ask_for_pandas():
    assert as_declared([{"a": 1}], "pl.DataFrame", "table") == [{"a": 1}]


@pytest.mark.parametrize("name", ["graph", "multigraph"])
def test_a_graph_keeps_the_order_of_its_neighbours(graphs, name):
    graph = built(name)
    order = "[[list(side[n]) for n in value] for side in (value.adj, getattr(value, 'pred', value.adj))]"
    copy, seen = graphs(f"import copy; result = copy.deepcopy(value), {order}", graph)
    assert seen == eval(order, {"value": graph}) == eval(order, {"value": copy})
    assert type(copy) is type(graph) and jsonable(copy) == jsonable(graph)


def test_changes_to_a_graph_come_back(graphs):
    graph = built("graph")
    held = graph.nodes["a"]
    code = "value.nodes['a']['rank'] = 1; value.remove_node((1, 2)); value.add_edge(3, 4, weight=2); result = value"
    assert graphs(code, graph) is graph
    assert held == {"colour": "red", "rank": 1} and list(graph) == ["a", 3, 4] and graph[4][3] is graph[3][4]
    graphs("value.edges[3, 4]['weight'] = 5", graph.subgraph([3, 4]))
    assert graph[4][3] == {"weight": 5}


def test_a_callback_can_change_a_graph(graphs):
    code = "import networkx; g = networkx.path_graph(2); value(g); result = list(g.edges)"
    assert graphs(code, lambda graph: graph.add_edge(1, 2)) == [(0, 1), (1, 2)]


def test_what_is_added_to_a_graph_is_not_lost_in_silence(graphs):
    import networkx as nx

    with pytest.raises(ArgumentError, match="PlanarEmbedding, whose own behaviour cannot cross"):
        graphs("", nx.PlanarEmbedding())
    graph = nx.Graph()
    graph.layout = {}
    with pytest.warns(ToolWarning, match=r"attributes of its own \(layout\)"):
        graphs("", graph)


def test_a_wrapped_result_is_whole_only_for_a_call_that_was_given_such_a_value(graphs):
    wrapped = Tool(replace(graphs.record, spec=replace(graphs.record.spec, form="wrap")), current_settings())
    code = "import networkx; result = networkx.path_graph(2)"
    with pytest.warns(ToolWarning):
        assert wrapped(code)["adj"] == {0: {1: {}}, 1: {0: {}}}
    assert list(wrapped(code, built("graph")).edges) == list(graphs(code).edges) == [(0, 1)]
    wrapped.close()


def test_a_kernel_without_the_library_gets_a_handle(graphs, monkeypatch):
    monkeypatch.setitem(sys.modules, "networkx", None)
    monkeypatch.setitem(sys.modules, "imported_since", os)
    (graph,) = graphs("import networkx; result = [networkx.path_graph(3)]")
    assert (type(graph).__module__, list(graph.edges)) == ("jupyter_toolmaker.handles", [(0, 1), (1, 2)])


PACKAGE = {
    "lab-1.dist-info/METADATA": "Name: lab\nVersion: 1\n",
    "lab-1.dist-info/entry_points.txt": "[jupyter_toolmaker.data]\nargparse = lab.options\n",
    "lab/__init__.py": "raise SystemExit('the package is not to be imported')",
    "lab/options.py": """
        import argparse

        def encode(encoder, value, where):
            encoder.expect(value, where, argparse.Namespace)
            return {"argparse.options": [encoder.content(vars(value), where)]}

        def as_options(decoder, fields):
            return argparse.Namespace(**fields)

        def update_options(decoder, value, fields):
            value.__dict__ = fields
    """,
}
PROGRAM = f"""
from argparse import Namespace
from jupyter_toolmaker import make
from jupyter_toolmaker.sandbox.guest.json_values import jsonable

given = Namespace(a=1)
result = make(None, {RUN!r}, python="3.12")("value.b = 2; result = type(value)(c=3)", given)
print(given, result, jsonable(result))
"""


def test_another_package_adds_a_type_by_an_entry_point(tmp_path):
    paths = [str(write(tmp_path / "site", PACKAGE) or tmp_path / "site"), *sys.path]
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    done = subprocess.run([sys.executable, "-c", PROGRAM], env=variables, capture_output=True, text=True)
    assert done.stdout == "Namespace(a=1, b=2) Namespace(c=3) {'argparse.options': [{'c': 3}]}\n", done.stderr
