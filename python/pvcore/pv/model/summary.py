"""A plant's build, and its model's parts, as people read them."""

import pandas as pd

from pvcore.pv.model.nameplate import Nameplate
from pvcore.pv.model.plant import Plant
from pvcore.pv.site import Site


def summary_of(
    site: Site, plant: Plant, weights: pd.Series, nameplate: Nameplate | None
) -> dict[str, object]:
    """By label; None for what does not apply."""
    physics = plant.physics
    no_angles = physics.tracking or "poa_global" in plant.columns or len(physics.faces) > 1
    roof = "east-west" if 45 <= physics.azimuth % 180 <= 135 else "north-south"
    mount = f"{roof} roof, two faces" if physics.opposite else None
    faces = {
        f"face {place}": f"{share:.0%}, tilt {tilt:.0f}°, azimuth {azimuth:.0f}°"
        for place, (share, tilt, azimuth) in enumerate(physics.faces, 1)
    }
    shares = {f"weight of {name}": round(x, 2) for name, x in weights.items()}
    if nameplate and "nameplate" not in weights:
        least, most = 1 - nameplate.trust.max(), 1 - nameplate.trust.min()
        shares["nameplate's share, by season"] = f"{least:.2f} to {most:.2f}"
    return {
        "nameplate (kWp)": site.kwp,
        "size (kW)": float(f"{physics.size:.4g}"),
        "mount": "single-axis tracker" if physics.tracking else mount,
        "tilt (°)": site.tilt if no_angles else round(physics.tilt, 1),
        "azimuth (°)": site.azimuth if no_angles else round(physics.azimuth, 1),
        **(faces if len(faces) > 1 else {}),
        "ground cover of shading rows": round(physics.cover, 2) or None,
        "temperature loss (%/°C)": round(100 * physics.temperature_loss, 2),
        "inverter limit (kW)": physics.limit and float(f"{physics.limit:.4g}"),
        **shares,
    }
