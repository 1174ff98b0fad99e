import errno
import os

import pandas as pd
import pytest

from pvcore import files


def test_names_like_formulas_stay_text_and_read_back(tmp_path):
    names = ["=1+1", "+49 30", "-x", "@home", "'=quoted", "'t Zand", "<b>", "007"]
    frame = pd.DataFrame({"=A1": -1.5}, pd.Index(names, name="name"))
    files.write_table(frame, tmp_path / "out.csv")
    cells = (tmp_path / "out.csv").read_text().replace("\n", ",").split(",")
    assert {cell for cell in cells if cell.startswith(tuple("=+-@"))} == {"-1.5"}
    table = files.read_table(tmp_path / "out.csv")
    assert table.names == ["name", "=A1"]
    assert table.text("name") == names


@pytest.mark.parametrize("zone", ["Europe/Amsterdam", "America/St_Johns", "UTC"])
def test_times_carry_their_offset(zone):
    times = pd.date_range("2024-10-27", periods=200, freq="h", tz=zone, name="time")
    lines = files.to_csv(pd.DataFrame({"x": 1}, times)).splitlines()
    assert lines == ["time,x", *(f"{time.isoformat()},1" for time in times)]


def test_parquet_reads_back(tmp_path):
    times = pd.date_range("2024-01-01", periods=2, tz="Asia/Seoul", name="time")
    frame = pd.DataFrame({"x": [1.234, 2], "name": ["007", "b"]}, times)
    files.write_table(frame, tmp_path / "out.parquet")
    table = files.read_table(tmp_path / "out.parquet")
    assert list(table.times("time")) == list(times)
    assert table.numbers("x").tolist() == [1.234, 2]
    assert table.text("name") == ["007", "b"]


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_earlier_file(tmp_path, monkeypatch, failure):
    path = tmp_path / "out.txt"
    path.write_text("earlier")

    def fail(descriptor):
        raise failure

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(failure)):
        files.write_text("later", path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "earlier"


@pytest.mark.skipif(os.name == "nt", reason="POSIX links and permissions")
def test_a_link_and_permissions_survive(tmp_path):
    path, link = tmp_path / "out.txt", tmp_path / "link.txt"
    path.touch(0o600)
    link.symlink_to(path)
    files.write_text("later", link)
    assert path.read_text() == "later"
    assert path.stat().st_mode & 0o777 == 0o600
