import gc
import gzip
import re
from unittest import mock

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp
from answers import cliques

import popout as po
from popout.files.hints import read_pairs, read_preference
from popout.files.sheets import write_table

CLEAN = [[1.5, 2], [-0.25, 1200.5], [3, 4.125], [7, 8]]


@pytest.fixture
def file(tmp_path):
    def write(text, name="table.csv"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1.5,2\n-0.25,1200.5\n3,4.125\n7,8\n",
        "1.5,2\n-0.25,1200.5\n3,4.125\n7,8",
        "\ufeffX;Y\r\n1,5;2\r\n-0,25;1.200,5\r\n3;4,125\r\n7;8\r\n",
        "sep=;\nY (mm);x (mm)\n2;1,5\n1 200,5;\u22120,25\n4,125;3\n8;7\n",
        'Survey of May, 2020\n\n x , y ,\n1.5, 2,\n-0.25,"1,200.5",\n\n3,4.125,\n7,8,\n,,\n\n',
        "# made by hand\n# x y\n  1.5   2\n -0.25  1200.5\n3 4.125\n7 8\n",
        "ID\tname\tlength\twidth\n40\tab\t1.5\t2\n17\tc "
        "d\t-.25\t1.2005e3\n3\te\t3\t4.125\n99\tf\t7\t8\n",
        "\t1.5\t2\n\t-0.25\t1200.5\n\t3\t4.125\n\t7\t8\n",
        ",0,1\n0,1.5,2.0\n1,-0.25,1200.5\n2,3.0,4.125\n3,7.0,8.0\n",
        'x,y,truth\n"1,5",2,1\n"-0,25","1200,5",1\n3,"4,125",2\n7,8,2\n',
    ],
)
def test_tables_as_people_save_them(file, text):
    np.testing.assert_array_equal(po.read(file(text)).coordinates, CLEAN)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n3,four\n5,6\n", "line 3, column 'b' holds 'four'"),
        ("x,y\n1,2\n3,4,5\n5,6\n", "line 3"),
        ("x;y\n1,234;2\n3,456;4\n", "'1,234'.*--decimal"),
        ("sample,a\n101,0.5\n205,0.1\n317,0.7\n444,0.2\n", "'sample'.*may be an id"),
        ("name,x,y\na,1,2\nb,3,4\nTotal,4,6\n", "line 4.*totals"),
        ("x,y,x\n1,2,3\n4,5,6\n", "two columns"),
        ("x;y\n1.482;20\n644;1.160\n", "'1.482'.*--decimal"),
        ("who,size\nann,four\nbo,1.5\ncy,2.5\n", "line 1 or line 2"),
        ("a,b,n/a\nb,c,1\nc,d,2\n", "line 1"),
        ("#DIV/0!,2.5\n1.5,1\n3.5,2\n", "line 1"),
        ("patient,a\n100,0.5\n200,0.1\n100,0.7\n200,0.2\n", "'patient'.*may be an id"),
        ("x,y\n", "no rows"),
        ("", "empty"),
        (bytes(range(256)), "not text"),
        ("source,target,weight\na,b,1\na,b,2\n", "line 3"),
        ("source,target,rating\na,b,1\nb,c,2\n", "'rating'"),
    ],
)
def test_what_is_ambiguous_is_named(file, text, message):
    with pytest.raises(po.InputError, match=message):
        po.read(file(text))


@pytest.mark.parametrize("bad", ["", "NaN", "n/a", "#DIV/0!", "about 2", "\uff12"])
@pytest.mark.parametrize(
    "text",
    [
        "source,target,weight\na,b,{}\nb,c,1\nc,d,2\nd,a,3\n",
        "x,y,angle\n{},1,1\n2,3,1\n4,5,0\n6,7,1\n",
        "x1,y1,x2,y2\n{},1,1,2\n2,3,1,5\n4,5,0,1\n6,7,1,3\n",
        "who,length,width\na,{},1.5\nb,2.5,1\nc,3.5,2\nd,1.5,2\n",
    ],
)
def test_a_damaged_first_row_is_reported_and_not_taken_for_a_title(file, text, bad):
    if text.startswith("who") and bad in ("", "NaN", "n/a"):
        assert po.read(file(text.format(bad))).mask.tolist() == [False, True, True, True]
        return
    with pytest.raises(po.InputError, match="line 2"):
        po.read(file(text.format(bad)))


