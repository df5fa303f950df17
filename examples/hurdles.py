"""A terrain, a reward, two observations and a student network of your own. See docs/extending.md."""

from dataclasses import dataclass
from typing import Any, ClassVar, List

import numpy as np
import torch

from rpl_sim2sim.course import Box, Site, register_section
from rpl_sim2sim.policy import PolicyDescription, register_observation
from rpl_training.config import Observation, Reward
from rpl_training.config.learners import RecurrentShape
from rpl_training.networks import RecurrentStudent
from rpl_training.networks.layers import Mlp
from rpl_training.ops.mirror import mirrored, signs
from rpl_training.presets import FAST
from rpl_training.terms import Task

BAR_THICKNESS_M = 0.1


@register_section
@dataclass(frozen=True)
class Hurdle:
    """Level ground with a bar across its middle. Course files call it by its `kind`, and give its fields."""

    kind: ClassVar[str] = "hurdle"
    length: float
    bar_height: float

    def height_m(self, along_m: np.ndarray) -> np.ndarray:
        """The height of the ground that is walked on."""
        return np.zeros_like(along_m)

    def boxes(self, site: Site) -> List[Box]:
        """The ground and the bar."""
        from_m = (self.length - BAR_THICKNESS_M) / 2
        return [site.slab(0.0, self.length), site.slab(from_m, from_m + BAR_THICKNESS_M, self.bar_height)]


def draw_hurdle(difficulty: float, length_m: float, rng: np.random.Generator) -> Hurdle:
    """One for training. `difficulty` runs from 0 to 1."""
    return Hurdle(length_m, 0.02 + 0.2 * difficulty * rng.uniform(0.8, 1.0))


def bouncing(env: Task, free_m_s: float) -> torch.Tensor:
    """A penalty's size: the pelvis's vertical speed beyond `free_m_s`."""
    return (env.simulator.base_velocity_w[:, 2].abs() - free_m_s).clamp(min=0)


@mirrored(signs(1))
def friction(env: Task) -> torch.Tensor:
    """For the teacher, which may know what the robot cannot."""
    return env.simulator.friction[:, None]


@mirrored(signs(1))
def tilt(env: Task) -> torch.Tensor:
    """For the student: the sine of the pelvis's angle to the vertical."""
    return env.robots.gravity_b[:, :2].norm(dim=1, keepdim=True)


# The same for the real robot and sim2sim, in NumPy.
register_observation("tilt", lambda sources: [np.linalg.norm(sources.state.gravity_b[:2])])


class ReflectiveStudent(RecurrentStudent):
    """The shipped network, with one more block between its memory and its legs."""

    def __init__(self, description: PolicyDescription, shape: RecurrentShape) -> None:
        super().__init__(description, shape)
        # With no output at first, it can start from the shipped weights and act as they do.
        self.reflect = Mlp(self.percept_size, (shape.state_size,), self.percept_size, output_gain=0.0)

    def act(self, proprioception: torch.Tensor, percept: torch.Tensor, *others: Any) -> torch.Tensor:
        return super().act(proprioception, percept + self.reflect(percept), *others)


HURDLES = FAST.changed(
    {
        "terrain.obstacles.hurdles": "hurdles:draw_hurdle",
        "terrain.shares.hurdles": 0.3,
        "rewards.bouncing": Reward("hurdles:bouncing", weight=-2.0, ramped=True, params={"free_m_s": 0.1}),
        "observations.groups.footing.terms.friction": Observation("hurdles:friction"),
        "observations.groups.proprioception.terms.tilt": Observation("hurdles:tilt", scale=2.0),
        "student.recurrent.network": "hurdles:ReflectiveStudent",
    }
)
