"""The paper's Transformer on straight lanes, with ideal motors. These settings are the defaults of `RunConfig`."""

from rpl_training.config import CameraMount, RunConfig
from rpl_training.config.rig import RigConfig
from rpl_training.config.terms import ObservationsConfig
from rpl_training.presets.observations import GROUPS, RIGS
from rpl_training.presets.rewards import FAST_REWARDS, OMNI_REWARDS

FAST_TRANSFORMER = RunConfig(
    rewards=FAST_REWARDS,
    observations=ObservationsConfig(GROUPS),
    rig=RigConfig({name: CameraMount(**mount) for name, mount in RIGS[2].items()}),
)
"""Forwards and backwards, with two cameras, the velocity gate and side masks."""

OMNI_TRANSFORMER = FAST_TRANSFORMER.changed(
    {
        "project": "rpl_omni",
        "commands.locomotion.crosses_at_any_heading": True,
        "commands.locomotion.roaming_leftward_m_s": (-0.75, 0.75),
        # Longer by as much as sideways commands are slower.
        "physics.episode_s": 32.0,
        "terrain.shares": {"flat": 0.15, "slopes": 0.1, "stairs_up": 0.15, "stairs_down": 0.1, "stones": 0.5},
        "terrain.ranges.stone_field_share": 0.4,
        "observations.groups.height_map.terms.height_scan.params": {"points": (20, 20), "spacing_m": (0.09, 0.09)},
        "observations.groups.footing.terms.foot_scans.params.crosswise": True,
        "rewards": OMNI_REWARDS,
        "rig.cameras": RIGS[4],
        "expert.steps": 1_000_000_000,
        "expert.settling_share": 0.2,
        # There are more gaits to discover, so the exploration lasts and the penalties come later.
        "expert.entropy_annealing_steps": (235_929_600, 412_876_800),
        "by_stage.base.curriculum.penalty_ramp.duration_steps": 278_528_000,
        # Sideways, staggered stones call for a change of lane, which is learnt last.
        "by_stage.base.terrain.ranges.staggered_share": 0.6,
        "student.steps": 300_000_000,
        "student.shipped_teachers": "omni.pt",
        "by_stage.student.curriculum.levels_are_random": True,
    }
)
"""At any heading, with four cameras."""
