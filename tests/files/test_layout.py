import numpy as np
import pytest

from pvcore.files import read_table
from pvcore.files.tables import delimited

CLEAN = (
    "time,name,power\n2024-01-13 10:00,Zoë,1234.5\n2024-01-13 11:00,b,2.25\n2024-01-14 12:00,c,-3\n"
)
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
BODY = "".join(ROWS)
SPELLINGS = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "spaces and quotes": "".join(f'"{line}"\n' for line in CLEAN.replace(",", '", "').splitlines()),
    "title": "My roof, 2024\n\n" + CLEAN,
    "details": "Plant,Roof\nExported,2024-02-01\nSize,5\n" + CLEAN,
    "a table of details": "latitude,longitude,height,zone\n52.1,5.2,11,0\n\n" + CLEAN,
    "units": HEADER + ",,kW\n" + BODY,
    "groups": "Details,,Values\n" + CLEAN,
    "empty rows": HEADER + "\n" + ROWS[0] + ",,\n  \n" + ROWS[1] + ROWS[2] + ",,\n\n",
    "totals": CLEAN + "Total,,1233.75\n",
    "remarks": CLEAN + "\nAverage,,411\nAll values, as measured, are provisional, or so\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "files joined": HEADER + ROWS[0] + HEADER + ROWS[1] + ROWS[2],
    "capitals": HEADER.upper() + BODY,
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_file_as_people_save_it_reads_like_the_clean_one(table_of, spelling):
    table = table_of(SPELLINGS[spelling])
    assert [name.lower() for name in table.names] == ["time", "name", "power"]
    assert table.numbers("power").tolist() == [1234.5, 2.25, -3]
    assert table.text("name") == ["Zoë", "b", "c"]
    assert table.times("time").hour.tolist() == [10, 11, 12]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(table_of, encoding):
    table = table_of("Anlage;Größe\nMüller Süd;1,5\nGärtnerei;2,5\n", encoding)
    assert table.text("Anlage") == ["Müller Süd", "Gärtnerei"]
    assert table.numbers("Größe").tolist() == [1.5, 2.5]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Łódź", "cp1250"), ("Крыша", "windows-1251"), ("屋根", "shift_jis"), ("屋顶", "GBK")],
)
def test_another_code_page_is_named_and_leaves_unicode_alone(tmp_path, name, encoding):
    path = tmp_path / "table.csv"
    for saved_as in (encoding, "utf-8", "utf-16"):
        path.write_text(f"plant,size\n{name},1\nb,2\n", saved_as)
        assert read_table(path, encoding=encoding).text("plant") == [name, "b"]
    with pytest.raises(ValueError, match="one like cp1250"):
        read_table(path, encoding="Polish")


@pytest.mark.parametrize("labels", [["x", "y"], ["1", "2"], ["a", "m"]])
def test_a_matrix_with_a_blank_corner_and_forbidden_cells(table_of, labels):
    table = table_of(f",{','.join(labels)}\nA,,\nB,1,inf\nC,,2\nD,3,4\nE,,\n")
    assert table.names == ["column 1", *labels]
    assert table.text("column 1") == list("ABCDE")
    np.testing.assert_array_equal(table.numbers(labels[1]), [np.nan, np.inf, 2, 4, np.nan])


def test_a_matrix_without_names(table_of):
    table = table_of("4,2,3\n1,5,4\n")
    assert not table.has_header
    assert [table.numbers(name).tolist() for name in table.names] == [[4, 1], [2, 5], [3, 4]]


def test_names_stay_text(table_of):
    table = table_of('name,file,latitude\n007,a/b.csv,52.1\nNA,"c,d.csv",51\n="010",e.csv,50\n')
    assert table.text("name") == ["007", "NA", "010"]
    assert table.text("file") == ["a/b.csv", "c,d.csv", "e.csv"]


def test_a_table_of_words(table_of):
    assert table_of("from,to\nRoof,Shop\nBarn,Flat\n").text("to") == ["Shop", "Flat"]


def test_totals_can_be_kept(table_of):
    text = "from,x,y\nA,1,2\nB,3,4\nTotal,4,6\n"
    assert table_of(text).text("from") == ["A", "B"]
    assert table_of(text, keep_totals=True).text("from") == ["A", "B", "Total"]


