"""pvcore demo"""

import io
import time
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()

FIRST_DAY = "2013-01-01"  # of the forecast
SHARED_DAY = "2013-06-13"


@app.command("demo")
def demo(
    folder: Annotated[
        Path, typer.Option("--output", "-o", help="The folder for the picture and the report.")
    ] = Path(),
) -> None:
    """Fit a real plant, forecast a year, and write a report.

    Needs no files and no network. Writes pvcore-demo.png and pvcore-demo.html.

    \b
    Examples:
      pvcore demo
      pvcore demo -o results
    """
    from dataclasses import replace

    import pandas as pd

    from pvcore import _core, files, pv, report
    from pvcore.pv.solar.fitting import fit_physics
    from pvcore.pv.stamps import HOUR
    from pvcore.report.charts import typical_week

    folder.mkdir(parents=True, exist_ok=True)
    site, weather, power = pv.demo_plant()
    past, model = weather.index < FIRST_DAY, pv.PlantModel(site)
    print("A 3 kW array in Golden, Colorado (NREL PVDAQ system 50), with satellite weather.")
    print("Fitting on 2011–2012 and forecasting 2013.\n", flush=True)

    start = time.perf_counter()
    forecast = model.fit(weather[past], power[past]).predict(weather[~past])
    middle = time.perf_counter()
    alone = fit_physics(site, weather[past], power[past], HOUR).predict(site, weather[~past], HOUR)
    end = time.perf_counter()

    result = pv.Backtest.of(forecast, power, alone)
    scores, scored = result.scores, result.predictions.query("scored")
    errors = scored["physics"] - scored["actual"]
    table = {
        "pvcore": [scores["mae"], scores["rmse"], 100 * scores["coverage"], middle - start],
        "physics alone": [errors.abs().mean(), (errors**2).mean() ** 0.5, None, end - middle],
    }
    decimals = {"MAE (kW)": 3, "RMSE (kW)": 3, "in 90 % band (%)": 1, "time (s)": 2}
    print(pd.DataFrame(table, list(decimals)).T.round(decimals).to_string(na_rep="–"))
    print(f"\nScored on {len(scored):,} hours of daylight; computed with {_core.simd()} kernels.")

    picture, page, image = folder / "pvcore-demo.png", folder / "pvcore-demo.html", io.BytesIO()
    typical_week(result).figure.savefig(image, dpi=120)
    files.write_bytes(image.getvalue(), picture)
    result = replace(result, findings=pv.check(site, weather, power).findings)
    files.write_text(report.backtest_report(result, "Golden, Colorado: NREL PVDAQ system 50"), page)
    print(f"Wrote {picture} and {page}.")

    demand = {"workshop": 0.8, "home": 0.6}
    day = pv.Fleet({"golden": model}).predict(weather.loc[SHARED_DAY])
    shared = day.allocate(demand, cost=[[0.10, 0.14]])
    shares = shared.by_consumer().rename(columns=lambda x: x if x == "cost" else f"{x} (kWh)")
    shares["short at noon (%)"] = 100 * shared.shortfall_probability.iloc[12]
    print(f"\nSharing {SHARED_DAY} at least cost: 0.10 a kWh to a workshop, and 0.14 to a home.")
    print(shares.rename_axis(None).round(2).to_string())
