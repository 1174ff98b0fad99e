from .plants import (
    backtest_report as backtest_report,
    forecast_report as forecast_report,
)
from .audits import audit_report as audit_report, devices_report as devices_report
from .fleets import fleet_report as fleet_report
