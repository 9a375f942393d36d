"""Networks from files: edge lists, adjacency matrices, GML and GraphML."""

import gzip

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp

import popout as po


@pytest.mark.parametrize(
    "text",
    [
        "Tags, May\nsource,target\na,#b\n#b,#c\n# later, perhaps\n#c,a\n",
        "# some tags\na #b\n#b #c\n#c a\n",
    ],
)
def test_hashtags_are_nodes_and_comments_are_not(file, text):
    scene = po.read(file(text))
    assert scene.names == ("a", "#b", "#c") and scene.affinity().nnz == 6


@pytest.mark.parametrize(
    "text",
    [
        "source,target,weight\nNA,007,2\n007,c d,1\n",
        "Target;SOURCE;Weight\n007;NA;2\nNA;007;2,0\nc d;007;1\n",
        "NA\t007\t2\n007\tc d\t1\nc d\t007\t1\n007\tNA\t2\n",
    ],
)
def test_edge_lists_keep_names_and_count_an_edge_once(file, text):
    scene = po.read(file(text), "graph")
    order = [scene.names.index(name) for name in ("NA", "007", "c d")]
    np.testing.assert_array_equal(
        scene.affinity().toarray()[order][:, order], [[0, 2, 0], [2, 0, 1], [0, 1, 0]]
    )


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("node1,node2\nann,bo\nbo,cy\n", ("ann", "bo", "cy")),
        ("a,b,weight\nann,bo,1\nbo,cy,2\n", ("ann", "bo", "cy")),
        ("node1,node2\nnode2,node3\n", ("node1", "node2", "node3")),
    ],
)
def test_edge_lists_under_other_headers(file, text, names):
    assert po.read(file(text)).names == names


def test_directed_edges(file):
    assert po.read(file("source,target,weight\n0,1,2\n1,0,5\n")).affinity().toarray().tolist() == [
        [0, 2],
        [5, 0],
    ]
    assert po.read(file("source,target\n10,9\n"), directed=True).affinity().toarray().tolist() == [
        [0, 0],
        [1, 0],
    ]


def same_graph(scene, graph):
    nodes = {str(node): node for node in graph}
    assert sorted(map(str, scene.names)) == sorted(nodes)
    wanted = nx.to_numpy_array(graph, [nodes[str(name)] for name in scene.names])
    np.testing.assert_array_equal(scene.affinity().toarray(), wanted)


CLUB = nx.karate_club_graph()


BARE_CLUB = nx.Graph(list(CLUB.edges))


def edge_lines(form):
    return "".join(form.format(a, b) + "\n" for a, b in CLUB.edges)


@pytest.mark.parametrize("head", ["src,dst", "SRC,Dest", "# FromNodeId,ToNodeId"])
def test_numbered_edges_under_a_usual_header(file, head):
    same_graph(po.read(file(f"{head}\n" + edge_lines("{},{}"))), BARE_CLUB)


@pytest.mark.parametrize(
    "text",
    [
        edge_lines("{},{}"),
        "u,v\n" + edge_lines("{},{}"),
        "user,friend\n" + edge_lines("7{:02}0000,7{:02}0000"),
        "Person,Friend,Strength\n" + edge_lines("p{},p{},2"),
    ],
    ids=["bare", "unusual names", "far apart", "named"],
)
def test_rows_that_may_be_edges_need_the_option(file, text):
    with pytest.raises(po.InputError, match="--as graph or --as points"):
        po.read(file(text))
    assert po.read(file(text), "graph").affinity().nnz == 2 * len(CLUB.edges)


def test_whole_coordinates_are_not_taken_for_edges(file):
    for seed, (count, top) in enumerate([(30, 5), (100, 100), (300, 100), (500, 4000)]):
        points = np.random.default_rng(seed).integers(top, size=(count, 2))
        text = pd.DataFrame(points, columns=["a", "b"]).to_csv(index=False)
        np.testing.assert_array_equal(po.read(file(text)).coordinates, points)


def test_names_that_may_be_a_header_need_the_option(file, cli):
    path = file("Person,Friend\nann,bo\nbo,cy\ncy,ann\n")
    status, _, error = cli("groups", path, "-o", "out.csv")
    assert status == 2 and error.count("\n") == 1 and "line 1" in error and "--header" in error
    for option, more in (("--header", []), ("--no-header", ["Person", "Friend"])):
        assert cli("groups", path, option, "-o", "out.csv")[0] == 0
        assert pd.read_csv("out.csv")["node"].tolist() == [*more, "ann", "bo", "cy"]