@pytest.mark.parametrize(
    "text",
    [
        "who,length,width,note,more\na,1.5,2,,\nb,-0.25,1200.5,,\nc,3,4.125,s,t\nd,7,8,s,t\n",
        "length,width\nmm,kg\n1.5,2\n-0.25,1200.5\n3,4.125\n7,8\n",
        "Source,census\nwho,length,width\na,1.5,2\nb,-0.25,1200.5\nc,3,4.125\nd,7,8\n",
        "Rows,4\nBy,Ann\n\nlength,width\n1.5,2\n-0.25,1200.5\n3,4.125\n7,8\n",
        "name,2020,2021\na,1.5,2\nb,-0.25,1200.5\nc,3,4.125\nd,7,8\n",
        "# by Ann, May\nlength,width\n1.5,2\n-0.25,1200.5\n# then, later\n3,4.125\n7,8\n",
    ],
)
def test_the_header_is_found_and_no_row_is_lost(file, text):
    np.testing.assert_array_equal(po.read(file(text)).coordinates, CLEAN)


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


def test_spreadsheets_and_arrays(tmp_path):
    pd.DataFrame(CLEAN, columns=["X", "Y"]).to_excel(
        tmp_path / "points.xlsx", startrow=2, startcol=1
    )
    np.save(tmp_path / "points.npy", CLEAN)
    np.savez(tmp_path / "points.npz", places=CLEAN, other=[1])
    for name, columns in (("points.xlsx", None), ("points.npy", None), ("points.npz", "places")):
        np.testing.assert_array_equal(po.read(tmp_path / name, columns=columns).coordinates, CLEAN)
    graph = cliques(3, 4, link=0.5)
    scipy.io.mmwrite(tmp_path / "graph.mtx", sp.coo_array(graph), symmetry="symmetric")
    sp.save_npz(tmp_path / "graph.npz", sp.csr_array(graph))
    np.save(tmp_path / "graph.npy", graph)
    for name in ("graph.mtx", "graph.npz", "graph.npy"):
        np.testing.assert_array_equal(po.read(tmp_path / name).affinity().toarray(), graph)
    np.save(tmp_path / "wide.npy", np.random.default_rng(0).random((200, 64)))
    with pytest.raises(po.InputError, match="--as"):
        po.read(tmp_path / "wide.npy")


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


def test_a_written_table_has_one_decimal_mark(file, tmp_path):
    po.groups(po.read(file("id;x;y\n007;1.200,5;-0,25\n008;3;4\n")), k=2).save(tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().splitlines()[1].startswith("007,1200.5,-0.25,")


def test_directed_edges(file):
    assert po.read(file("source,target,weight\n0,1,2\n1,0,5\n")).affinity().toarray().tolist() == [
        [0, 2],
        [5, 0],
    ]
    assert po.read(file("source,target\n10,9\n"), directed=True).affinity().toarray().tolist() == [
        [0, 0],
        [1, 0],
    ]


def test_edgels_from_tables(file):
    for text in (
        "x,y,angle\n1,1,0.7853981634\n",
        "X,Y,Angle (deg)\n1,1,45\n",
        "x1,y1,x2,y2\n0,0,2,2\n",
    ):
        scene = po.read(file(text))
        np.testing.assert_allclose([*scene.coordinates[0], *scene.angles], [1, 1, np.pi / 4])


def test_hints_name_nodes_and_rows(file):
    graph = po.read(file("source,target\nann,bo\nbo,cy\n"))
    assert po.read_marks(file("node,label\ncy,2\nann,1\n", "marks.csv"), graph).labels.tolist() == [
        1,
        0,
        2,
    ]
    assert read_pairs("cy,bo", graph).tolist() == [[2, 1]]
    with pytest.raises(po.InputError, match="no element 'di'"):
        read_pairs("cy,di", graph)
    points = po.read(file("id,x,y\n7,0,0\n3,1,1\n5,2,2\n"))
    for text in (
        "id,label\n5,2\n7,1\n",
        "label\n1\n0\n2\n",
        "index,label\n0,1\n2,2\n",
        "x,y,label\n0,0,1\n1,1,\n2,2,2\n",
    ):
        assert po.read_marks(file(text, "marks.csv"), points).labels.tolist() == [1, 0, 2]


PEOPLE = "id,who,x,y\n1,Zo\u00eb,0,0\n2,bo,1,1\n3,cy,2,5\n4,di,2,7\n"


@pytest.mark.parametrize(
    "text",
    [
        "who,x,y,label\ndi,2,7,\ncy,2,5,2\nbo,1,1,\nZo\u00eb,0,0,1\n",
        "note,id,label\nsure,3.0,2\nsure,1.0,1\n",
        "person,label\nZoe\u0308,1\ncy,2\n",
        "who,label\nbo,\ndi,\ncy,2\nZo\u00eb,1\n",
    ],
)
def test_marks_find_their_rows_in_any_order(file, text):
    marks = po.read_marks(file(text, "marks.csv"), po.read(file(PEOPLE)))
    assert marks.labels.tolist() == [1, 0, 2, 0]


@pytest.mark.parametrize(
    "text",
    [
        "id1,id2\n1,2\n2,3\n",
        "index1,index2\n0,1\n1,2\n",
        "who_a,who_b\nZo\u00eb,bo\nbo,cy\n",
        "note,first,second\nsure,Zo\u00eb,bo\nhm,bo,cy\n",
        "Zo\u00eb,bo\nbo,cy\n",
    ],
)
def test_pairs_by_id_name_or_index(file, text):
    pairs = read_pairs(str(file(text, "pairs.csv")), po.read(file(PEOPLE)))
    assert pairs.tolist() == [[0, 1], [1, 2]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("first,second\n1,2\n2,3\n", "id1,id2 or index1,index2"),
        ("first,second\nbo,cy\nbo,ed\n", "line 3: there is no element 'ed'"),
        ("first,second,type\nbo,cy,must\nbo,di,cannot\n", "'type' varies"),
    ],
)
def test_doubtful_pairs_are_named(file, text, message):
    with pytest.raises(po.InputError, match=message):
        read_pairs(str(file(text, "pairs.csv")), po.read(file(PEOPLE)))


