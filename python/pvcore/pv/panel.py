"""A panel's power from its data sheet: equations 1 to 5 of Saberian et al. (2014)."""

import difflib
import re
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from pvcore._core import plant as core

# The paper's module is rated at 29.6 V, and its Table 4 follows 29.640872 V × G^0.06706.
_PAPER_VOC_OVER_RATED = 29.640872 / 29.6
_PAPER_EXPONENT = 0.06706
_PAPER_RATIO = 0.78
_WH_PER_MJ = 1e6 / 3600
_BRIGHTEST = 2000  # W/m²
_DARKEST = -50  # sensors read a little below zero at night


@dataclass
class Panel:
    """One module: P = voltage_ratio × Voc(G) × (1 + gamma / 100 × (T − 25)) × imp × G.

    G is the irradiance in kW/m², and Voc(G) = voc × G^voc_exponent.

    Parameters
    ----------
    voc
        Open-circuit voltage at 1000 W/m² and 25 °C, in V.
    imp
        Current at maximum power under the same conditions, in A.
    gamma
        Temperature coefficient of power, in %/K as data sheets print it: -0.45, say.
    voc_exponent, voltage_ratio
        How the open-circuit voltage falls in dim light, and the share of it that is left at
        maximum power. The defaults are the paper's.
    """

    voc: float
    imp: float
    gamma: float
    voc_exponent: float = _PAPER_EXPONENT
    voltage_ratio: float = _PAPER_RATIO

    def __post_init__(self) -> None:
        self._check_state()

    def _check_state(self) -> None:
        _require("voc", self.voc, 0.1, 2000, "V")
        _require("imp", self.imp, 1e-6, 100, "A")
        # Zero turns the loss off; just below it lies a share per kelvin mistaken for a percentage.
        if self.gamma != 0:
            _require("gamma", self.gamma, -1, -0.02, "%/K")
        _require("voc_exponent", self.voc_exponent, 0, 0.5)
        _require("voltage_ratio", self.voltage_ratio, 0.3, 1)
        if not np.isfinite(list(vars(self).values())).all():
            raise ValueError(f"a panel's values must not be NaN: {self}")

    @classmethod
    def from_cec(cls, name: str) -> Self:
        """A module of pvlib's CEC table, with the paper's curve scaled to its rated voltage.

        Parameters
        ----------
        name
            Such as "Sharp NU-U180FC". Letter case, spaces and punctuation do not matter.

        Returns
        -------
        Panel
        """
        modules = _cec_modules()
        if name not in modules.index:
            name = _find_module(name, modules.index)
        voc, imp, gamma = modules.loc[name].tolist()
        return cls(voc * _PAPER_VOC_OVER_RATED, imp, gamma)

    @classmethod
    def from_datasheet(
        cls, irradiance: ArrayLike, voc: ArrayLike, vmp: ArrayLike, imp: float, gamma: float
    ) -> Self:
        """A module whose power law and voltage ratio are fitted to its data sheet's curves.

        Parameters
        ----------
        irradiance
            Two or more levels, in W/m².
        voc, vmp
            The open-circuit voltage, and that at maximum power, at each level and 25 °C, in V.
        imp, gamma
            As for `Panel`: in A, and in %/K.

        Returns
        -------
        Panel
        """
        light, open_circuit, at_maximum = (np.asarray(v, float) for v in (irradiance, voc, vmp))
        if not light.shape == open_circuit.shape == at_maximum.shape or len(np.unique(light)) < 2:
            raise ValueError("voc and vmp need a value each at two or more different irradiances")
        if not np.isfinite([light, open_circuit, at_maximum]).all():
            raise ValueError("irradiance, voc and vmp must not hold NaN or infinity")
        _require("irradiance", light, 10, _BRIGHTEST, "W/m²")
        _require("voc", open_circuit, 0.1, 2000, "V")
        exponent, intercept = np.polyfit(np.log(light / 1000), np.log(open_circuit), 1).tolist()
        ratio = float(np.mean(at_maximum / open_circuit))
        return cls(float(np.exp(intercept)), imp, gamma, exponent, ratio)

    def open_circuit_voltage(self, irradiance: ArrayLike) -> Any:
        """The voltage of the module with no load, at 25 °C.

        Parameters
        ----------
        irradiance
            On the module, in W/m².

        Returns
        -------
        float, numpy.ndarray or pandas.Series
            In V, in the form of `irradiance`.
        """
        _require("irradiance", irradiance, _DARKEST, _BRIGHTEST, "W/m²")
        return self.voc * (np.maximum(irradiance, 0, dtype=float) / 1000) ** self.voc_exponent

    def power(self, irradiance: ArrayLike, temperature: ArrayLike) -> Any:
        """The module's output at its maximum power point.

        Parameters
        ----------
        irradiance
            On the module, in W/m².
        temperature
            Of its cells, in °C. Two pandas Series are matched by label.

        Returns
        -------
        float, numpy.ndarray or pandas.Series
            In W, in the form of the inputs; NaN where either is.
        """
        both = irradiance, temperature
        labelled: list[Any] = [x for x in both if isinstance(x, pd.Series | pd.DataFrame)]
        if len(labelled) == 2 and not _same_labels(*labelled):
            irradiance, temperature = labelled = labelled[0].align(labelled[1])
        light = _require("irradiance", irradiance, _DARKEST, _BRIGHTEST, "W/m²")
        warmth = _require("temperature", temperature, -90, 110, "°C")
        if light.shape != warmth.shape:
            light, warmth = np.broadcast_arrays(light, warmth)
        rated = self.voltage_ratio * self.voc * self.imp
        watts = core.panel_power(
            light.ravel(), warmth.ravel(), rated, 1 + self.voc_exponent, self.gamma / 100
        ).reshape(light.shape)
        return type(labelled[0])(watts, *labelled[0].axes, copy=False) if labelled else watts[()]

    def daily(
        self, radiation: pd.Series, temperature: pd.Series | float, latitude: float
    ) -> pd.DataFrame:
        """The output of a level module, from each day's weather.

        Parameters
        ----------
        radiation
            Each day's global horizontal irradiation in MJ/m², indexed by date.
        temperature
            In °C: a Series by date, or one value for all days.
        latitude
            Degrees north.

        Returns
        -------
        pandas.DataFrame
            The columns `day_length` (h); `irradiance` (W/m²), `voc` (V) and `power` (W), which are
            means over the hours of daylight; and `energy` (kWh).
        """
        if not isinstance(getattr(radiation, "index", None), pd.DatetimeIndex):
            raise ValueError("radiation must be a pandas Series indexed by date")
        if radiation.index.normalize().has_duplicates:
            raise ValueError("radiation must have one row a day; for shorter steps, use power()")
        if isinstance(temperature, pd.Series):
            if not temperature.index.isin(radiation.index).any():
                raise ValueError("temperature and radiation have no date in common")
            temperature = temperature.reindex(radiation.index)
        hours = day_length(latitude, radiation.index.day_of_year)
        irradiance = _daylight_mean(radiation, hours, latitude)
        power = self.power(irradiance, temperature)
        return pd.DataFrame(
            {
                "day_length": hours,
                "irradiance": irradiance,
                "voc": self.open_circuit_voltage(irradiance),
                "power": power,
                "energy": power * hours / 1000,
            }
        )


