"""Writes a known plant in a random form, reads it as a user would, and judges the result."""

import json
import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pvcore import pv
from tests.pv.reading.random_plants import COUNTERS, GLITCHES, SIZES, logged, random_plant

# Each language's separator, decimal mark and date, then its words in the order of `Words`.
LANGUAGES = [
    ",|.|%Y-%m-%d|Time|End|Start|Inverter|Whole plant|PV power|Energy produced|Total yield"
    "|Daily yield|Consumption|Grid feed-in|Available PV power|Bus voltage|AC current|Irradiance"
    "|Inverter temperature",
    ",|.|%m/%d/%Y|timestamp|period_end|period_start|device|site|active_power|energy|cumulative_"
    "energy|energy_today|house_load|export|power_setpoint|pv_voltage|solar_current|ghi|temp",
    ";|,|%d.%m.%Y|Zeit|Ende|Beginn|Wechselrichter|Anlage|Leistung|Ertrag|Gesamtertrag|Tagesertrag"
    "|Verbrauch|Einspeisung|Verfügbare Leistung|PV Spannung|Strom|Globalstrahlung|Temperatur WR",
    ";|,|%d-%m-%Y|Tijd|Eindtijd|Begin|Omvormer|Totaal|Vermogen|Opbrengst|Totale opbrengst"
    "|Opbrengst vandaag|Verbruik|Teruglevering|Beschikbaar vermogen|Spanning|Stroom|Instraling"
    "|Temperatuur omvormer",
    ";|,|%d/%m/%Y|Horodatage|Fin|Début|Onduleur|Centrale|Puissance|Production|Énergie cumulée"
    "|Énergie du jour|Consommation|Injection|Puissance disponible|Tension|Courant|Rayonnement"
    "|Température onduleur",
    ";|,|%d/%m/%Y|Fecha|Hasta|Inicio|Inversor|Planta|Potencia|Generación|Energía acumulada"
    "|Energía hoy|Consumo|Energía exportada|Potencia disponible|Tensión|Corriente|Radiación"
    "|Temperatura del inversor",
    "\t|,|%Y-%m-%d|Czas|Czas end|Start|Falownik|Suma|Moc|Produkcja|Produkcja total|Produkcja dziś"
    "|Zużycie|Energia z sieci|Straty|Napięcie magistrali|Prąd|Nasłonecznienie|Falownik temperatury",
    ";|,|%d.%m.%Y|Время|End|Start|Inverter|Итого|Мощность|Выработка|Выработка total|Выработка today"
    "|Потребление|Потребление из сети|Потребление дома|Напряжение|Ток|GHI|Температура",
]
WORDS = (
    "separator mark date time end start inverter total power energy lifetime today "
    "load grid available voltage current ghi temperature"
)
LAYOUTS = ["wide"] * 4 + ["columns", "rows", "entities", "across", "chunks", "files"]
LIGHT = {"W/m²": 1, "W/m2": 1, "kW/m²": 1e-3, "Wh/m²": 1, "J/cm²": 0.36, "MJ/m2": 0.0036}
OPTIONS = {"--tz": "tz", "--unit": "unit", "--column": "column", "--counter": "counter"}
OPTIONS |= {"--day-first": "day_first", "--decimal": "decimal", "--encoding": "encoding"}
OPTIONS |= {"--units": "units", "--add-files": "add_files"}


