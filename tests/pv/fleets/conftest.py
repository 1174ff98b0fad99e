import pytest

from tests.pv.fleets.roofs import fleet_of, town


@pytest.fixture(scope="package")
def roofs():
    """Three fitted roofs, and the weather of the two days that follow."""
    weather, powers = town(3, 22, shared=0.6)
    return fleet_of(powers).fit(weather[:-48], powers[:-48]), weather[-48:]


@pytest.fixture(scope="package")
def forecast(roofs):
    fleet, weather = roofs
    return fleet.predict(weather)
