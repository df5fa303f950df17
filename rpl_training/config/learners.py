"""Settings of the two learners, and how long each stage lasts."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, Optional, Tuple

from pydantic import Field
from typing_extensions import Annotated

from rpl_training.config.values import (
    Count,
    NonNegative,
    NonNegativePair,
    Positive,
    PositiveRange,
    Settings,
    Share,
    SharesBelowOne,
    Sizes,
    StepRange,
    Steps,
)

HIDDEN_SIZES = (512, 256, 256, 128)


@dataclass(frozen=True)
class Budget(Settings):
    """When a stage ends. It counts across resumes."""

    steps: Optional[Steps] = None
    """The stage ends after this many control steps, summed over all robots."""
    minutes: Optional[Positive] = None
    """In place of steps: training time, without compiling. A slower card then trains less."""
    num_learning_iterations: Optional[Count] = None
    """A second limit: the stage also ends after this many iterations."""

    def share_done(self, steps: int, elapsed_s: float, iterations: int) -> float:
        """How much of the budget is spent, from 0 to 1."""
        shares = [0.0]
        if self.minutes:
            shares.append(elapsed_s / (60 * self.minutes))
        elif self.steps:
            shares.append(steps / self.steps)
        if self.num_learning_iterations:
            shares.append(iterations / self.num_learning_iterations)
        return min(max(shares), 1.0)


@dataclass(frozen=True)
class ForksConfig(Budget):
    """The budget of each teacher that is forked from the base expert."""

    steps: Optional[Steps] = 8_000_000
    """Each fork ends after this many control steps, summed over all robots."""
    enabled: bool = True
    """Otherwise there is no base, and each teacher starts from random weights with the expert's budget."""
    by_default: bool = True
    """Otherwise a fork is trained only if a command names it, and the base teaches wherever there is none."""


@dataclass(frozen=True)
class LearnerConfig(Budget):
    """What PPO and DAgger have in common."""

    checkpoint_interval_s: NonNegative = 60.0
    report_interval_s: NonNegative = 10.0
    max_grad_norm: Positive = 1.0
    adam_betas: SharesBelowOne = (0.9, 0.995)
    weight_decay: NonNegative = 0.0
    orthogonal_updates: bool = False
    """Update the hidden weight matrices with Muon instead of Adam."""


@dataclass(frozen=True)
class ActorConfig(Settings):
    """One of the two actors, with its critic."""

    actor_groups: Annotated[Tuple[str, ...], Field(min_length=1)]
    """The observation groups that the actor reads."""
    critic_groups: Annotated[Tuple[str, ...], Field(min_length=1)]
    """The observation groups that the critic reads."""
    epochs: Count
    """Passes over each rollout."""
    discount: Share
    initial_std: Positive
    """Of the exploration noise."""
    entropy_weight: NonNegativePair
    """Before and after the annealing."""
    value_scale: Positive
    """About the size of a return; the critic's output is multiplied by it."""
    fall_reward: Optional[float]
    """None treats a fall as a time-out, for an actor that has no say in it."""
    reward_floor_per_s: Optional[float] = -25.0
    """Rewards are cut from below, or falling would be a relief. None does not cut them."""
    hidden_sizes: Sizes = HIDDEN_SIZES


@dataclass(frozen=True)
class PPOConfig(LearnerConfig):
    """Two-actor PPO, and the budget of an expert that starts from random weights."""

    steps: Optional[Steps] = 450_000_000
    """The expert ends after this many control steps, summed over all robots."""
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
    rollout_steps: Count = 24
    """Control steps of each robot in one iteration."""
    minibatches: Count = 4
    gae_lambda: Share = 0.95
    clip_ratio: Positive = 0.2
    value_weight: NonNegative = 2.7
    """Of the critic's error in the loss."""
    mirror_weight: NonNegative = 0.5
    """Of the left-right asymmetry in the loss."""
    entropy_annealing_steps: StepRange = (157_286_400, 314_572_800)
    """The entropy weight moves from its first value to its second between these steps."""
    learning_rate: Positive = 1e-3
    """At the start. It then adapts to the KL divergence."""
    learning_rate_range: PositiveRange = (2e-5, 2e-3)
    """The learning rate stays within this."""
    kl_range: PositiveRange = (0.01, 0.03)
    """The learning rate rises when an update moves the policy less than this, and falls when it moves it more."""
    learning_rate_factor: Annotated[float, Field(ge=1)] = 1.2
    """By which it rises or falls. 1 holds it fixed."""
    settling_share: Share = 0.0
    """Over this last share of the stage, the top of the learning rate's range comes down to its bottom."""
    critic_warm_up_iterations: Count = 40
    """When fine-tuning from a file without critics, the actors stay as they are for this long."""

    @property
    def actor_groups(self) -> set[str]:
        """The observation groups that either actor reads."""
        return {*self.lower.actor_groups, *self.upper.actor_groups}

    @property
    def critic_groups(self) -> set[str]:
        """The observation groups that either critic reads."""
        return {*self.lower.critic_groups, *self.upper.critic_groups}


