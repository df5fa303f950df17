"""A progress bar for a run that is slower than real time."""

from __future__ import annotations

from tqdm import tqdm

from rpl_sim2sim.course.course import Course
from rpl_sim2sim.sim.snapshot import Snapshot


class ProgressBar:
    """Shows how far along the course the robot is, on standard error if that is a terminal."""

    def __init__(self, course: Course) -> None:
        self._start_m = course.start_m
        self._length_m = course.goal_m - self._start_m
        layout = "filming {bar} {n:.1f} of {total:.1f} m, {elapsed}"
        self._bar = tqdm(total=self._length_m, bar_format=layout, leave=False, disable=None)

    def show(self, snapshot: Snapshot) -> None:
        """Take the snapshot of the next control step."""
        self._bar.n = min(max(snapshot.place.progress_m - self._start_m, 0.0), self._length_m)
        self._bar.refresh()

    def clear(self) -> None:
        """Make room for a line of text. The bar comes back by itself."""
        self._bar.clear()

    def close(self) -> None:
        """Take the bar away."""
        self._bar.close()
