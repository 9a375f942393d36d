import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp
from answers import cliques

import popout as po
from popout.files.hints import read_pairs, read_preference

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
        'Survey of May, 2020\n\n x , y ,\n1.5, 2,\n,,\n-0.25,"1,200.5",\n\n3,4.125,\n7,8,\n\n',
        "# made by hand\n# x y\n  1.5   2\n -0.25  1200.5\n3 4.125\n7 8\n",
        "ID\tname\tlength\twidth\n40\tab\t1.5\t2\n17\tc "
        "d\t-.25\t1.2005e3\n3\te\t3\t4.125\n99\tf\t7\t8\n",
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
        ("x,y\n1,2\n".encode("utf-16"), "UTF-8"),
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
