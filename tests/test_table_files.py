"""Points from tables as people save them: separators, headers, comments and gaps."""

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp
from answers import cliques
from clean_table import CLEAN

import popout as po
from popout.files.hints.pairs import read_pairs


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


def test_edgels_from_tables(file):
    for text in (
        "x,y,angle\n1,1,0.7853981634\n",
        "X,Y,Angle (deg)\n1,1,45\n",
        "x1,y1,x2,y2\n0,0,2,2\n",
    ):
        scene = po.read(file(text))
        np.testing.assert_allclose([*scene.coordinates[0], *scene.angles], [1, 1, np.pi / 4])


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


def test_a_short_header_does_not_turn_a_measure_into_row_names(file):
    with pytest.raises(po.InputError, match="line 2 has too many cells"):
        po.read(file("a b\n10.5 2 3\n40 5 6\n70 8 9\n", "r.txt"))
    with pytest.raises(po.InputError, match="more cells than the header"):
        po.read(file("a,b\n10,2,3\n40,5,6\n70,8,9\n"))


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


@pytest.mark.parametrize("name", ["% fat", "# of rooms"])
@pytest.mark.parametrize("separator", ",\t ")
def test_a_row_that_begins_like_a_comment_is_kept(file, name, separator):
    frame = pd.DataFrame(CLEAN, [name, "salt", name, "sugar"], ["a", "b"])
    text = frame.to_csv(sep=separator, index_label="item")
    np.testing.assert_array_equal(po.read(file(text)).coordinates, CLEAN)


def test_a_row_that_was_commented_out_is_skipped(file):
    assert po.read(file("a,b\n1.5,2\n# 9.5,9\n3,4.5\n")).shape == (2,)


@pytest.mark.parametrize("below", ["", 'd,"x",7,8\n', "d,x,7,8\n" * 30_000], ids=len)
def test_a_stray_quote_does_not_swallow_the_rows_below(file, below):
    with pytest.raises(po.InputError, match="line 3 opens a quote"):
        po.read(file(f'who,note,x,y\na,,1,2\nb,"big,3,4\nc,,5,6\n{below}'))


def test_quotes_may_span_lines_or_stand_within_a_cell(file):
    text = 'who,x,y\n"a\n""b""",1,2\n"Big" Al,3,4\n5" pipe,5,6\n'
    assert po.read(file(text)).coordinates.tolist() == [[1, 2], [3, 4], [5, 6]]