def test_pandas_names_above_edges_add_no_node(file):
    text = (pd.DataFrame(list(CLUB.edges)) + 1).to_csv(index=False)
    with pytest.raises(po.InputError, match="--header"):
        po.read(file(text), "graph")
    assert po.read(file(text), "graph", header=True).names == tuple(range(1, 35))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("#ai #ml\n#ml #data\n", ("#ai", "#ml", "#data")),
        ("# tags\n#ai #ml\nann bo\nbo cy\n", ("#ai", "#ml", "ann", "bo", "cy")),
        ("#ai #ml 2\nann #ai 1\n", ("#ai", "#ml", "ann")),
        ("#ai\tann\nann\tbo\n", ("#ai", "ann", "bo")),
        ("#made by hand\nann bo 1\nbo cy 2\n", ("ann", "bo", "cy")),
        ("% sym unweighted\n% 2 3 3\n1 2 \n2 3 \n", (1, 2, 3)),
    ],
)
def test_a_first_edge_of_hashtags_is_no_comment(file, text, names):
    for name in ("tags.edges", "tags.txt")[: 1 + isinstance(names[0], str)]:
        assert po.read(file(text, name)).names == names


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Zo\u00eb,bo\nZoe\u0308,cy\n", ("Zo\u00eb", "bo", "cy")),
        ("source,target\n1,2.0\n2,3.0\n", (1, 2, 3)),
        ("source,target\n1.0e+01,2.0e+00\n2,3\n", (2, 3, 10)),
        ("10.0.0.1,10.0.0.2\n10.0.0.2,10.0.0.10\n", ("10.0.0.1", "10.0.0.2", "10.0.0.10")),
    ],
)
def test_one_name_in_two_spellings_is_one_node(file, text, names):
    assert po.read(file(text)).names == names


@pytest.mark.parametrize("graph", [CLUB, BARE_CLUB, nx.les_miserables_graph()])
@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("g.edges", nx.write_edgelist),
        ("g.txt", nx.write_edgelist),
        ("g.csv", lambda graph, path: nx.write_edgelist(graph, path, delimiter=",")),
        ("g.gml", nx.write_gml),
        ("g.GraphML", nx.write_graphml),
        ("g.csv", lambda graph, path: nx.to_pandas_edgelist(graph).to_csv(path)),
        ("g.csv", lambda graph, path: nx.to_pandas_adjacency(graph, dtype=int).to_csv(path)),
        ("g.csv", lambda graph, path: nx.to_pandas_adjacency(graph).iloc[::-1].to_csv(path)),
    ],
)
def test_graphs_as_networkx_and_pandas_write_them(tmp_path, graph, name, write):
    write(graph, tmp_path / name)
    same_graph(po.read(tmp_path / name), graph)


def test_other_attributes_of_an_edge_are_no_weight(file):
    text = "a b {'kind': 'x, y', 'weight': np.float64(2.5)}\nb c {'since': 1999}\n"
    assert po.read(file(text, "g.edges")).affinity().data.tolist() == [2.5, 2.5, 1, 1]


def test_gml_keeps_lone_nodes_directions_and_values(file, cli):
    nodes = 'node [ id 7 label "Zo\u00eb" ] node [ id 8 label "bo" ] node [ id 9 label "cy" ]'
    path = file(f"graph [ directed 1 {nodes} edge [ source 7 target 8 value 3 ] ]", "g.gml")
    assert po.read(path).affinity().toarray().tolist() == [[0, 3, 0], [0, 0, 0], [0, 0, 0]]
    assert cli("groups", path, "-o", "out.csv")[0] == 0
    assert pd.read_csv("out.csv")["node"].tolist() == ["Zo\u00eb", "bo", "cy"]
    for name in ("cut.gml", "cut.graphml"):
        status, _, error = cli("groups", file("graph [ node [", name), "-o", "out.csv")
        assert status == 2 and error.count("\n") == 1 and name in error


def test_an_adjacency_without_an_index_and_a_packed_matrix(file, tmp_path):
    frame = nx.to_pandas_adjacency(CLUB, dtype=int)
    same_graph(po.read(file(frame.to_csv(index=False)), "graph"), CLUB)
    scipy.io.mmwrite(tmp_path / "g.mtx", sp.coo_array(frame.to_numpy()))
    packed = file(gzip.compress((tmp_path / "g.mtx").read_bytes()), "g.mtx.gz")
    np.testing.assert_array_equal(po.read(packed).affinity().toarray(), frame)


