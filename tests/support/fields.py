"""Values of the optional libraries, as source, so that no test module imports those libraries when it is collected."""

import textwrap

RUN = """
def run(code, value=None):
    scope = {"value": value}
    exec(code, scope)
    return scope.get("result")
"""
SOURCES = {
    "anndata": """
        import anndata, scipy.sparse
        obs = pd.DataFrame({"kind": pd.Categorical(list("aab"), list("bac"), True), "n": pd.array([1, None, 3], "Int64")}, list("xyz"))
        value = anndata.AnnData(scipy.sparse.csr_matrix(np.arange(6.0).reshape(3, 2) / 7), obs, pd.DataFrame({"mt": [True, False]}, ["g", "h"]))
        value.raw = value
        value.layers["counts"] = np.arange(6).reshape(3, 2)
        value.obsm["X_pca"], value.obsm["table"] = np.ones((3, 2)), pd.DataFrame({"a": [1.0, 2, 3]}, list("xyz"))
        value.varm["PCs"], value.varp["corr"] = np.ones((2, 4)), np.eye(2)
        value.obsp["distances"] = scipy.sparse.csc_matrix(np.eye(3))
        value.uns["pca"] = {"variance": np.array([2.0, 1.0]), "params": {"solver": None}}
    """,
    "graph": """
        import networkx as nx
        value = nx.Graph(name="roads")
        value.add_nodes_from(["a", (1, 2), 3], colour="red")
        value.add_edges_from([(3, (1, 2)), (3, "a"), ("a", "a")], weight=0.5)
    """,
    "multigraph": """
        import networkx as nx
        value = nx.MultiDiGraph()
        value.add_nodes_from([0, 1, 2])
        value.add_edges_from([(2, 0, "road", {"km": [1]}), (1, 0, 0, {}), (2, 0, "rail", {})])
    """,
    "dataset": """
        import xarray as xr
        value = xr.Dataset(
            {"tas": (("time", "site"), np.arange(6.0).reshape(3, 2), {"units": "K"}), "count": 3},
            {"time": pd.date_range("2020-01-01", periods=3), "site": ["a", "b"], "lat": ("site", [1.5, 2.5]), "height": 2.0},
            {"title": "run"},
        )
        value.tas.encoding["dtype"] = np.dtype("f4")
    """,
    "stacked": """
        import xarray as xr
        value = xr.DataArray(np.arange(4).reshape(2, 2), {"x": [1, 2], "y": ["a", "b"]}, name="v").stack(z=["x", "y"])
    """,
    "calendar": """
        import cftime, xarray as xr
        value = xr.DataArray([1.0, 2.0], {"time": [cftime.Datetime360Day(2000, 2, 29), cftime.Datetime360Day(2000, 2, 30)]})
    """,
    "shapes": """
        from shapely import geometry as g
        value = [g.Point(1, 2, 3), g.Point(), g.box(0, 0, 1, 1), g.box(0, 0, 1, 1).exterior, g.MultiPoint([(0, 0), (1, 1)])]
    """,
    "map": """
        import geopandas as gpd
        from shapely import geometry as g
        shapes = gpd.GeoSeries([g.LineString([(0, 0), (1, 1)]), None], crs=4326)
        value = gpd.GeoDataFrame({"n": [1, 2], "shape": shapes, "centre": gpd.GeoSeries([g.Point(0, 0)] * 2, crs=3857)}, geometry="shape")
        value = [value, shapes]
    """,
    "arrow": """
        import pyarrow as pa
        table = pa.table({"n": [1, None], "s": pa.array(["a", "b"]).dictionary_encode(), "l": [[1.5], []]}, metadata={"k": "v"})
        value = [table, table.to_batches()[0], table["n"], pa.array(["x", None])]
    """,
    "polars": """
        import datetime, polars as pl
        table = pl.DataFrame({"n": [1, None], "s": ["a", "é"], "d": [datetime.date(2020, 1, 1), None], "l": [[1.5], []]})
        value = [table.with_columns(pl.col("s").cast(pl.Categorical).alias("c")), table["n"]]
    """,
    "images": """
        from PIL import Image, TiffImagePlugin
        colour = Image.fromarray(np.arange(18, dtype="u1").reshape(2, 3, 3))
        colour.info["dpi"] = (TiffImagePlugin.IFDRational(72), 72)
        value = [colour, colour.convert("1"), colour.convert("F"), Image.fromarray(np.array([[1, 60000]], "u2"))]
    """,
    "astropy": """
        from astropy import units as u
        value = [np.arange(3.0) * u.km / u.s, 2 * u.Hz**0.5, u.Quantity([1], u.imperial.mile, dtype=int), u.Unit(1 / 3 * u.m)]
    """,
    "pint": """
        import pint
        u = pint.UnitRegistry()
        value = [np.arange(3.0) * u.km / u.s, u.Quantity(20, "degC"), u.newton]
    """,
    "record": """
        from Bio import Seq, SeqFeature as f, SeqRecord
        value = SeqRecord.SeqRecord(Seq.Seq("ACGTAC"), "id1", "n", "a gene", ["db:1"], letter_annotations={"phred_quality": [9] * 6})
        value.annotations["references"] = [f.Reference()]
        place = f.FeatureLocation(f.BeforePosition(0), 2, 1) + f.FeatureLocation(3, 5, 1)
        value.features.append(f.SeqFeature(place, type="CDS", qualifiers={"gene": ["x"]}))
    """,
}


def built(name):
    scope = {}
    exec("import numpy as np, pandas as pd\n" + textwrap.dedent(SOURCES[name]), scope)
    return scope["value"]
