"""Data goes to standard output or a file; notes and progress go to standard error."""

import contextlib
import json
import logging
import math
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pvcore import files
from pvcore._progress import Progress
from pvcore._words import counted

if TYPE_CHECKING:
    import pandas as pd

_ROWS_ON_SCREEN = 200


def note(text: str) -> None:
    with contextlib.suppress(OSError):  # nobody is reading the notes; the work goes on
        print(text, file=sys.stderr)


@contextlib.contextmanager
def unlogged() -> Iterator[None]:
    """For a call whose warnings come back in its result too, and are noted from there."""
    handler, logger = logging.NullHandler(), logging.getLogger("pvcore")
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


def protect_inputs(output: Path | None, *inputs: Path | None) -> None:
    """Refuses, before any work is done, an output that would replace an input or cannot be made."""
    if output is None:
        return
    if not output.parent.is_dir():
        raise ValueError(f"cannot write {output}: there is no folder {output.parent}")
    if any(_covers(path, output) for path in filter(None, inputs)):
        raise ValueError(f"{output} is an input or another output too; write to another file")


def _covers(path: Path, output: Path) -> bool:
    """Whether `path`, which may be a folder of tables or a pattern, stands for `output`."""
    if path.is_dir():
        return files.is_table_name(output.name) and path.samefile(output.parent)
    if path.exists():
        return output.is_file() and output.samefile(path)
    return output.resolve().match(str(path.resolve()))


def emit_table(frame: "pd.DataFrame", output: Path | None = None, as_json: bool = False) -> None:
    """Writes a table to `output`, or prints it: aligned on a terminal, and as CSV into a pipe."""
    if as_json or (output and output.suffix.lower() == ".json"):
        emit_json(frame, output)
    elif output:
        files.write_table(frame, output)
        note(f"Wrote {counted(len(frame), 'row')} to {output}.")
    elif sys.stdout.isatty():
        print(aligned(frame))
    else:
        sys.stdout.write(files.to_csv(frame))


def aligned(frame: "pd.DataFrame") -> str:
    """A table for people to read."""
    return files.flat(frame).to_string(index=False, na_rep="", max_rows=_ROWS_ON_SCREEN)


def emit_json(value: Any, output: Path | None = None) -> None:
    """Writes or prints JSON. A DataFrame becomes a list of rows; NaN and infinity become null."""
    text = json.dumps(_jsonable(value), indent=2, default=str) + "\n"
    if output:
        files.write_text(text, output)
        note(f"Wrote {output}.")
    else:
        sys.stdout.write(text)


def _jsonable(value: Any) -> Any:
    if hasattr(value, "columns"):
        value = files.flat(value).to_dict("records")
    elif hasattr(value, "to_dict"):
        value = value.to_dict()
    elif hasattr(value, "isoformat"):
        return value.isoformat()
    elif hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_jsonable(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


@contextlib.contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """Gives the `progress(done, total)` to hand to the library, or None without a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import console, markup, progress

    with progress.Progress(console=console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task(markup.escape(label), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
