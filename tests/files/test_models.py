import json
import pickle
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import safetensors
from sklearn.linear_model import Ridge

import pvcore
from pvcore import pv
from pvcore.files.models import container as models
from pvcore.files.models.fields import Field
from pvcore.files.models.schema import RECORDS
from scripts.save_examples import EXAMPLES, FOLDER, answers, plant, table, weather_ahead
from tests.pv.simulated import simulate


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.pvcore"


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_loaded_model_answers_bit_for_bit_the_same(path, name):
    model = EXAMPLES[name]()
    pvcore.save(model, path)
    loaded = pvcore.load(path)
    assert type(loaded).__name__ == name
    assert answers(loaded).tobytes() == answers(model).tobytes()
    first = path.read_bytes()
    pvcore.save(loaded, path)
    assert path.read_bytes() == first


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("*.json")))
def test_saved_files_still_give_their_answers_and_so_do_they_when_saved_again(path, name):
    expected = json.loads((FOLDER / f"{name}.json").read_text())
    loaded = pvcore.load(FOLDER / f"{name}.pvcore")
    found = answers(loaded, weather_ahead(name))
    # Rounding may send a row down the other branch of a tree.
    leeway = 1e-6 if weather_ahead(name) is None else 1e-3 * np.nanmax(expected)
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=leeway)
    pvcore.save(loaded, path)
    assert answers(pvcore.load(path), weather_ahead(name)).tobytes() == found.tobytes()


def test_a_plant_of_format_1_keeps_its_doubts_about_an_unseen_season(path):
    pvcore.save(pvcore.load(FOLDER / "PlantModel.pvcore"), path)
    forecast = pvcore.load(path).predict(plant()[0][:24].shift(freq="100D"))
    found = [*forecast.to_frame().iloc[10], *forecast.energy().to_frame().iloc[0]]
    np.testing.assert_allclose(
        found, [4.05246, 2.85497, 4.08691, 5.08704, 29.6752, 23.1402, 29.721, 36.0342], rtol=1e-4
    )


def test_the_files_of_each_release_hold_every_record_that_it_could_write():
    def records(version):
        unpacked = map(models.unpack, FOLDER.glob("*.pvcore"))
        text = json.dumps([description for description, _, its in unpacked if its == version])
        return set(re.findall(r'"type": "(\w+)", "state"', text))

    assert len(records(1)) == 29
    assert records(2) == records(1) | {"Seasons"}


def test_what_the_command_line_remembered_is_kept():
    model = pvcore.load(FOLDER / "PlantModel-command-format-2.pvcore")
    assert model.reading_.inputs == {"ghi": "Sensor 2", "temp_air": "temp_air"}
    assert model.reading_.zone == "UTC"


def test_an_old_file_keeps_its_users_own_attributes_but_none_may_hide_a_method(path):
    description, arrays, version = models.unpack(FOLDER / "GRNNRegressor.pvcore")
    description["state"]["owner"] = "me"
    path.write_bytes(models.pack(description, arrays, version))
    assert pvcore.load(path).owner == "me"
    description["state"]["predict"] = "me"
    path.write_bytes(models.pack(description, arrays, version))
    with pytest.raises(ValueError, match="none can have"):
        pvcore.load(path)


def test_an_attribute_that_the_schema_lacks_is_not_lost_in_silence(path):
    model = pvcore.GRNNRegressor()
    model.owner = "me"
    with pytest.raises(ValueError, match="no place for 'owner' of a GRNNRegressor"):
        pvcore.save(model, path)


def test_a_file_outlives_a_renamed_attribute_and_a_new_field(path, monkeypatch):
    pvcore.save(pvcore.GRNNRegressor(0.3), path)
    record = RECORDS["GRNNRegressor"]
    fields = [replace(x, attribute="width") if x.key == "spread" else x for x in record.fields]
    fields.append(Field("kernel", "text", "New", default="normal"))
    monkeypatch.setitem(RECORDS, "GRNNRegressor", replace(record, fields=fields))
    loaded = pvcore.load(path)
    assert (loaded.width, loaded.kernel) == (0.3, "normal")


def test_every_public_model_has_an_example():
    public = {*dir(pvcore), *dir(pv), *dir(pvcore.transport)}
    assert public & set(RECORDS) - {"Site", "Array", "Finding"} == set(EXAMPLES)