@dataclass(frozen=True)
class StudentShape(Settings):
    """The network of a Transformer student."""

    channels: Sizes = (16, 32, 16)
    """Of the CNN's layers. Each channel of the last becomes a token."""
    width: Count = 64
    """Of a token."""
    heads: Count = 4
    layers: Count = 4
    feed_forward: Count = 256
    hidden_sizes: Sizes = HIDDEN_SIZES
    head_reads_history: bool = True
    """The lower body's MLP also reads the proprioception, which leaves the Transformer's output to the terrain."""
    gate_gain_s_m: NonNegative = 4.0
    """How sharply a camera's features fade as the robot is sent away from its view. 0 turns the gate off."""
    gate_offset_m_s: float = 0.2
    """The gate is half open when the robot is sent away from the view at this speed."""
    gate_cutoff: Share = 0.1
    """A gate that is less open than this is shut."""
    gate_by_yaw_alone: bool = False
    """Gate each camera as the paper does, whatever its pitch and even if that shuts them all."""


@dataclass(frozen=True)
class RecurrentShape(Settings):
    """The network of a recurrent student."""

    channels: Sizes = (32, 48, 32)
    """Of each camera's CNN."""
    seen_size: Count = 256
    """How many features are made of all cameras' images."""
    felt_size: Count = 128
    """How many features of the proprioception the GRU reads."""
    state_size: Count = 320
    """Of the GRU."""
    lower_hidden_sizes: Sizes = HIDDEN_SIZES
    upper_hidden_sizes: Sizes = (256, 128)
    judge_hidden_sizes: Sizes = (256,)
    """Of the head that finds walls and drops, if the task has refusal."""
    network: Optional[str] = None
    """MODULE:CLASS of your own `Student`, in place of the shipped one. It is given these settings."""


@dataclass(frozen=True)
class DaggerConfig(LearnerConfig):
    """Distillation with DAgger, the student's network and its budget. The defaults are those of `fast-transformer`."""

    steps: Optional[Steps] = 160_000_000
    """The student ends after this many control steps, summed over all robots."""
    architecture: Literal["recurrent", "transformer"] = "transformer"
    """The first is shaped by `recurrent`, and sees stereo faults and loads. The second is shaped by `network`."""
    network: StudentShape = StudentShape()
    recurrent: RecurrentShape = RecurrentShape()
    shipped_teachers: str = "lanes.pt"
    """Used where there are no others: a folder or file within `rpl_training/data/models`."""
    rollout_frames: Count = 5
    """Depth frames in one iteration; each lasts several control steps. A recurrent student learns through them all."""
    epochs: Count = 1
    """Passes over each rollout."""
    minibatches: Count = 40
    learning_rate: Positive = 1.5e-3
    """The peak, after the warm-up. It falls along a cosine as the budget runs out."""
    decay_share: Annotated[float, Field(gt=0, le=1)] = 1.0
    """Of the stage, after which the rate stays at its final value."""
    final_learning_rate: NonNegative = 1e-5
    fine_tuning_rate_share: Share = 0.3
    """When fine-tuning, the peak is this share of `learning_rate`."""
    warm_up_iterations: Count = 10
    """The learning rate rises to its peak over these, while Adam's moments settle."""
    guided_share: Share = 0.1
    """For this share of the stage, teachers drive some of the robots: all at first, then fewer."""
    hint_weight: NonNegative = 0.0
    """Of the error with which the student's features foretell what only its teachers see, and the cameras' latency."""
    refusal_weight: NonNegative = 1.0
    """Of the error with which the student says where the ground is beyond the envelope."""

    @property
    def has_memory(self) -> bool:
        """Whether the student is recurrent."""
        return self.architecture == "recurrent"
