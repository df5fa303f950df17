"""Everything about a policy besides its weights. It travels as JSON in the ONNX file's metadata."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, replace
from typing import Any, Dict, Optional, Tuple

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.depth import POOLED_CHANNELS, Camera, DepthFormat
from rpl_sim2sim.policy.obstruction import OUTPUT_SHAPE, Envelope

FORMAT_VERSION = 2
READABLE_VERSIONS = (1, 2)
"""Version 2 only adds keys, whose defaults are what version 1 meant."""
METADATA_KEY = "rpl_policy"


@dataclass(frozen=True)
class Joint:
    """The target is `action_scale_rad * action` plus the command for the waist and arms, or else `default_rad`."""

    name: str
    default_rad: float
    kp: float
    kd: float
    range_rad: Tuple[float, float]
    torque_limit_nm: float
    speed_limit_rad_s: float


@dataclass(frozen=True)
class ObservationTerm:
    """One part of a frame of proprioception: `size` values, multiplied by `scale`."""

    name: str
    size: int
    scale: float


@dataclass(frozen=True)
class PolicyDescription:
    """What a program must know to feed the network and to use its actions."""

    joints: Tuple[Joint, ...]
    """In the order of actions and of every per-joint observation."""
    waist_joints: Tuple[str, ...]
    arm_joints: Tuple[str, ...]
    control_period_s: float
    action_scale_rad: float
    action_limit: float
    frame: Tuple[ObservationTerm, ...]
    """One frame of proprioception. The input is `history_frames` of these, oldest first."""
    history_frames: int
    observation_limit: float
    cameras: Tuple[Camera, ...]
    depth: DepthFormat
    walking_height_m: float
    command_ranges: Dict[str, Tuple[float, float]]
    memory_size: int = 0
    """How many values the network hands from one step to the next. Without memory, it reads delayed frames."""
    mount_turn_deg: Tuple[float, float, float] = (2.5, 2.5, 2.5)
    """How far a camera's roll, pitch and yaw were off in training, and so may be on the robot."""
    envelope: Optional[Envelope] = None
    """With one, the network also says where the ground is beyond it, and the robot refuses to go there."""

    @property
    def input_shapes(self) -> dict[str, tuple[int, ...]]:
        """The network's inputs in order, by name."""
        cameras = len(self.cameras)
        proprioception = (1, self.history_frames * sum(term.size for term in self.frame))
        if not self.memory_size:
            frames = (1, cameras, self.depth.history_frames, *self.depth.input_size)
            return {"proprioception": proprioception, "depth": frames, "velocity_command": (1, 2)}
        return {
            "proprioception": proprioception,
            "depth": (1, cameras, POOLED_CHANNELS, *self.depth.input_size),
            "depth_age_s": (1, cameras),
            "frame_step": (1, 1),
            "memory": (1, self.memory_size),
        }

    @property
    def output_shapes(self) -> dict[str, tuple[int, ...]]:
        """The network's outputs in order, by name."""
        shapes: dict[str, tuple[int, ...]] = {"action": (1, len(self.joints))}
        if self.memory_size:
            shapes["next_memory"] = (1, self.memory_size)
        if self.envelope:
            shapes["obstructions"] = (1, *OUTPUT_SHAPE)
        return shapes

    @property
    def depth_shape(self) -> tuple[int, int, int]:
        """Cameras, rows and columns of a raw depth frame."""
        return (len(self.cameras), *self.depth.camera_size)

    def with_depth_delay(self, extra_s: float) -> PolicyDescription:
        """A copy with frames that are `extra_s` older. Raises InputError unless that is a whole number of them.

        A network with memory reads no delayed frames, so its description stays as it is.
        """
        if self.memory_size:
            return self
        period_s = self.depth.period_steps * self.control_period_s
        frames = self.depth.delay_frames + extra_s / period_s
        if round(frames) < 0 or abs(frames - round(frames)) > 1e-6:
            least_s = -self.depth.delay_frames * period_s
            raise InputError(f"the depth delay changes in steps of {period_s:g} s, from {least_s:g} s; got {extra_s:g}")
        return replace(self, depth=replace(self.depth, delay_frames=round(frames)))

    def to_json(self) -> str:
        """The text that is stored under METADATA_KEY."""
        return json.dumps({"format_version": FORMAT_VERSION, **asdict(self)})

    @classmethod
    def from_json(cls, text: str) -> PolicyDescription:
        """Read what `to_json` wrote. Raises InputError if it is damaged or of another version."""
        try:
            fields = json.loads(text, object_hook=_lists_to_tuples)
            version = fields.pop("format_version")
            if version in READABLE_VERSIONS:
                for key, item_type in (("joints", Joint), ("frame", ObservationTerm), ("cameras", Camera)):
                    fields[key] = tuple(item_type(**item) for item in fields[key])
                if fields.get("envelope") is not None:
                    fields["envelope"] = Envelope(**fields["envelope"])
                return cls(**{**fields, "depth": DepthFormat(**fields["depth"])})
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise InputError(f"the policy description is damaged ({type(error).__name__}: {error})") from error
        raise InputError(f"the policy has format version {version}, and this release reads up to {FORMAT_VERSION}")


def _lists_to_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in fields.items()}
