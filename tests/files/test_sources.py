import datetime
import gzip
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from openpyxl.styles import Font

from pvcore.files import read_table, read_tables
from pvcore.files.tables import sources

TEXT = "name,size\na,1\nb,2\nc,3\n"


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


@pytest.fixture(params=["csv", "gz", "zip", "parquet"])
def packed(request, tmp_path):
    path = tmp_path / f"table.{request.param}"
    if request.param == "zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("folder/table.csv", TEXT)
            archive.writestr("__MACOSX/folder/._table.csv", b"\0\5\26\7")
    elif request.param == "parquet":
        pd.DataFrame({"name": list("abc"), "size": [1, 2, 3]}).to_parquet(path)
    else:
        path.write_bytes(gzip.compress(TEXT.encode()) if request.param == "gz" else TEXT.encode())
    return path


def test_every_container_gives_the_same(packed):
    table = read_table(packed)
    assert (table.text("name"), table.numbers("size").tolist()) == (list("abc"), [1, 2, 3])


@pytest.mark.parametrize(
    ("limit", "size", "words"), [("ROWS", 2, "50 million"), ("BYTES", 20, "2 GB")]
)
def test_a_table_past_a_limit_is_refused(packed, monkeypatch, limit, size, words):
    monkeypatch.setattr(sources, f"MAX_{limit}", size)
    with pytest.raises(ValueError, match=words):
        read_table(packed)


@pytest.mark.parametrize("packed", ["gz", "zip", "parquet"], indirect=True)
def test_a_file_cut_short_is_refused(packed):
    packed.write_bytes(packed.read_bytes()[:-20])
    with pytest.raises(ValueError, match=packed.name):
        read_table(packed)


def test_a_workbook_s_cells_keep_their_meaning(tmp_path):
    noon = datetime.datetime(2024, 2, 1, 12)
    rows = [["Report"], [], ["time", "name", "size"], [noon, "007", 1.234], [noon, 8, "288"]]
    workbook(tmp_path / "book.xlsx", Data=[*rows, [noon, "c", 1.27], ["Total", None, 290.504]])
    table = read_table(tmp_path / "book.xlsx")
    assert table.times("time").tolist() == [noon] * 3
    assert table.text("name") == ["007", "8", "c"]
    assert table.numbers("size").tolist() == [1.234, 288, 1.27]
    assert table.lines.tolist() == [4, 5, 6]


def test_a_workbook_of_excel_97():
    table = read_table(Path(__file__).with_name("export.xls"))
    assert list(table.times("Datum", "Zeit")) == list(
        pd.date_range("2024-06-01 23:00", periods=3, freq="h")
    )
    assert table.text("Anlage") == ["Łódź"] * 3
    assert table.numbers("Leistung (kW)").tolist() == [1.125, 2.125, 3.125]
    assert table.lines.tolist() == [4, 5, 6]


def test_one_of_several_sheets_must_be_named(tmp_path):
    path = tmp_path / "book.xlsx"
    workbook(path, May=[["x"], [1]], June=[["x"], [2]])
    with pytest.raises(ValueError, match=r"'May'.*'June'.*--sheet"):
        read_table(path)
    assert read_table(path, sheet="June").numbers("x") == [2]
    assert len(read_tables(path)) == 2


def test_a_far_cell_is_refused_unless_it_is_empty(tmp_path):
    path = tmp_path / "book.xlsx"
    book = workbook(path, Data=[["x"], [1]])
    book["Data"]["XFD1048576"].font = Font(bold=True)
    book.save(path)
    assert len(read_table(path)) == 1
    book["Data"]["XFD1048576"] = 1
    book.save(path)
    with pytest.raises(ValueError, match="2 GB"):
        read_table(path)
