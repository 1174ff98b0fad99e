from .panel import Panel as Panel
from .fleets.auditing import audit as audit
from .evaluation.books import balance as balance, losses as losses
from .evaluation.devices import audit_devices as audit_devices
from .evaluation.backtesting import backtest as backtest
from .evaluation.scoring import Backtest as Backtest
from .quality.checking import Checkup as Checkup, check as check
from .examples import demo_plant as demo_plant
from .reading.reader import read as read
from .forecast.forecast import Forecast as Forecast
from .model.model import PlantModel as PlantModel
from .site import Site as Site
from .fleets.fleet import Fleet as Fleet
from .fleets.forecast import FleetForecast as FleetForecast
from .fleets.allocation import Allocation as Allocation
from .fleets.roster import RosterEntry as RosterEntry, read_roster as read_roster
from .weather.open_meteo import OpenMeteo as OpenMeteo
from .site import Array as Array
