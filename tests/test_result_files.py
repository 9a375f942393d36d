"""Results written as tables and workbooks."""

import gc
from unittest import mock

import openpyxl
import pandas as pd
import pytest

import popout as po
from popout.files.tables.sheets import write_table


def test_a_written_table_has_one_decimal_mark(file, tmp_path):
    po.groups(po.read(file("id;x;y\n007;1.200,5;-0,25\n008;3;4\n")), k=2).save(tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().splitlines()[1].startswith("007,1200.5,-0.25,")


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


def test_a_column_of_text_stays_text_in_a_workbook(file, tmp_path):
    scene = po.read(file("part,x,y\n1.10,0,0\n1.1,NA,1\nA1,9,0\n12,9,1\n"))
    po.groups(scene, k=2).save(tmp_path / "out.xlsx")
    parts, xs, *_ = openpyxl.load_workbook(tmp_path / "out.xlsx").active.iter_cols(values_only=True)
    assert parts == ("part", "1.10", "1.1", "A1", "12") and xs == ("x", 0, "NA", 9, 9)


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


def test_a_workbook_s_dates_stay_dates(tmp_path):
    days = pd.date_range("2020-01-01", periods=4)
    given = pd.DataFrame({"day": days, "seen": days + pd.Timedelta("90min"), "x": [0, 0, 9, 9]})
    given.assign(y=[0, 1, 0, 1]).to_excel(tmp_path / "in.xlsx", index=False)
    po.groups(po.read(tmp_path / "in.xlsx"), k=2).save(tmp_path / "out.xlsx")
    pd.testing.assert_frame_equal(pd.read_excel(tmp_path / "out.xlsx")[[*given]], given, False)
