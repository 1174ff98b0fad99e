import io

import numpy as np
import pandas as pd

from pvcore import pv


def test_units_and_files_to_add_reach_the_reader_and_are_remembered(cli, tmp_path):
    site, weather, power = pv.demo_plant()
    weather, power = weather["2013-06-01":"2013-06-21"], power["2013-06-01":"2013-06-20"]
    (weather["ghi"] / 1000).rename("Irradiance").to_csv(tmp_path / "weather.csv")
    for name, share in (("east", 0.4), ("west", 0.6)):
        (share * power).rename("Power (kW)").to_csv(tmp_path / f"{name}.csv")
    files = [tmp_path / f"{name}.csv" for name in ("east", "west", "weather")]
    fit = [
        "fit",
        *files,
        "--lat",
        site.latitude,
        "--lon",
        site.longitude,
        "-o",
        tmp_path / "m.pvcore",
    ]
    assert "--add-files" in cli(*fit).err
    assert "--units ghi=kW/m2" in cli(*fit, "--add-files").err
    assert cli(*fit, "--add-files", "--units", "ghi=kW/m2").status == 0

    forecast = pd.read_csv(io.StringIO(cli("predict", tmp_path / "m.pvcore", files[-1]).out))
    np.testing.assert_allclose(forecast["mean_kw"].mean(), power.mean(), rtol=0.15)
