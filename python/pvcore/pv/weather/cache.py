"""Past weather on disk: a Parquet file for each place, of whole UTC days that will not change."""

import contextlib
import hashlib
import os
from pathlib import Path

import pandas as pd
import platformdirs

from pvcore import files


def path_for(*identity: object) -> Path:
    """The file for weather of which `identity` says all: its server, variables and place."""
    folder = os.environ.get("PVCORE_CACHE_DIR") or platformdirs.user_cache_dir("pvcore")
    name = hashlib.sha256(repr(identity).encode()).hexdigest()[:32]
    return Path(folder).expanduser() / "open-meteo" / f"{name}.parquet"


def load(path: Path) -> pd.DataFrame | None:
    """None if there is no file, or a damaged one: its days are then fetched again."""
    try:
        return pd.read_parquet(path, page_checksum_verification=True).tz_convert("UTC")
    except (OSError, ValueError, TypeError, NotImplementedError):
        return None


def store(weather: pd.DataFrame, path: Path) -> None:
    """A folder that cannot be written costs requests later, and is no reason to fail now."""
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        files.write_bytes(weather.to_parquet(write_page_checksum=True), path)
