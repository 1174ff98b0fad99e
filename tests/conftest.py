import tempfile
from dataclasses import dataclass

import pytest
from hypothesis import settings

from pvcore import _core
from pvcore.cli.app import main
from tests.open_meteo_server import StandIn

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(params=_core.supported_simd())
def simd(request):
    """Runs a test once on each instruction set that this CPU has."""
    before = _core.simd()
    _core.use_simd(request.param)
    yield request.param
    _core.use_simd(before)


@pytest.fixture(scope="session", autouse=True)
def _stand_in(tmp_path_factory):
    """For the whole session, so that no fixture or child process can reach the real service."""
    with StandIn().start() as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("PVCORE_OPEN_METEO_URL", server.url)
        patch.setenv("PVCORE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("PVCORE_OPEN_METEO_KEY", raising=False)
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def open_meteo(_stand_in, monkeypatch):
    """The stand-in for Open-Meteo, with no request yet made of it, and an empty cache."""
    _stand_in.reset()
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("PVCORE_CACHE_DIR", folder)
        yield _stand_in


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Runs the pvcore command in this process: `cli("allocate", path, "--json")`."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code, *capsys.readouterr())

    return run
