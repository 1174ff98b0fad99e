"""Amounts of power and energy as people read them: large ones in MWh or GWh."""

import math
from dataclasses import dataclass

PREFIXES = ((1e6, "G"), (1e3, "M"))


@dataclass(frozen=True)
class Scale:
    """One unit and one precision, for amounts of kW or kWh that are read together."""

    size: float
    name: str
    decimals: int

    @classmethod
    def for_energy(cls, largest: float) -> "Scale":
        """For kWh up to `largest`."""
        return cls._of(largest, "Wh")

    @classmethod
    def for_power(cls, largest: float) -> "Scale":
        """For kW up to `largest`."""
        return cls._of(largest, "W")

    @classmethod
    def _of(cls, largest: float, base: str) -> "Scale":
        size, prefix = next((x for x in PREFIXES if largest >= 10 * x[0]), (1.0, "k"))
        digits = math.floor(math.log10(largest / size)) if largest > 0 else 0
        return cls(size, prefix + base, min(max(2 - digits, 0), 4))

    def cell(self, value: float, zero: str = "·") -> str:
        """The number alone. Zeros are dots, so that the losses stand out in a table."""
        if not math.isfinite(value):
            return "–"
        return f"{value / self.size:z,.{self.decimals}f}" if value else zero

    def text(self, value: float) -> str:
        return f"{self.cell(value, '0')} {self.name}" if math.isfinite(value) else "–"