def test_preferences_share_the_scenes_decimal_mark_and_may_not_be_empty(file):
    scene = po.read(file(PEOPLE), decimal=",")
    given = file("id;preference\n2;1,000\n", "prefer.csv")
    assert read_preference(given, scene).tolist() == [0, 1, 0, 0]
    with pytest.raises(po.InputError, match="'preference' is empty"):
        read_preference(file("id,preference\n1,\n2,\n", "prefer.csv"), scene)


def test_written_tables_keep_rows_and_text_stays_text(file, tmp_path):
    found = po.groups(
        po.read(file("label,x,y,=note\n007,-1,0,=1+1\nb,-1.1,0,@sum\nc,9,0,+x\nd,9.1,0,ok\n")), k=2
    )
    found.save(tmp_path / "out.csv")
    found.save(tmp_path / "out.xlsx")
    written = pd.read_csv(tmp_path / "out.csv", dtype=str)
    assert list(written) == ["input_label", "x", "y", "'=note", "label", "confidence"]
    assert written.iloc[0].tolist()[:5] == ["007", "-1", "0", "'=1+1", "1"] and written[
        "label"
    ].tolist() == list("1122")
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]
    assert [(cell.value, cell.data_type) for cell in cells[:4]] == [
        ("007", "s"),
        (-1, "n"),
        (0, "n"),
        ("=1+1", "s"),
    ]
    with pytest.raises(po.InputError, match="is an input"):
        found.save(tmp_path / "table.csv")


COUNTS = np.random.default_rng(0).integers(5, 5000, (12, 3))


@pytest.mark.parametrize(
    "names", [[2019, 2020, 2021], [2020, 2010, 2000], [0, 1, 2], [0, 1], [2019, 2020]]
)
@pytest.mark.parametrize("index", [None, "", "country"])
def test_years_and_counted_names_are_a_header(file, names, index):
    frame = pd.DataFrame(COUNTS[:, : len(names)], list("abcdefghijkl"), names)
    for values in (frame, frame / 8):
        text = values.to_csv(index=index is not None, index_label=index)
        if text.startswith("2019,2020\n") and values is frame:
            # Two bare numbers within the range of the rest may be a point.
            with pytest.raises(po.InputError, match="--header"):
                po.read(file(text))
            continue
        scene = po.read(file(text))
        np.testing.assert_array_equal(scene.coordinates, values)
        assert scene.source.table.names[-1] == str(names[-1])


