"""A named input never changes its meaning: the saved models would show it."""

import json
import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import pvcore
from pvcore.files.models import container
from pvcore.pv.model.inputs import definitions
from scripts.record_inputs import INPUT_VALUES, input_values
from scripts.save_examples import FOLDER, answers, weather_ahead

STEMS = [path.stem for path in sorted(FOLDER.glob("Plant*.json")) if "format-1" not in path.stem]
NAMES = [*definitions.INPUTS, *definitions.COLUMN_INPUTS]


@cache
def saved(stem):
    expected = np.array(json.loads((FOLDER / f"{stem}.json").read_text()))
    return pvcore.load(FOLDER / f"{stem}.pvcore"), weather_ahead(stem), expected


def fails(stem):
    """By twice the leeway that the test of the saved files gives."""
    model, weather, expected = saved(stem)
    return np.abs(answers(model, weather) - expected).max() > 2e-3 * expected.max()


def test_they_pass_while_nothing_is_changed():
    assert not any(map(fails, STEMS))


@pytest.mark.parametrize("name", NAMES)
def test_each_input_has_its_recorded_values_which_the_least_change_would_miss(name):
    recorded = json.loads(INPUT_VALUES.read_text())[name]
    found = np.array(input_values(name))
    assert np.allclose(found, recorded, rtol=1e-5, atol=1e-7)
    assert not np.allclose(1.001 * found, recorded, rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize("name", ["recent_snowfall", "index_row_before", "daily_value", "ratio"])
def test_the_saved_models_are_lifelike_enough_to_miss_a_minor_input(name, monkeypatch):
    users = [s for s in STEMS if any(x.split(":")[0] == name for x in saved(s)[0].plant_.inputs)]
    table = definitions.INPUTS if name in definitions.INPUTS else definitions.COLUMN_INPUTS
    original = table[name]
    monkeypatch.setitem(table, name, lambda *args: 0 * original(*args))
    assert any(map(fails, users))


def test_the_manual_describes_every_input():
    page = (Path(__file__).parents[2] / "docs/model-files.md").read_text(encoding="utf-8")
    assert set(NAMES) <= set(re.findall(r"`(\w+)`", page))


def test_an_unknown_input_asks_for_a_newer_version(tmp_path):
    pvcore.save(saved(STEMS[0])[0], path := tmp_path / "model.pvcore")
    description, arrays, version = container.unpack(path)
    description = json.loads(json.dumps(description).replace('"declination"', '"moon"'))
    path.write_bytes(container.pack(description, arrays, version))
    with pytest.raises(ValueError, match="input 'moon', which needs a newer pvcore"):
        pvcore.load(path)
