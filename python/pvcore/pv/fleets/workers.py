"""One task for each plant, on joblib's workers. A plant that fails does not stop the others."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from pvcore._progress import Progress
from pvcore._threads import thread_count

MOST_NAMED = 5
FEWEST_FOR_PROCESSES = 24  # plants; a process takes a second or two to import its libraries


class Outcome(NamedTuple):
    name: Any
    result: Any
    failure: str | None


def run_each(
    tasks: Iterable[tuple[Hashable, Callable[[int], Any]]],
    count: int,
    n_jobs: int | None,
    progress: Progress = None,
    in_processes: bool = True,
) -> Iterator[Outcome]:
    """Outcomes as they come. A task is called with the number of threads that it may use.

    `tasks` is read only a few ahead of the workers, so the plants' data need not fit in memory.
    """
    import joblib

    cores = thread_count(joblib.parallel.get_active_backend()[1] if n_jobs is None else n_jobs)
    prefer = "processes" if in_processes and count >= FEWEST_FOR_PROCESSES else "threads"
    backend = joblib.parallel.get_active_backend(prefer=prefer)[0]
    workers = min(cores, count)
    if not in_processes and getattr(backend, "uses_threads", False):
        workers = 1  # threads would queue for the GIL, so the cores go to each task in turn
    # The data rides inside the function. As an argument, Dask would park it on one worker, and
    # could not run the task again if that worker died.
    calls = (
        joblib.delayed(partial(_attempt, name, task, cores // workers))() for name, task in tasks
    )
    parallel = joblib.Parallel(
        workers, prefer=prefer, return_as="generator_unordered", batch_size=1
    )
    for done, outcome in enumerate(parallel(calls), 1):
        yield outcome
        if progress:
            progress(done, count)


def failures_in_words(failures: Mapping[Any, str]) -> str:
    first = islice(failures.items(), MOST_NAMED)
    named = [f"plant {name!r}: {why.removesuffix('.')}" for name, why in first]
    more = len(failures) - len(named)
    return "; ".join(named) + (f"; and {more:,} more" if more else "")


def _attempt(name: Hashable, task: Callable[[int], Any], threads: int) -> Outcome:
    # Once it has freed a block this large, glibc keeps a task's memory for the next one. A worker
    # otherwise spends a tenth of its time on page faults.
    np.empty(2**24, np.uint8)
    try:
        return Outcome(name, task(threads), None)
    except Exception as fault:
        expected = isinstance(fault, ValueError | OSError)
        return Outcome(name, None, str(fault) if expected else repr(fault))
