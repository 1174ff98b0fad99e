"""An audit in words, for the command line and the reports alike."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from pvcore._words import counted
from pvcore.pv.evaluation.amounts import Scale
from pvcore.pv.evaluation.books import balance, losses
from pvcore.pv.evaluation.devices import DeviceAudit
from pvcore.pv.evaluation.peers import SIZE_GAP
from pvcore.pv.quality.findings import dates

CAUSE_NAMES = {
    "outage": "outage",
    "cap": "cap or curtailment",
    "snow": "snow",
    "drop": "lasting drop",
    "dip": "brief dip",
    "weak": "always weak",
}
_BLAME = {
    "outage": "outages",
    "cap": "caps or curtailment",
    "drop": "lasting drops",
    "dip": "brief dips",
}
NEGLIGIBLE = 0.005  # of the expected energy, for a loss with a plain cause
NOTABLE = 0.05  # likewise for scatter, and for what could not be judged
IMPLAUSIBLE = 1.3  # times the expected energy
USUAL_LEVEL, BEYOND_CHANCE = 0.05, 0.003  # the probabilities of a dip, and of one that is a fault
MOST_NAMED = 3


def unit_of(days: pd.DataFrame) -> Scale:
    """The one unit in which an audit is told: it suits a month of one plant or device."""
    total = days["expected"].sum()
    return Scale.for_energy(total * np.clip(30 / len(days), 1e-3, 1))


def percent(share: float) -> str:
    return f"{100 * share:.{int(abs(share) < 0.0995)}f} %"


def period(times: Sequence[pd.Timestamp]) -> str:
    return " to ".join(dict.fromkeys(f"{time:%Y-%m-%d}" for time in (min(times), max(times))))


def verdict(days: pd.DataFrame) -> str:
    """One sentence: is the plant or the fleet all right, and if not, what did it cost?"""
    books, fleet = balance(days), days.index.nlevels > 1
    who, judged = "fleet" if fleet else "plant", books["expected"] - books["unjudged"]
    if not (judged > 0 and np.isfinite(books["ratio"])):
        return f"No day has enough measurements to judge the {who} by."
    energy = unit_of(days).text
    gave = f"gave {100 * books['ratio']:.0f} % of the expected energy"
    if (ailing := _ailing(days)).empty:
        excused = {"snow": "snow", "dip": "dips that may be chance"}
        took = [
            f"{name} took {energy(books[key])}"
            for key, name in excused.items()
            if books[key] > NEGLIGIBLE * judged
        ]
        text = f"The {who} is all right: it {gave}"
        if books["scatter"] > NOTABLE * judged:
            text = f"No fault stands out, yet the {who} {gave}"
        elif books["ratio"] > IMPLAUSIBLE:
            text = f"The {who} {gave}, too much to judge it by this model"
        text += "; " * bool(took) + ", and ".join(took)
    else:
        text = f"The {who} lost {energy(books['lost'])}, {percent(books['lost'] / judged)} of the "
        text += "expected energy, "
        if fleet:
            plants = len(days.index.unique(0))
            text += f"with faults in {len(ailing):,} of {counted(plants, 'plant')}"
            text += f" ({_names(ailing)})"
        else:
            cause = max(_BLAME, key=books.get)
            text += (
                "mostly" if books[cause] > books["lost"] / 2 else f"{energy(books[cause])} of it"
            )
            text += f" to {_blamed(losses(days), cause)}"
    if books["unjudged"] > NOTABLE * books["expected"]:
        share = percent(books["unjudged"] / books["expected"])
        text += f"; gaps leave {share} of the expected energy unjudged"
    return text + "."


def _ailing(days: pd.DataFrame) -> pd.Index:
    """The plants that lost more than snow and chance explain, the worst first."""
    plant = days.index.get_level_values(0) if days.index.nlevels > 1 else np.zeros(len(days))
    dip = days["cause"] == "dip"
    chance = dip & (days["probability"] > BEYOND_CHANCE)
    sums = (
        pd.DataFrame(
            {
                "plain": days["lost"].where(~chance & (days["cause"] != "snow")),
                "lost": days["lost"],
                "expected": days["expected"] - days["unjudged"],
                "dips": dip,
                "days": days["actual"].notna(),
            }
        )
        .groupby(plant, sort=False)
        .sum()
    )
    too_many = bdtrc(sums["dips"] - 1, sums["days"], USUAL_LEVEL) <= USUAL_LEVEL
    ailing = sums[(sums["plain"] > NEGLIGIBLE * sums["expected"]) | too_many]
    return (ailing["lost"] / ailing["expected"]).sort_values(ascending=False).index


def _blamed(runs: pd.DataFrame, cause: str) -> str:
    own = runs[runs["cause"] == cause]
    worst = own.loc[own["lost"].idxmax()]
    when = f"{'from' if worst['days'] > 1 else 'on'} {period([worst['first'], worst['last']])}"
    if worst["lost"] < 0.8 * own["lost"].sum():
        return f"{_BLAME[cause]}, the worst {when}"
    return f"{'an' if cause == 'outage' else 'a'} {CAUSE_NAMES[cause]} {when}"


def device_verdict(audit: DeviceAudit) -> str:
    """One sentence: which devices want a visit, and what they cost."""
    table = audit.ranked()
    flagged, silent = table[table["flagged"]], table.index[table["ratio"].isna()]
    if flagged.empty:
        text = f"None of the {len(table) - len(silent):,} devices falls short of its peers"
        if not audit.sizes_known and len(low := _low(table)):
            share = percent(low["ratio"].min())
            text = f"No fault stands out, but the kWp is needed to judge {_names(low.index)}"
            text += f", at {'as little as ' * (len(low) > 1)}{share} of the usual yield"
    else:
        lost = unit_of(audit.days).text(flagged["lost"].sum())
        text = f"{len(flagged):,} of {len(table):,} devices fall{'s' * (len(flagged) == 1)} short "
        text += f"({_names(flagged.index)}), by {lost} in all"
    return text + f"; nothing could be judged of {_names(silent)}" * bool(len(silent)) + "."


def _low(table: pd.DataFrame) -> pd.DataFrame:
    return table[~table["flagged"] & (table["ratio"] < np.exp(-SIZE_GAP))]


def device_doubts(audit: DeviceAudit) -> list[str]:
    """What the comparison had to assume."""
    table = audit.ranked()
    low = _low(table)
    doubts, seen = [], audit.days["actual"].notna().groupby(level="day").any()
    if not seen.all():
        doubts.append(
            f"On {counted((~seen).sum(), 'day')} ({dates(seen.index[~seen])}) too few devices have "
            "output to compare. Only an audit against the weather can say what that cost."
        )
    if not audit.sizes_known and (len(low) or (table["cause"] == "weak").any()):
        small = f" Low, but taken to be smaller or to face another way: {_names(low.index)}."
        doubts.append(
            "No kWp is given, so devices that yield nearly the same are taken to be of one size."
            + small * bool(len(low))
        )
    elif len(low):
        doubts.append(f"Low, but no more than their orientation may explain: {_names(low.index)}.")
    return doubts


def _names(names: pd.Index) -> str:
    more = len(names) - MOST_NAMED
    return ", ".join(map(str, names[:MOST_NAMED])) + f" and {more:,} more" * (more > 0)


def account(days: pd.DataFrame) -> dict[str, float]:
    """The lines of the books, in kWh: the first is the sum of the others."""
    books = balance(days)
    lost = {f"Lost: {name}": books[key] for key, name in CAUSE_NAMES.items() if books.get(key)}
    gaps = counted(books["days_unjudged"], " ".join([*days.index.names[:-1], "day"]))
    return {
        "Expected": books["expected"],
        "Actual": books["actual"],
        **(lost or {"Lost": 0.0}),
        "Ordinary scatter": books["scatter"],
        "Not judged" + f" ({gaps})" * bool(books["days_unjudged"]): books["unjudged"],
    }
