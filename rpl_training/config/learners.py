"""Settings of the two learners. The defaults are those of the `fast` presets."""

from __future__ import annotations

from typing import Optional, Tuple

from holosoma.config_types.algo import DistillationAlgoConfig, PPOAlgoConfig
from pydantic.dataclasses import dataclass

from rpl_training.config.defaults import BASE_MINUTES, STUDENT_MINUTES

HIDDEN_SIZES = (512, 256, 256, 128)


@dataclass(frozen=True)
class StageConfig:
    minutes: float
    """The stage ends after this much training time, counted across resumes. Compiling is not counted."""
    num_learning_iterations: int = 1_000_000
    """It also ends after this many iterations."""
    checkpoint_interval_s: float = 60.0
    report_interval_s: float = 10.0
    max_grad_norm: float = 1.0
    adam_betas: Tuple[float, float] = (0.9, 0.995)
    weight_decay: float = 0.0


@dataclass(frozen=True)
class ActorConfig:
    """One of the two actors, with its critic."""

    actor_groups: Tuple[str, ...]
    critic_groups: Tuple[str, ...]
    epochs: int
    discount: float
    initial_std: float
    entropy_weight: Tuple[float, float]
    """Before and after the annealing."""
    value_scale: float
    """About the size of a return; the critic's output is multiplied by it."""
    fall_reward: Optional[float]
    """None treats a fall as a time-out, for an actor that has no say in it."""
    reward_floor_per_s: float = -25.0
    """Rewards are cut from below, or falling would be a relief."""
    hidden_sizes: Tuple[int, ...] = HIDDEN_SIZES


@dataclass(frozen=True)
class PPOConfig(StageConfig):
    minutes: float = BASE_MINUTES
    lower: ActorConfig = ActorConfig(
        actor_groups=("proprioception", "footing", "height_map"),
        critic_groups=("state", "footing", "height_map"),
        epochs=3,
        discount=0.99,
        initial_std=0.8,
        entropy_weight=(0.006, 0.002),
        value_scale=3.0,
        fall_reward=-1.0,
    )
    upper: ActorConfig = ActorConfig(
        actor_groups=("proprioception",),
        critic_groups=("state",),
        epochs=1,
        discount=0.9,
        initial_std=0.3,
        entropy_weight=(0.002, 0.001),
        value_scale=0.3,
        fall_reward=None,
    )
    rollout_steps: int = 24
    minibatches: int = 4
    gae_lambda: float = 0.95
    clip_ratio: float = 0.2
    value_weight: float = 2.7
    mirror_weight: float = 0.5
    entropy_annealing_iterations: Tuple[int, int] = (800, 1600)
    learning_rate: float = 1e-3
    learning_rate_range: Tuple[float, float] = (2e-5, 2e-3)
    kl_range: Tuple[float, float] = (0.01, 0.03)
    """The learning rate rises when an update moves the policy less than this, and falls when it moves it more."""
    learning_rate_factor: float = 1.2
    settling_share: float = 0.0
    """Over this last share of the stage, the top of the learning rate's range comes down to its bottom."""


@dataclass(frozen=True)
class StudentShape:
    channels: Tuple[int, ...] = (16, 32, 16)
    """Of the CNN's layers. Each channel of the last becomes a token."""
    width: int = 64
    heads: int = 4
    layers: int = 4
    feed_forward: int = 256
    hidden_sizes: Tuple[int, ...] = HIDDEN_SIZES
    head_reads_history: bool = True
    """Then the Transformer's narrow output is left to the terrain."""
    gate_gain_s_m: float = 4.0
    gate_offset_m_s: float = 0.2
    gate_cutoff: float = 0.1


@dataclass(frozen=True)
class DaggerConfig(StageConfig):
    minutes: float = STUDENT_MINUTES
    student: StudentShape = StudentShape()
    shipped_teachers: str = "."
    """Used unless others are named: a folder or file within `rpl_training/data/models`."""
    rollout_frames: int = 5
    """Depth frames per iteration; each lasts several control steps."""
    epochs: int = 1
    minibatches: int = 40
    learning_rate: float = 1.5e-3
    """The peak, after the warm-up. It falls along a cosine as the stage's time or iterations run out."""
    decay_share: float = 1.0
    """Of the stage, after which the rate stays at its final value."""
    final_learning_rate: float = 1e-5
    warm_up_iterations: int = 10
    guided_share: float = 0.1
    """For this share of the stage, teachers drive some of the robots: all at first, then fewer."""


# Holosoma accepts only subclasses of its own algorithm configurations.


@dataclass(frozen=True)
class TwoActorPPOAlgo(PPOAlgoConfig):
    config: PPOConfig


@dataclass(frozen=True)
class TwoActorDaggerAlgo(DistillationAlgoConfig):
    config: DaggerConfig