def test_units_and_preamble_are_kept(table_of):
    table = table_of(
        "Zone;UTC\n\n;Yield;Power\n;Counter;Analog\ndd/MM/yyyy;kWh;kW\n01/02/2024;1;2\n"
    )
    assert table.units == {"column 1": "dd/MM/yyyy", "Yield": "kWh", "Power": "kW"}
    assert table.preamble[0] == ["Zone", "UTC"]
    assert table.times("column 1")[0].month == 2


def test_repeated_names_are_told_apart(table_of):
    assert table_of("id,power,power\na,1,2\n").names == ["id", "power", "power #2"]
    assert table_of(",East,West\nid,power,power\na,1,2\n").names == [
        "id",
        "East power",
        "West power",
    ]


def test_a_bad_cell_is_named_and_never_taken_for_a_header(table_of):
    with pytest.raises(ValueError, match=r"line 4, column 'size': 'about 3' is not a number"):
        table_of("name,size\na,1\n\nb,about 3\nc,4\nd,5\ne,6\n").numbers("size")


def test_a_row_with_too_many_cells_is_refused(table_of):
    with pytest.raises(ValueError, match="line 3 has 3 cells where the table has 2"):
        table_of("name,size\na,1\nb,2,5\nc,4\n")


def test_decimal_commas_between_commas_are_refused(table_of):
    with pytest.raises(ValueError, match="line 2 has 3 cells"):
        table_of("name,size\na,1,5\nb,2,5\nc,4,25\n")


def test_short_rows_keep_their_place(table_of):
    table = table_of("name,a,b\nx,1,2\ny,3\nz,5,6\n")
    np.testing.assert_array_equal(table.numbers("b"), [2, np.nan, 6])


@pytest.mark.parametrize("text", ["", "\n\n", "time,power\n"])
def test_no_rows(table_of, text):
    with pytest.raises(ValueError, match="no rows of data"):
        table_of(text)


def test_a_missing_column_lists_the_others(table_of):
    with pytest.raises(ValueError, match="no column 'energy'; it has 'time', 'name', 'power'"):
        table_of(CLEAN).numbers("energy")


def test_a_first_row_of_crossed_out_cells_is_data(table_of):
    table = table_of(",p,q,r\nA,x,X,1\nB,1,2,3\nC,4,5,6\n")
    assert table.text("column 1") == ["A", "B", "C"]
    np.testing.assert_array_equal(table.numbers("p"), [np.nan, 1, 4])


@pytest.mark.parametrize("name", ["Nië Môvî", "屋顶", "Gena ✅"])
def test_utf8_is_never_taken_for_another_encoding(table_of, name):
    assert table_of(f"from,to,cost\n{name},b,1\nc,d,2\n").text("from")[0] == name


def test_rows_without_an_optional_date_are_kept(table_of):
    table = table_of("name,built,size\na,,1\nb,2020-05-01,2\nc,2021-05-01,3\nd,,4\n")
    assert table.text("name") == list("abcd")


def test_thousands_commas_are_no_separators(table_of):
    table = table_of("time;x\n2024-06-13;900,000\n2024-06-14;1,000,000\n")
    assert table.numbers("x").tolist() == [900_000, 1_000_000]


def test_a_mistyped_first_row_is_not_taken_for_the_header(table_of):
    table = table_of("consumer,demand\nBakery,about 7.5\nSchool,3\nHall,4\n")
    with pytest.raises(ValueError, match="line 2, column 'demand'"):
        table.numbers("demand")


@pytest.mark.parametrize("odd_row", ["", "short\n"])
def test_blocks_on_threads_give_the_same(table_of, monkeypatch, odd_row):
    monkeypatch.setattr(delimited, "_BLOCK", 256)
    monkeypatch.setattr(delimited, "thread_count", lambda _: 2)
    rows = [f'"row\n{i}",{i}\n' for i in range(400)]
    table = table_of("name,size\n" + "".join([*rows[:350], odd_row, *rows[350:], ' ="07", 8 \n']))
    assert np.nansum(table.numbers("size")) == sum(range(400)) + 8
    assert table.text("name")[350::50] == (["short", "row\n399"] if odd_row else ["row\n350", "07"])
