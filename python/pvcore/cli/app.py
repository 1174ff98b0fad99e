"""Runs a command, and turns a user's mistake into one sentence and exit status 2.

Nothing slow is imported up here, where Ctrl-C would still give a traceback.
"""

import io
import sys
from typing import NoReturn

INTERRUPTED = 130  # the shell's status for Ctrl-C


def main(arguments: list[str] | None = None) -> None:
    try:
        _prepare_streams()
        sys.exit(_run(sys.argv[1:] if arguments is None else arguments) or 0)
    except (KeyboardInterrupt, Exception) as failure:
        if _is_interrupt(failure):
            sys.exit(INTERRUPTED)
        if isinstance(failure, OSError) and failure.filename:
            _stop(f"{failure.filename}: {failure.strerror}")
        if isinstance(failure, OSError | ValueError):
            _stop(str(failure))
        if isinstance(failure, MemoryError):
            _stop("there is not enough memory for input of this size")
        raise


def _run(arguments: list[str]) -> int | None:
    import typer

    from pvcore.cli.program import app

    try:
        return app(arguments or ["--help"], prog_name="pvcore", standalone_mode=False)
    except typer.TyperException as misuse:
        command = getattr(getattr(misuse, "ctx", None), "command_path", "pvcore")
        _stop(f"{misuse.format_message().rstrip('.')} (see {command} --help)")


def _prepare_streams() -> None:
    # Python has None for a closed stream, and `print(file=None)` would put notes among the data.
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, io.StringIO())
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe gets UTF-8, as a file from -o does. A terminal shows what it can.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="replace")


def _is_interrupt(failure: BaseException | None) -> bool:
    """A compiled library that is interrupted as it loads raises an ImportError instead."""
    while failure and not isinstance(failure, KeyboardInterrupt):
        failure = failure.__cause__ or failure.__context__
    return failure is not None


def _stop(message: str) -> NoReturn:
    from pvcore.cli.output import note

    note(f"pvcore: {' '.join(message.splitlines())}")
    sys.exit(2)