@pytest.mark.parametrize(
    "text",
    [
        '"from" "to" "weight"\n"1" "a" "b" 1\n"2" "b" "c" 1\n',
        '"V1" "V2"\n"1" "a" "b"\n"2" "b" "c"\n',
        '"a" "b" "c"\n"a" 0 1 0\n"b" 1 0 1\n"c" 0 1 0\n',
    ],
)
def test_graphs_as_r_writes_them(file, text):
    same_graph(po.read(file(text, "r.txt")), nx.path_graph("abc"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("separator", ",;\t")
def test_csv_as_excel_saves_it(file, encoding, separator):
    text = "source,target\r\nM\u00fcller,\u00c9va\r\n\u00c9va,2\u20ac\r\n".replace(",", separator)
    assert po.read(file(text.encode(encoding))).names == ("M\u00fcller", "\u00c9va", "2\u20ac")


@pytest.mark.parametrize("form", [nx.Graph, nx.to_pandas_adjacency])
def test_repulsion_is_matched_by_name(form):
    path, foes = nx.path_graph("abcd"), nx.Graph([("d", "a")])
    wanted = nx.to_numpy_array(path) - np.eye(4, k=3) - np.eye(4, k=-3)
    for repulsion in (foes, nx.compose(foes, nx.empty_graph("cb"))):
        for scene in (
            po.Graph(form(path), form(repulsion)),
            po.Graph(form(path), form(repulsion), names=range(4)),
            po.Graph(nx.to_numpy_array(path), form(repulsion), names="abcd"),
            po.Graph(
                nx.to_numpy_array(path),
                form(nx.relabel_nodes(repulsion, dict(zip("abcd", range(4), strict=True)))),
            ),
        ):
            np.testing.assert_array_equal(scene.affinity().toarray(), wanted)
    with pytest.raises(po.InputError, match="node 'z'"):
        po.Graph(form(path), form(nx.Graph([("a", "z")])))


def test_an_edges_file_may_begin_with_a_lone_pair(file):
    edges = "cid dan\ndan eve\neve cid\n"
    assert po.read(file(f"ann bob\n{edges}", "g.edges")).names[:3] == ("ann", "bob", "cid")
    with pytest.raises(po.InputError, match="--header"):
        po.read(file(f"Person Friend\n{edges}", "g.edges"))


@pytest.mark.parametrize("key", ["value", "Weight", "similarity", "since"])
def test_networkx_weights_by_any_of_their_names(tmp_path, key):
    nx.write_edgelist(nx.Graph([("a", "b", {key: 20}), ("b", "c", {})]), tmp_path / "g.edgelist")
    scene, is_weight = po.read(tmp_path / "g.edgelist"), key != "since"
    assert scene.affinity().data.tolist() == [20 if is_weight else 1] * 2 + [1, 1]
    assert scene.source.notes[0].endswith(key.lower() if is_weight else "equal weights")


@pytest.mark.parametrize("text", ["a b\nb sum\nsum a\n", "a b 1\nb c 2\ntotal a 3\n"])
def test_a_node_may_be_named_like_a_total(file, text):
    assert po.read(file(text, "g.edges")).affinity().nnz == 6


@pytest.mark.parametrize("data", [True, False])
def test_names_with_spaces_between_spaces_are_named_as_the_cause(tmp_path, data):
    nx.write_edgelist(graph := nx.davis_southern_women_graph(), tmp_path / "g.edges", data=data)
    with pytest.raises(po.InputError, match=r"line 1 .*if names hold spaces"):
        po.read(tmp_path / "g.edges")
    nx.write_edgelist(graph, tmp_path / "g.edges", delimiter="\t", data=data)
    same_graph(po.read(tmp_path / "g.edges"), graph)


def test_coordinates_beside_a_source_and_a_target(file):
    path = file("x,y,source,target\n1.5,2,a,b\n3,4,b,c\n")
    with pytest.raises(po.InputError, match="--as graph or --as points"):
        po.read(path)
    for scene in (po.read(path, "points"), po.read(path, columns="x,y")):
        assert scene.coordinates.tolist() == [[1.5, 2], [3, 4]]
    for scene in (po.read(path, "graph"), po.read(path, columns="source,target")):
        assert scene.names == ("a", "b", "c")


def test_a_guessed_encoding_is_noted(file):
    text = "source,target\r\nM\u00fcller,b\r\nb,c\r\n"
    assert "windows-1252" in po.read(file(text.encode("cp1250"))).source.notes[1]
    assert len(po.read(file(text)).source.notes) == 1


def test_a_matrix_whose_sides_spell_a_name_differently(file):
    text = ",Zo\u00eb,bo,cy,di\nbo,1,0,2,0\n{},0,1,0,0\ncy,0,2,0,3\ndi,0,0,3,0\n"
    assert po.read(file(text.format("Zoe\u0308"))).affinity().toarray()[0].tolist() == [0, 1, 0, 0]
    with pytest.raises(po.InputError, match="the row 'Zoe' has no column"):
        po.read(path := file(text.format("Zoe")))
    assert po.read(path, "points").coordinates.shape == (4, 4)
