import subprocess
import sys

import pytest

import pvcore


def test_help_loads_no_library():
    code = "import sys, pvcore.cli.program; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "typer" in loaded.split()
    assert not {"numpy", "pandas", "rich", "pyarrow"} & set(loaded.split())


def test_version(cli):
    assert cli("--version").out == f"pvcore {pvcore.__version__}\n"


def test_without_arguments_the_commands_are_listed_in_order(cli):
    result = cli()
    places = [result.out.index(f"\n  {name} ") for name in ("demo", "check", "fit", "predict")]
    assert result.status == 0
    assert places == sorted(places)


@pytest.mark.parametrize("name", ["check", "fit", "predict", "audit", "backtest"])
def test_help_has_examples(cli, name):
    assert f"  pvcore {name} " in cli(name, "--help").out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("fti", "No such command"),
        ("check a.csv", "Missing option '--lat'"),
        ("check a.csv --lat north --lon 5", "--lat"),
        ("check a.csv --lat 52 --lon 5 --colour", "--colour"),
        ("check absent.csv --lat 52 --lon 5", "absent.csv: No such file"),
        ("check a.csv --lat 152 --lon 5", "latitude"),
        ("check a.csv --lat 52 --lon 5 --tz Mars/Olympus", "time zone"),
    ],
)
def test_a_mistake_is_one_sentence(cli, arguments, cause):
    result = cli(*arguments.split())
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert cause in result.err
