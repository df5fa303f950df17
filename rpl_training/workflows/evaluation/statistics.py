"""What can be said from counts of successes."""

from __future__ import annotations

import numpy as np

Z_95 = 1.959964


def wilson_interval(successes: int, episodes: int) -> tuple[float, float]:
    """The 95% interval for a success rate. It stays honest at 0% and 100%."""
    centre = (successes + Z_95**2 / 2) / (episodes + Z_95**2)
    half = Z_95 * np.sqrt(successes * (episodes - successes) / episodes + Z_95**2 / 4) / (episodes + Z_95**2)
    return max(float(centre - half), 0.0), min(float(centre + half), 1.0)


def paper_mean_level(success_by_level: np.ndarray) -> float:
    """Where the paper's curriculum would settle: up on success, else down, and from the top to a random level.

    A flawless policy gets 6 of 0..9, and one that fails only the top level gets 8.5, so more is not better.
    """
    levels = len(success_by_level)
    moves = np.zeros((levels, levels))
    for level, success in enumerate(success_by_level):
        moves[level, max(level - 1, 0)] += 1 - success
        moves[level] += success / levels if level == levels - 1 else success * (np.arange(levels) == level + 1)
    # Robots start at the bottom. Half steps keep a policy that alternates between two levels from oscillating.
    shares = np.linalg.matrix_power((moves + np.eye(levels)) / 2, 1 << 16)[0]
    return float(shares @ np.arange(levels))
