import numpy as np
from numpy.typing import NDArray

from pvcore._arrays import Floats, Integers

def panel_power(
    irradiance: Floats, temperature: Floats, rated: float, exponent: float, per_kelvin: float, /
) -> Floats: ...
def fade(
    kept: NDArray[np.float32], gains: NDArray[np.float32], shocks: NDArray[np.float32], n: int, /
) -> NDArray[np.float32]: ...
def add_scenarios(
    table: Floats,
    reach: float,
    scores: NDArray[np.float32],
    targets: Integers,
    sources: Integers,
    weights: Floats,
    totals: Floats,
    first: int,
    stop: int,
) -> None: ...