@dataclass
class Export:
    """One random case. `truth` holds the options that its owner could give if asked."""

    seed: int
    truth: dict = field(default_factory=dict)

    def __post_init__(self):
        rng = self.rng = np.random.default_rng(self.seed)
        self.plant = plant = random_plant(rng)
        self.words = dict(zip(WORDS.split(), self.pick(LANGUAGES).split("|"), strict=True))
        self.layout = self.pick(LAYOUTS)
        kinds = ["power", "energy", "lifetime", "today", "changes"]
        self.kind = self.pick(kinds[1:3] if plant.daily else kinds[: 4 + (self.layout == "wide")])
        if self.kind == "changes" and plant.hours[0] > 0.1:
            self.kind = "power"
        self.glitch = self.pick([None, None, "code", "repeat", "dark rows", "reversed", *GLITCHES])
        is_rate = self.kind in ("power", "changes")
        self.unit = self.pick(["W", "kW", "MW"] if is_rate else ["Wh", "kWh", "kWh", "MWh", "Ws"])
        self.unit_place = self.pick(["()"] * 14 + ["[]", "[]", "_", "_", "row", "row", "cell"])
        if rng.random() < 0.015:
            self.unit_place = None
        self.label = "date" if plant.daily else self.pick(["time", "time", "end", "start"])
        self.label = "time" if self.kind == "changes" else self.label
        self.form = self.pick(["csv"] * 12 + ["json", "json lines", "parquet", "xlsx"])
        if self.layout == "across" or (self.form == "xlsx" and len(plant.ghi) > 200):
            self.form = "csv"
        if self.unit_place == "row" and (
            self.form != "csv" or self.layout in ("entities", "across")
        ):
            self.unit_place = "()"
        self.has_ghi, self.headings = False, {}

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def heading(self, name, unit):
        if self.unit_place in ("row", None) or self.layout in ("entities", "across"):
            self.headings[name] = unit
            return name if self.unit_place or unit == self.unit else f"{name} ({unit})"
        forms = {"[]": f"{name} [{unit}]", "_": f"{name}_{unit}" if unit[1:] else f"{name}({unit})"}
        return forms.get(self.unit_place, f"{name} ({unit})")

    def output(self, power, prefix=""):
        """The heading and the values of a production column."""
        values = logged(self.plant, power, self.kind, self.glitch, self.rng) * SIZES[self.unit]
        decimals = max(0, 3 - int(np.floor(np.log10(power.max() * SIZES[self.unit] / 12))))
        values = values.round(decimals)
        if self.glitch == "code" and self.kind != "changes":
            values[np.flatnonzero(power == 0)[2:3]] = -9999
        name = self.words["power" if self.kind == "changes" else self.kind]
        return self.heading(f"{prefix}{name}", self.unit), values

    def others(self, power):
        """Decoys, weather, and a second account of the output."""
        rng, words, hours = self.rng, self.words, self.plant.hours
        load = power.max() * rng.uniform(0.1, 0.5, len(power))
        light = self.pick(list(LIGHT))
        ghi = self.plant.ghi * LIGHT[light] * (hours if "W/" not in light else 1)
        columns = {
            "load": (load * hours, "kWh"),
            "grid": ((power - load).clip(0), "kW"),
            "available": (1.3 * power, "kW"),
            "voltage": (600 + 40 * (power > 0) + load / load.max(), "V"),
            "current": (power / 0.23, "A"),
            "temperature": (20 + 40 * power / power.max(), "°C"),
        }
        columns = {name: column for name, column in columns.items() if rng.random() < 0.35}
        if (
            self.kind in COUNTERS
            and not self.plant.daily
            and self.unit_place
            and rng.random() < 0.3
        ):
            columns["power"] = (power, "kW")
        if (self.kind not in COUNTERS or self.label != "time") and rng.random() < 0.3:
            self.has_ghi, columns["ghi"] = True, (ghi, light)
            columns.pop("temperature", None)
            if light == "kW/m²" and self.layout == "wide" and not self.plant.daily:
                self.truth["units"] = {"ghi": light}
                return {words["ghi"]: ghi.round(5)} if rng.random() < 0.5 else self._headed(columns)
        return self._headed(columns)

    def _headed(self, columns):
        return {self.heading(self.words[x], unit): y.round(5) for x, (y, unit) in columns.items()}

    def tables(self):
        """The table of each file, by the file's name."""
        plant, words, total = self.plant, self.words, self.plant.inverters.sum(axis=0)
        at_end = self.label == "end" or (self.label == "time" and self.kind in COUNTERS)
        times = plant.bounds[1:] if at_end else plant.bounds[:-1]
        names = [f"{words['inverter']} {i + 1}" for i in range(len(plant.inverters))]
        devices = dict(zip(names, plant.inverters, strict=True))
        with_total = devices | ({words["total"]: total} if self.rng.random() < 0.6 else {})

        def table(*columns):
            return pd.DataFrame(dict(columns), times)

        if self.layout == "files":
            prefix = self.pick([""] * 7 + ["roof"])
            self.truth["add_files"] = True
            found = {
                prefix + x[-1:] if prefix else x: table(self.output(y)) for x, y in devices.items()
            }
        elif self.layout == "rows":
            parts = [table((words["inverter"], x), self.output(y)) for x, y in with_total.items()]
            found = {"export": pd.concat(parts).sort_index(kind="stable")}
        elif self.layout == "columns":
            if self.rng.random() < 0.85:
                with_total = devices | {"Total": total}
            found = {"export": table(*(self.output(y, f"{x} ") for x, y in with_total.items()))}
            self.truth["column"] = list(found["export"])[: len(devices)]
            return found
        else:
            others = {} if self.kind == "changes" else self.others(total)
            whole = table(self.output(total), *others.items())
            self.truth["column"] = [whole.columns[0]]
            found = {"export": whole.iloc[:, self.rng.permutation(whole.shape[1])]}
            if self.layout == "chunks" and len(whole) > 20:
                cut, again = len(whole) // 2, self.pick([0, 0, 1, len(whole) // 4])
                found = {"a": found["export"][: cut + again], "b": found["export"][cut:]}
        self.truth.setdefault("column", [next(iter(found.values())).columns[-1]])
        return found

    def write(self, folder):
        words = self.words
        self.offsets = self.label != "date" and self.rng.random() < 0.3
        is_local = self.form == "csv" and not self.offsets and self.layout != "across"
        self.date = words["date"] if is_local else "%Y-%m-%d"
        self.two_columns = is_local and self.label == "time" and self.rng.random() < 0.3
        self.encoding = self.pick(["utf-8", "utf-8", "utf-8-sig", "utf-16"])
        if words["time"] == "Время" and self.rng.random() < 0.1:
            self.encoding = self.truth["encoding"] = "cp1251"
        self.truth |= {"unit": self.unit, "counter": self.kind in COUNTERS}
        self.truth |= {"decimal": words["mark"], "day_first": not self.date.startswith("%m")}
        for name, table in self.tables().items():
            self._save(
                self._laid_out(self._thinned(table)), folder / f"{name}.{self.form[:7].split()[0]}"
            )

    def _thinned(self, table):
        values = table.select_dtypes("number").iloc[:, 0]
        if self.kind == "changes":
            return table[values.diff() != 0]
        if self.glitch == "dark rows" and not self.plant.daily:
            lit = self.plant.bounds[np.convolve(self.plant.ghi > 0, np.ones(4))[1:-1] > 0]
            return table[table.index.isin(lit)]
        if self.glitch == "repeat" and self.offsets and self.layout != "across":
            return pd.concat([table, table[5:7]])
        return table[::-1] if self.glitch == "reversed" else table

    def _laid_out(self, table):
        clock = "" if self.label == "date" else " %H:%M%z" if self.offsets else " %H:%M"
        stamps = table.index.strftime(self.date + clock)
        time = self.words["time" if self.label == "date" else self.label]
        table = table.reset_index(drop=True)
        if self.layout == "entities":
            long = table.assign(**{time: stamps}).melt(time, var_name="sensor")
            units = long["sensor"].map(self.headings)
            return long.assign(unit=units) if self.unit_place else long
        if self.layout == "across" and self.label in ("time", "date"):
            turned = table.set_axis(stamps).T
            units = [self.headings.get(x, "") if self.unit_place else "" for x in turned.index]
            turned.insert(0, "unit", units)
            return turned.rename_axis("entity_id").reset_index()
        if self.layout == "across" and self.unit_place:
            table = table.rename(columns=lambda name: f"{name} ({self.headings[name]})")
            self.truth["column"] = [f"{self.truth['column'][0]} ({self.unit})"]
        if self.two_columns:
            table.insert(0, "Hour", stamps.str[-5:])
            stamps = stamps.str[:-6]
        table.insert(0, time, stamps)
        return table

    def _save(self, table, path):
        if self.form == "parquet":
            table.to_parquet(path)
        elif self.form == "xlsx":
            table.to_excel(path, index=False)
        elif self.form == "json":
            body = table.to_dict(self.pick(["records", "list", "split"]))
            path.write_text(json.dumps({"status": "ok", "data": body}))
        elif self.form == "json lines":
            table.to_json(path, orient="records", lines=True)
        else:
            separator = self.words["separator"]
            text = table.to_csv(index=False, sep=separator, decimal=self.words["mark"])
            header, _, body = text.partition("\n")
            if self.unit_place == "row":
                header += "\n" + separator.join(self.headings.get(name, "") for name in table)
            title = f"Export{separator}Barn roof\n\n" * (self.seed % 5 == 0)
            path.write_text(f"{title}{header}\n{body}", self.encoding, errors="replace")

    def fault(self, frame):
        """What is wrong with the table that was read, if anything."""
        plant = self.plant
        power = pd.Series(plant.inverters.sum(axis=0), plant.bounds[:-1])
        energy = power * plant.hours
        if set(frame) != {"power", "energy"} | ({"ghi"} if self.has_ghi else set()):
            return f"the columns are {list(frame)}"
        read = frame.dropna(subset="energy")
        # A counter's first reading tells nothing, and a new meter's may not.
        unknown = energy.iloc[0] + energy.max() * (self.glitch == "new meter") * 4
        short = energy.sum() - read["energy"].sum()
        if (
            not -0.01 * energy.sum()
            < short
            < 0.01 * energy.sum() + unknown * (self.kind in COUNTERS)
        ):
            return f"{read['energy'].sum():.5g} kWh for {energy.sum():.5g}"
        off = (frame["power"] - power.reindex(frame.index).fillna(0)).abs() > 0.02 * power.max()
        # Across a glitch, a counter gives the mean power of up to an hour.
        bridged = 18 * (self.kind in COUNTERS and self.glitch in GLITCHES and plant.hours[0] < 1)
        if off.sum() > bridged * (1 + 3 * (self.layout in ("rows", "files", "columns"))):
            return f"the power is wrong at {frame.index[off][0]}"
        if frame["power"].max() > 1.05 * power.max() or (read["energy"] < 0).any():
            return "an impossible value"
        known = frame["power"].reindex(power.index)[power > 0].notna().mean()
        if known < (0.9 if self.glitch not in GLITCHES and not plant.daily else 0.2):
            return f"only {known:.0%} of the power is known"
        ghi = pd.Series(plant.ghi, power.index)
        if self.has_ghi and not (frame["ghi"] - ghi).abs().max() < 1:
            return "the irradiance is wrong"
        return None


def outcome(seed, folder):
    """ "right", "right with options", "dead end" or "misread", and a detail."""
    export = Export(seed)
    export.write(folder)
    options = {"tz": str(export.plant.bounds.tz)}  # the site's zone, which a user always gives
    while True:
        try:
            frame = pv.read(folder, **options)
        except ValueError as refusal:
            named = [OPTIONS.get(flag) for flag in re.findall(r"--[a-z-]+", str(refusal))]
            fresh = [name for name in named if name in export.truth and name not in options]
            if not fresh:
                return "dead end", f"{options}: {refusal}"
            options[fresh[0]] = export.truth[fresh[0]]
            continue
        if fault := export.fault(frame):
            return "misread", f"{fault}; {export.kind}, {export.glitch}; {frame.attrs['reading']}"
        return "right with options" if len(options) > 1 else "right", ", ".join(list(options)[1:])