def day_length(latitude: float, day_of_year: ArrayLike) -> NDArray[np.float64]:
    """Hours from sunrise to sunset, by equations 2 and 3: 24 in polar day and 0 in polar night."""
    if not -90 <= latitude <= 90:
        raise ValueError(f"latitude must be from -90 to 90 degrees, not {latitude}")
    declination = np.radians(23.45) * np.sin(2 * np.pi * (284 + np.asarray(day_of_year)) / 365)
    cosine = -np.tan(np.radians(latitude)) * np.tan(declination)
    return 24 / np.pi * np.arccos(np.clip(cosine, -1, 1))


def _same_labels(one: pd.Series | pd.DataFrame, other: pd.Series | pd.DataFrame) -> bool:
    return one.ndim == other.ndim == 1 and one.index.equals(other.index)


def _daylight_mean(radiation: pd.Series, hours: NDArray[np.float64], latitude: float) -> pd.Series:
    _require("radiation", radiation, 0, 50, "MJ/m² a day")
    # Twilight brings up to about 1 MJ/m² to a day on which the sun does not rise.
    impossible = radiation[radiation > 1 + hours * 1361 / _WH_PER_MJ]
    if len(impossible):
        raise ValueError(
            f"{impossible.iloc[0]:g} MJ/m² on {impossible.index[0]:%Y-%m-%d} is more than the sun "
            f"gives at latitude {latitude:g}; check the latitude's sign and the radiation's unit"
        )
    return radiation * _WH_PER_MJ / np.where(hours > 0, hours, np.inf)


def _require(
    name: str, values: ArrayLike, lowest: float, highest: float, unit: str = ""
) -> NDArray[np.float64]:
    """The values as an array, if all but NaN lie within the bounds."""
    array = values.to_numpy(float) if isinstance(values, pd.Series) else np.asarray(values, float)
    numbers = array.ravel()
    if (
        np.fmin.reduce(numbers, initial=lowest) < lowest
        or np.fmax.reduce(numbers, initial=highest) > highest
    ):
        first = ((numbers < lowest) | (numbers > highest)).argmax()
        where = f" at {values.index[first]}" if isinstance(values, pd.Series) else ""
        limits = f"{lowest:g} to {highest:g} {unit}".strip()
        raise ValueError(f"{name} must be from {limits}, not {numbers[first]:g}{where}")
    return array


@cache
def _cec_modules() -> pd.DataFrame:
    from pvlib.pvsystem import retrieve_sam

    return retrieve_sam("CECMod").loc[["V_oc_ref", "I_mp_ref", "gamma_r"]].astype(float).T


def _find_module(name: str, names: pd.Index) -> str:
    def plain(text: str) -> str:
        return re.sub(r"[\W_]", "", text).casefold()

    wanted = plain(name)
    keys = {known: plain(known) for known in names}
    same = [known for known, key in keys.items() if key == wanted]
    if len(same) == 1:
        return same[0]
    close = same or [known for known, key in keys.items() if wanted in key]
    close = close or difflib.get_close_matches(name, keys, n=5)
    hint = f"; did you mean {', '.join(close[:5])}?" if close else ""
    raise ValueError(f"no single module is called {name!r} in the CEC table{hint}")
