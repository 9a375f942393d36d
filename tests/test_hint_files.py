"""Marks, pairs and preferences from tables, matched to rows and nodes."""

import pytest

import popout as po
from popout.files.hints.pairs import read_pairs
from popout.files.hints.values import read_preference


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


def test_classes_are_not_made_from_spellings_or_damaged_cells(file):
    scene, text = po.read(file(PEOPLE)), "id,label\n1,\u00e9\n2e+00,e\u0301\n3,b\n"
    assert po.read_marks(file(text, "m.csv"), scene, "groups").labels.tolist() == [2, 2, 1, 0]
    with pytest.raises(po.InputError, match="line 3, column 'label' holds '#DIV/0!'"):
        po.read_marks(file("id,label\n1,1\n2,#DIV/0!\n3,2\n", "m.csv"), scene, "groups")