@pytest.mark.parametrize(
    "text",
    [
        "0,1\n0,0\n1,1\n0,1\n1,1\n",
        "country,2019,2020,2021\na,1990,1994,1999\nb,1850,1852,1851\n",
        "400,450,520\n" + "0.25,0.5,0.125\n" * 8,
        "1,2,5,10\n" + "3.5,2.5,7.25,8.5\n" * 8,
    ],
)
def test_numbers_that_may_be_a_header_need_the_option(file, text):
    with pytest.raises(po.InputError, match=r"line 1 .*--header or --no-header"):
        po.read(file(text))
    rows = text.count("\n")
    assert po.read(file(text), header=True).shape == (rows - 1,)
    assert po.read(file(text), header=False).shape == (rows,)


@pytest.mark.parametrize(
    "text", ["1,2\n3,4\n5,6\n", "ann,1950,1955\nbo,1940,1948\ncy,1962,1963\n", "0\n200\n500\n"]
)
def test_a_first_row_like_the_others_is_kept(file, text):
    assert po.read(file(text)).shape == (3,)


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


def beside_clean(name, cells):
    return pd.DataFrame(CLEAN, columns=["a", "b"]).assign(**{name: cells}).to_csv(index=False)


@pytest.mark.parametrize("name", ["zip", "Postal Code", "timestamp", "created_timestamp", "Date"])
def test_codes_and_times_are_left_out(file, name):
    scene = po.read(file(beside_clean(name, [10115, 10115, 80331.5, 20095])))
    np.testing.assert_array_equal(scene.coordinates, CLEAN)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        *((name, [7, 7, 31, 2]) for name in ("customerid", "ORDERID", "order_no", "areacode")),
        ("when", [1700000000, 1700000000, 1700000500, 1700000900]),
        ("district", ["02139", "02139", "10115", "80331"]),
    ],
)
def test_what_may_be_a_code_or_a_time_is_named(file, name, cells):
    with pytest.raises(po.InputError, match=f"'{name}'.*--columns"):
        po.read(file(beside_clean(name, cells)))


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
        '"len" "wid"\n"1" 1.5 2\n"2" -0.25 1200.5\n"5" 3 4.125\n"9" 7 8\n',
        '"len","wid"\n"a b",1.5,2\n"c",-0.25,1200.5\n"d",3,4.125\n"e",7,8\n',
        "len\twid\na\t1.5\t2\nb\t-0.25\t1200.5\nc\t3\t4.125\nd\t7\t8\n",
        "V1 V2\n1 1.5 2\n2 -0.25 1200.5\n3 3 4.125\n4 7 8\n",
        "a b\n3 1.5 2\n7 -0.25 1200.5\n19 3 4.125\n4 7 8\n",
        "a\tb\n3\t1.5\t2\n7\t-0.25\t1200.5\n19\t3\t4.125\n4\t7\t8\n",
    ],
)
def test_points_as_r_writes_them(file, text):
    np.testing.assert_array_equal(po.read(file(text, "r.txt")).coordinates, CLEAN)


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


