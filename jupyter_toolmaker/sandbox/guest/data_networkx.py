"""networkx's graphs, for the codec. The order of each node's neighbours is kept, since many results depend on it."""

from typing import Any, Dict, List, Tuple

import networkx as nx

from .decoder import Decoder
from .encoder import Encoder

_KINDS: Dict[Tuple[bool, bool], Any] = {
    (False, False): nx.Graph, (True, False): nx.DiGraph, (False, True): nx.MultiGraph, (True, True): nx.MultiDiGraph,
}  # fmt: skip


def _table(graph: Any, name: str) -> Any:
    """The dict behind `node`, `adj` or `pred`, which is public before networkx 2."""
    return getattr(graph, "_" + name if hasattr(graph, "_adj") else name)


def encode(encoder: Encoder, value: Any, where: str) -> Any:
    if not isinstance(value, nx.Graph):
        return NotImplemented
    directed, multiple = value.is_directed(), value.is_multigraph()
    encoder.expect(value, where, _KINDS[directed, multiple])
    encoder.only_known(value, where, [*vars(_KINDS[directed, multiple]()), "frozen"])
    nodes, adjacent = list(_table(value, "node")), _table(value, "adj")
    position = {node: number for number, node in enumerate(nodes)}
    rows, edges, place = [], [], where + ".edges"
    for number, node in enumerate(nodes):
        rows.append([position[other] for other in adjacent[node]])
        for other in (nodes[n] for n in rows[-1] if directed or n >= number):
            data = adjacent[node][other]
            edges.append(encoder.content(dict(data), place) if multiple else encoder.encode(data, place))
    before = [[position[other] for other in _table(value, "pred")[node]] for node in nodes] if directed else []
    attributes = encoder.items([_table(value, "node")[node] for node in nodes], where + ".nodes")
    kind = [directed, multiple, bool(nx.is_frozen(value))]
    graph = encoder.encode(value.graph, where + ".graph")
    return {"networkx.graph": [kind, graph, encoder.items(nodes, where + ".nodes"), attributes, rows, before, edges]}


def _tables(directed: bool, nodes: List[Any], attributes: List[Any], rows: Any, before: Any, edges: Any) -> Any:
    adjacent: Dict[Any, Any] = {}
    remaining = iter(edges)
    for number, (node, row) in enumerate(zip(nodes, rows)):
        adjacent[node] = {
            nodes[n]: next(remaining) if directed or n >= number else adjacent[nodes[n]][node] for n in row
        }
    tables = {"node": dict(zip(nodes, attributes)), "adj": adjacent}
    if directed:
        tables["pred"] = {node: {nodes[n]: adjacent[nodes[n]][node] for n in row} for node, row in zip(nodes, before)}
    return tables


def as_graph(decoder: Decoder, kind: List[bool], *parts: Any) -> Any:
    value = _KINDS[kind[0], kind[1]]()
    update_graph(decoder, value, kind, *parts)
    return value


def update_graph(_: Decoder, value: Any, kind: List[bool], graph: Any, *parts: Any) -> None:
    tables = _tables(kind[0], *parts)
    value.graph = graph
    if nx.is_frozen(value):  # its structure cannot have changed, and it may be a view of another graph
        return
    for name, content in tables.items():
        _table(value, name).clear()
        _table(value, name).update(content)
    getattr(value, "__networkx_cache__", {}).clear()
    if kind[2]:
        nx.freeze(value)


def plain(value: Any) -> Any:
    """In the node-link layout, with the attributes apart so that none can hide an `id`."""
    if not isinstance(value, nx.Graph):
        return NotImplemented
    fields = ("source", "target", "key", "attributes") if value.is_multigraph() else ("source", "target", "attributes")
    edges = value.edges(keys=True, data=True) if value.is_multigraph() else value.edges(data=True)
    return {
        "directed": value.is_directed(), "multigraph": value.is_multigraph(), "graph": value.graph,
        "nodes": [{"id": node, "attributes": data} for node, data in value.nodes(data=True)],
        "edges": [dict(zip(fields, edge)) for edge in edges],
    }  # fmt: skip


def smaller(value: Any) -> Any:
    return value.subgraph(list(value)[: len(value) * 2 // 3]).copy()
