import io
import subprocess
import sys

import pandas as pd
import pytest

import pvcore
from pvcore.cli import app

FILES = ["past.csv", "ahead.csv", "power.csv", "roof.pvcore"]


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


def run(code, **options):
    command = [sys.executable, "-c", f"import sys; from pvcore.cli.app import main\n{code}"]
    return subprocess.run(command, capture_output=True, check=False, **options)


def test_a_closed_stderr_puts_no_notes_among_the_data():
    result = run("sys.stderr = None; main(['fti'])")
    assert (result.returncode, result.stdout) == (2, b"")


def test_a_terminal_shows_what_it_can(monkeypatch):
    class Terminal(io.TextIOWrapper):
        def isatty(self):
            return True

    screen = Terminal(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", screen)
    monkeypatch.setattr(app, "_run", lambda _: print("20 °C → 東"))
    with pytest.raises(SystemExit) as stop:
        app.main([])
    assert (stop.value.code, screen.buffer.getvalue().rstrip()) == (0, b"20 \xb0C ? ?")


@pytest.mark.parametrize("raised", ["KeyboardInterrupt", "ImportError from KeyboardInterrupt()"])
def test_an_interrupt_during_imports_is_quiet(raised):
    finder = f"class Slow:\n  def find_spec(*_): raise {raised}\nsys.meta_path.insert(0, Slow())"
    result = run(f"{finder}\nmain(['--help'])")
    assert (result.returncode, result.stderr) == (130, b"")


def test_check_fails_if_no_model_can_be_fitted(cli, tmp_path):
    site, weather, power = pvcore.pv.demo_plant()
    table = weather.assign(power_kw=power)["2013-06-01":"2013-06-10"]
    for rows, status in [(240, 0), (48, 1)]:
        table[:rows].to_csv(tmp_path / "plant.csv")
        result = cli(
            "check", tmp_path / "plant.csv", "--lat", site.latitude, "--lon", site.longitude
        )
        assert (result.status, "No model can be fitted" in result.out) == (status, bool(status))


def test_end_labelled_weather_puts_noon_at_noon(cli, tmp_path):
    site, weather, power = pvcore.pv.demo_plant()
    late, (past, ahead, output, model) = weather.shift(freq="h"), (tmp_path / x for x in FILES)
    late["2013-05-01":"2013-06-12"].to_csv(past)
    late["2013-06-13":"2013-06-19"].to_csv(ahead)
    power["2013-05-01":"2013-06-12"].rename("power_kw").to_csv(output)
    place = "--lat", site.latitude, "--lon", site.longitude, "--tz", site.tz
    assert "Weather runs 1 hour behind" in cli("fit", output, past, *place, "-o", model).err
    command = [sys.executable, "-m", "pvcore", "predict", model, ahead]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert result.stderr.count("Weather runs 1 hour behind") == 1
    median = pd.read_csv(io.StringIO(result.stdout), index_col=0, parse_dates=True)["median_kw"]
    errors = [(median - power.shift(lag)).abs().mean() for lag in (-1, 0, 1)]
    assert errors[1] < 0.75 * min(errors[0], errors[2])
