"""Left-right mirroring. Each observation term states its own mirror, and a group's is put together from those."""

from __future__ import annotations

from typing import Any, Callable, NamedTuple, Sequence, TypeVar

import numpy as np
import torch

Term = TypeVar("Term")


class Mirror(NamedTuple):
    """Value i of the mirrored vector is `sign[i]` times value `source[i]` of the original."""

    source: torch.Tensor
    sign: torch.Tensor

    def apply(self, values: torch.Tensor) -> torch.Tensor:
        """Mirror the last axis."""
        return values[..., self.source] * self.sign.to(values.dtype)

    def to(self, device: str) -> Mirror:
        """A copy on another device."""
        return Mirror(self.source.to(device), self.sign.to(device))


MirrorRule = Callable[[Any], Mirror]
"""Makes a term's mirror from the task."""


def concatenate(mirrors: Sequence[Mirror]) -> Mirror:
    """The mirror of several vectors laid end to end."""
    sources = []
    offset = 0
    for mirror in mirrors:
        sources.append(mirror.source + offset)
        offset += len(mirror.source)
    return Mirror(torch.cat(sources), torch.cat([mirror.sign for mirror in mirrors]))


def mirrored(rule: MirrorRule) -> Callable[[Term], Term]:
    """Decorates an observation term with its mirror."""

    def attach(term: Any) -> Any:
        term.mirror_rule = rule
        return term

    return attach


def signs(*sign: float) -> MirrorRule:
    """Values that stay in place."""
    return lambda _: Mirror(torch.arange(len(sign)), torch.tensor(sign, dtype=torch.float))


def swapped_sides(*sign: float) -> MirrorRule:
    """The left side's values followed by the right side's."""
    return lambda _: Mirror(torch.arange(2 * len(sign)).roll(len(sign)), torch.tensor(sign * 2, dtype=torch.float))


def heights(points_m: np.ndarray, bodies: int) -> Mirror:
    """Heights at the same points [point, 3] on one body in the middle, or on a left and a right one."""
    points = len(points_m)
    offsets_m = torch.from_numpy(points_m)
    opposite = torch.cdist(offsets_m * torch.tensor([1, -1, 1]), offsets_m).argmin(dim=1)
    source = torch.arange(bodies * points).view(bodies, points).flip(0)[:, opposite].flatten()
    return Mirror(source, torch.ones(len(source)))


def joints(part: slice = slice(None)) -> MirrorRule:
    """One value for each joint of a part."""

    def rule(env: Any) -> Mirror:
        robot = env.robot_config
        names = robot.dof_names[part]
        source = [names.index(robot.symmetry_joint_names[name]) for name in names]
        sign = [-1.0 if name in robot.flip_sign_joint_names else 1.0 for name in names]
        return Mirror(torch.tensor(source), torch.tensor(sign))

    return rule
