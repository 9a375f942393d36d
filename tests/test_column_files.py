"""Which of a table's columns are measures, and which are codes, times or text."""

import re

import numpy as np
import pandas as pd
import pytest
from clean_table import CLEAN

import popout as po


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


def test_a_column_with_trailing_minus_signs_is_not_taken_for_text(file):
    with pytest.raises(po.InputError, match=r"line 2, column 'owed' holds '2\.5-'"):
        po.read(file(beside_clean("owed", ["2.5-", "1.5-", "4.5", "3.5-"])))