@pytest.mark.parametrize(
    "value",
    [
        [None, True, 2**70, -0.0, float("inf"), "é", (1, [2]), {"type": "dict"}],
        np.float32(0.1),
        np.array(3),
        np.arange(6.0).reshape(2, 3).T,
        np.empty((0, 2), np.uint8),
        np.array(["a", "b"], object),
        pd.Timestamp("2024-10-27 02:30+01:00").tz_convert("Europe/Paris"),
        pd.Timedelta("15min"),
        pd.DatetimeIndex(["2024-01-01", "2024-07-01"], tz="+05:30", name="time"),
        pd.Index([7, "a"]),
        pd.MultiIndex.from_tuples([("a", 1), ("b", 2)], names=["x", None]),
        pd.DataFrame([[1.5, np.nan]], ["a"], ["x", "y"]),
        pd.Series([1, 2], ["a", "b"], name="supply"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_values_come_back_as_they_were(path, value):
    pvcore.save(value, path)
    loaded = pvcore.load(path)
    assert (type(loaded), repr(loaded)) == (type(value), repr(value))
    if isinstance(value, np.ndarray):
        assert loaded.flags.f_contiguous == value.flags.f_contiguous


def test_an_unfitted_model_keeps_its_settings(path):
    pvcore.save(pvcore.ForestRegressor(7, random_state=np.random.RandomState(1)), path)
    loaded = pvcore.load(path)
    assert loaded.n_estimators == 7
    assert loaded.random_state.rand() == np.random.RandomState(1).rand()


def test_a_member_from_another_library_is_refused_and_nothing_is_lost(path):
    path.write_text("earlier")
    with pytest.raises(ValueError, match=r"model\.estimator is a Ridge from sklearn.*pickle"):
        pvcore.save(pvcore.BootstrapRegressor(Ridge(), 5).fit(*table()), path)
    assert path.read_text() == "earlier"


def test_the_file_is_plain_safetensors():
    with safetensors.safe_open(FOLDER / "GRNNRegressor.pvcore", "numpy") as file:
        assert json.loads(file.metadata()["pvcore"])["model"]["type"] == "GRNNRegressor"
        assert all(name.startswith("model.") for name in file.keys())  # noqa: SIM118


def test_no_truncation_and_no_changed_byte_loads(path):
    pvcore.save([pv.Site(1, 2), np.arange(3.0)], path)
    data = path.read_bytes()
    damaged = [data[:length] for length in range(len(data))] + [data + b" "]
    for at, byte in enumerate(data):
        others = {byte ^ 1, byte ^ 0x20, byte ^ 0x80, ord(" "), ord("\n"), ord("0")} - {byte}
        damaged += [data[:at] + bytes([other]) + data[at + 1 :] for other in others]
    for content in damaged:
        path.unlink()  # overwriting would wait for the disk
        path.write_bytes(content)
        with pytest.raises(ValueError, match=r"model\.pvcore"):
            pvcore.load(path)


def test_a_newer_format_is_refused(path, monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(models, "FORMAT", models.FORMAT + 1)
        pvcore.save(pv.Site(1, 2), path)
    with pytest.raises(ValueError, match="newer pvcore"):
        pvcore.load(path)


def test_a_pickle_is_not_run(path):
    class Trap:
        def __reduce__(self):
            return path.unlink, ()

    path.write_bytes(pickle.dumps(Trap()))
    with pytest.raises(ValueError, match="is a pickle"):
        pvcore.load(path)
    assert path.exists()


@pytest.mark.parametrize(
    ("description", "cause"),
    [
        ({"type": "subprocess.Popen", "fields": {}, "fitted": {}}, "does not know"),
        ({"type": "Site", "fields": {"latitude": 1}, "fitted": {}}, "lacks longitude"),
        ({"type": "Site", "fields": {"latitude": "1"}, "fitted": {}}, "not of the kind 'number'"),
        ({"type": "Site", "fields": {"_check_state": None}, "fitted": {}}, "none can have"),
        ({"type": "array", "name": "absent", "transposed": False}, "absent"),
    ],
)
def test_a_made_up_description_is_refused(path, description, cause):
    path.write_bytes(models.pack(description, {}, models.FORMAT))
    with pytest.raises(ValueError, match=cause):
        pvcore.load(path)


@pytest.mark.parametrize("name", EXAMPLES)
def test_impossible_shapes_and_indices_are_refused_despite_a_valid_checksum(path, name):
    description, arrays, version = models.unpack(FOLDER / f"{name}.pvcore")
    expected = answers(pvcore.load(FOLDER / f"{name}.pvcore"))

    def load_with(key, array):
        path.unlink(missing_ok=True)
        path.write_bytes(models.pack(description, arrays | {key: array}, version))
        return pvcore.load(path)

    for key, array in arrays.items():
        holds_indices = array.dtype.kind in "iu" and array.itemsize >= 4 and "ticks" not in key
        if holds_indices and array.size:
            with pytest.raises(ValueError, match="not a valid model"):
                load_with(key, np.full_like(array, 2**30))
        try:
            emptied = load_with(key, array.ravel()[:0])
        except ValueError:
            continue
        assert answers(emptied).tolist() == expected.tolist(), f"{key} matters, and is not checked"


def test_loading_a_plant_needs_no_scikit_learn():
    code = f"import pvcore, sys; pvcore.load({str(FOLDER / 'PlantModel.pvcore')!r}); "
    subprocess.run([sys.executable, "-c", code + "assert 'sklearn' not in sys.modules"], check=True)


def test_the_file_of_a_long_history_of_short_rows_is_small(tmp_path):
    site = pv.Site(48, 11)
    weather, power = simulate(site, "2021-04-01", 200, "5min")
    pvcore.save(pv.PlantModel(site).fit(weather[["ghi", "temp_air"]], power), tmp_path / "model")
    assert (tmp_path / "model").stat().st_size < 1e6
