"""Run jobs side by side on one thread. A job is a generator that yields before each wait."""

from collections.abc import Generator, Iterable

Job = Generator[None, None, None]


def advance(jobs: Iterable[Job]) -> list[Job]:
    """Take each job one step further, and return those that have more."""
    return [job for job in jobs if next(job, job) is None]


def overlap(jobs: Iterable[Job]) -> None:
    """Start a job in each round. The newest goes first, so its work runs while the others wait."""
    active: list[Job] = []
    try:
        for job in jobs:
            active.insert(0, job)
            active = advance(active)
        while active:
            active = advance(active)
    finally:
        for job in active:
            job.close()