def test_a_short_header_does_not_turn_a_measure_into_row_names(file):
    with pytest.raises(po.InputError, match="line 2 has too many cells"):
        po.read(file("a b\n10.5 2 3\n40 5 6\n70 8 9\n", "r.txt"))
    with pytest.raises(po.InputError, match="more cells than the header"):
        po.read(file("a,b\n10,2,3\n40,5,6\n70,8,9\n"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("separator", ",;\t")
def test_csv_as_excel_saves_it(file, encoding, separator):
    text = "source,target\r\nM\u00fcller,\u00c9va\r\n\u00c9va,2\u20ac\r\n".replace(",", separator)
    assert po.read(file(text.encode(encoding))).names == ("M\u00fcller", "\u00c9va", "2\u20ac")


@pytest.mark.parametrize(
    "cells",
    [
        ["$1,200", "$950", "$3,400", "$80"],
        ["$1,200", "950", "3400", "80"],
        ["3,5", "950", "3400", "80"],
        ["12 kg", "13.5 kg", "9 kg", "12 kg"],
        ["12kg", "13kg", "9", "10"],
        ["12 cups", "3 cups", "1 cup", "12 cups"],
        ["5%", "7%", "9%", "5%"],
    ],
)
def test_a_cell_with_a_unit_is_named(file, cells):
    named = re.escape(f"'cost' holds {cells[0]!r}")
    with pytest.raises(po.InputError, match=f"line 2, column {named}"):
        po.read(path := file(beside_clean("cost", cells)))
    np.testing.assert_array_equal(po.read(path, columns="a,b").coordinates, CLEAN)
    with pytest.raises(po.InputError, match=named):
        po.Points(pd.read_csv(path))


def test_a_table_of_nothing_but_units_keeps_its_header(file):
    with pytest.raises(po.InputError, match="line 2, column 'mass' holds '12 kg'"):
        po.read(file("mass,length\n12 kg,3 m\n14 kg,2 m\n9 kg,4 m\n"))


@pytest.mark.parametrize("cell", ["15.01.2024", "12 Main Street", "3rd", "10b"])
def test_text_that_begins_with_a_digit_is_left_out(file, cell):
    np.testing.assert_array_equal(po.read(file(beside_clean("more", cell))).coordinates, CLEAN)


def test_an_empty_row_of_points_keeps_its_place(file, tmp_path):
    scene = po.read(file("who,x,y\n,,\na,0,0\nb,0,1\n,,\n\nc,9,0\nd,9,1\n,,\n,,\n"))
    found = po.groups(scene, k=2)
    assert found.labels.tolist() == [0, 1, 1, 0, 2, 2]
    found.save(tmp_path / "out.csv")
    np.testing.assert_array_equal(po.read_marks(tmp_path / "out.csv", scene).labels, found.labels)
    assert read_pairs("a,d", scene).tolist() == [[1, 5]]
    assert po.read(file("x,y,angle\n1,1,0\n,,\n2,2,0\n")).shape == (2,)
    assert po.read(file("source,target\na,b\n,\nb,c\n")).shape == (3,)


def test_a_code_fence_is_skipped_and_a_workbooks_error_is_named(file, tmp_path):
    assert po.read(file("```csv\nx,y\n1,2\n3,4\n```\n")).shape == (2,)
    pd.DataFrame({"x": [1, 2, 3], "y": [4, "#DIV/0!", 6]}).to_excel(tmp_path / "t.xlsx")
    with pytest.raises(po.InputError, match="line 3, column 'y'"):
        po.read(tmp_path / "t.xlsx")


def test_classes_are_not_made_from_spellings_or_damaged_cells(file):
    scene, text = po.read(file(PEOPLE)), "id,label\n1,\u00e9\n2e+00,e\u0301\n3,b\n"
    assert po.read_marks(file(text, "m.csv"), scene, "groups").labels.tolist() == [2, 2, 1, 0]
    with pytest.raises(po.InputError, match="line 3, column 'label' holds '#DIV/0!'"):
        po.read_marks(file("id,label\n1,1\n2,#DIV/0!\n3,2\n", "m.csv"), scene, "groups")


def test_a_column_of_text_stays_text_in_a_workbook(file, tmp_path):
    scene = po.read(file("part,x,y\n1.10,0,0\n1.1,NA,1\nA1,9,0\n12,9,1\n"))
    po.groups(scene, k=2).save(tmp_path / "out.xlsx")
    parts, xs, *_ = openpyxl.load_workbook(tmp_path / "out.xlsx").active.iter_cols(values_only=True)
    assert parts == ("part", "1.10", "1.1", "A1", "12") and xs == ("x", 0, "NA", 9, 9)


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


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("place", [0, 2])
@pytest.mark.parametrize("tags", [["A|B"] * 4, ["x; y", "x", "z; y", "x;y;z"], ["a\tb"] * 4])
def test_other_separators_in_a_text_column_are_text(file, tags, place, header):
    frame = pd.DataFrame(CLEAN, columns=["a", "b"])
    frame.insert(place, "tags", tags)
    scene = po.read(file(frame.to_csv(index=False, header=header)))
    np.testing.assert_array_equal(scene.coordinates, CLEAN)


def test_commas_in_a_text_column_are_text(file):
    text = pd.DataFrame(CLEAN, columns=["a", "b"]).assign(c="p,1,2,3,4").to_csv(sep="\t")
    np.testing.assert_array_equal(po.read(file(text)).coordinates, CLEAN)


STEPS = np.arange(40)


@pytest.mark.parametrize(
    "rows",
    [
        np.vstack([[0, 1], np.c_[STEPS * 7 % 20, STEPS * 3 % 20]]),
        np.vstack([[0, 1], np.c_[STEPS * 7 % 20, STEPS * 3 % 20] * 100]),
        np.vstack([[1900, 1905], COUNTS[:, :2]]),
        np.c_[STEPS * 50, 1 + STEPS**2],
        np.c_[np.sin(STEPS / 7), np.cos(STEPS / 7)].round(3),
    ],
    ids=["small", "large", "like years", "sorted", "circle"],
)
def test_a_first_point_is_never_taken_for_a_header(file, rows):
    path = file("".join(f"{x:g},{y:g}\n" for x, y in rows))
    with pytest.raises(po.InputError, match="--header or --no-header"):
        po.read(path)
    np.testing.assert_array_equal(po.read(path, header=False).coordinates, rows)


@pytest.mark.parametrize("order", [1, -1])
def test_a_first_point_with_decimals_is_a_point(file, order):
    rows = np.c_[np.cos(STEPS / 7), np.sin(STEPS / 7)].round(3)[:, ::order]
    text = "".join(f"{x:.3f},{y:.3f}\n" for x, y in rows)
    np.testing.assert_array_equal(po.read(file(text)).coordinates, rows)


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


@pytest.mark.parametrize("name", ["% fat", "# of rooms"])
@pytest.mark.parametrize("separator", ",\t ")
def test_a_row_that_begins_like_a_comment_is_kept(file, name, separator):
    frame = pd.DataFrame(CLEAN, [name, "salt", name, "sugar"], ["a", "b"])
    text = frame.to_csv(sep=separator, index_label="item")
    np.testing.assert_array_equal(po.read(file(text)).coordinates, CLEAN)


def test_a_row_that_was_commented_out_is_skipped(file):
    assert po.read(file("a,b\n1.5,2\n# 9.5,9\n3,4.5\n")).shape == (2,)


@pytest.mark.parametrize(
    "columns",
    [
        {"NO": [0.5, 1.5, 2, 9], "NO2": [3.5, 1, 4, 4]},
        {"NO": [5, 1, 6, 9], "NO2": [3, 1, 4, 4]},
        {"yes": [3, 1, 4, 4], "no": [5, 10, 2, 9]},
        {"row": [5, 10, 2, 9], "col": [3, 1, 4, 4]},
        {"gdp": [3 * 10**9, 9 * 10**11, 4 * 10**10, 5 * 10**9], "pop": [3, 1, 4, 4]},
        *({name: [3, 1, 4, 4], "b": [5, 10, 2, 9]} for name in ("paid", "lipid", "covid", "mid")),
    ],
    ids=lambda columns: ",".join(columns),
)
def test_measures_that_are_named_a_little_like_ids(file, columns):
    frame = pd.DataFrame(columns)
    np.testing.assert_array_equal(po.read(file(frame.to_csv(index=False))).coordinates, frame)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("No.", [1, 2, 3, 4]),
        ("nr", [1, 1, 2, 2]),
        ("row", [9, 2, 30, 4]),
        ("home", ["12 Main", "7 Oak", "130 ELMS", "9 High"]),
        ("timepoint", ["0h", "6h", "24h", "6h"]),
        ("quality", ["average", "good", "poor", "average"]),
    ],
)
def test_the_note_names_what_is_left_out(file, name, cells):
    scene = po.read(file(beside_clean(name, cells)))
    np.testing.assert_array_equal(scene.coordinates, CLEAN)
    assert scene.source.notes == (f"coordinates from the columns a, b, and not from {name}",)


def test_a_column_of_quantities_names_the_option(file):
    with pytest.raises(po.InputError, match=r"'5 mg'.*--columns"):
        po.read(file(beside_clean("dose", "5 mg")))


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


@pytest.mark.parametrize(("rows", "limit"), [(2000, 60), (2000, 50_000), (4, 60), (4, 3000)])
def test_a_workbook_that_cannot_be_written_leaves_no_traceback(tmp_path, rows, limit):
    resource = pytest.importorskip("resource")
    frame, usual = pd.DataFrame({"a": range(rows)}), resource.getrlimit(resource.RLIMIT_FSIZE)
    with mock.patch("sys.unraisablehook") as ignored:
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, usual[1]))
        try:
            with pytest.raises(OSError, match="too large"):
                write_table(frame, tmp_path / "out.xlsx")
            gc.collect()
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    ignored.assert_not_called()
