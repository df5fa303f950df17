"""What a policy that is trained in a task has to say about itself."""

from __future__ import annotations

from pathlib import Path

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.description import ObservationTerm, PolicyDescription
from rpl_training.env.task import LocoManipulation
from rpl_training.ops.joints import ARMS, WAIST

FREE_TO_DIFFER = ("command_ranges", "mount_turn_deg", "memory_size", "envelope")
"""A student may be tested on more than it was trained for, and its memory is no part of the task."""


def describe(env: LocoManipulation) -> PolicyDescription:
    """The description of a student of this task, before its network has said how much memory it has."""
    manager = env.observation_manager
    control = env.robot_config.control
    group = manager.cfg.groups["proprioception"]
    sizes = manager.term_sizes["proprioception"]
    if any(term.clip is not None for term in group.terms.values()):
        raise InputError("a proprioception term has a clip range, which deployment would not apply")
    return PolicyDescription(
        joints=env.joints,
        waist_joints=tuple(env.dof_names[WAIST]),
        arm_joints=tuple(env.dof_names[ARMS]),
        control_period_s=env.dt,
        action_scale_rad=control.action_scale,
        action_limit=control.action_clip_value,
        frame=tuple(ObservationTerm(name, sizes[name], term.scale) for name, term in group.terms.items()),
        history_frames=group.history_length,
        observation_limit=manager.cfg.clip_observations,
        cameras=manager.sensors["depth"].cameras,
        depth=manager.sensors["depth"].format,
        walking_height_m=env.command.settings.base_height_m,
        command_ranges={**env.command.ranges, **env.arm_reference.ranges},
        mount_turn_deg=manager.sensors["depth"].rig.faults.mount_turn_deg,
        envelope=env.refusal.settings.envelope if env.refusal and manager.sensors["depth"].has_memory else None,
    )


def require_same_task(trained: PolicyDescription, present: PolicyDescription, path: Path) -> None:
    """Refuse the student in `path` if its description is not the present one, and name what differs."""
    compared = [name for name in vars(present) if name not in FREE_TO_DIFFER]
    differing = [name for name in compared if getattr(trained, name) != getattr(present, name)]
    if differing:
        raise InputError(f"{path} was trained for another task; it differs in {', '.join(differing)}")
