"""The presets with a recurrent student. `fast`, `head` and `omni` know buildings, and share a shipped teacher."""

from rpl_sim2sim.policy.obstruction import Envelope
from rpl_sim2sim.policy.stereo import StereoFaults
from rpl_training.config import Observation
from rpl_training.presets.lanes import FAST_TRANSFORMER, OMNI_TRANSFORMER
from rpl_training.presets.rewards import BUILDING_REWARDS
from rpl_training.presets.rigs import with_rig

WITH_MEMORY = {
    "student.architecture": "recurrent",
    "student.steps": 250_000_000,
    "student.rollout_frames": 8,
    "student.minibatches": 32,
    "student.guided_share": 0.03,
    "student.learning_rate": 3e-3,
    "student.weight_decay": 0.05,
    "student.hint_weight": 0.3,
    "student.orthogonal_updates": True,
    "rig.format.camera_size": (54, 96),
    "rig.format.delay_frames": 0,
    "rig.format.history_frames": 1,
    "rig.faults.noise_share": 0.02,
    "rig.faults.side_mask_chances": (1.0, 0.0, 0.0),
    "rig.faults.side_mask_chances_on_stones": (1.0, 0.0, 0.0),
    # Wider than sim2sim's, and with perfect cameras among them.
    "rig.stereo": StereoFaults(
        latency_s=(0.0, 0.21),
        dead_chance=0.12,
        scale_error=0.03,
        shadowless_chance=0.2,
        blotch_share=0.15,
        lens_patch_chance=0.35,
        lens_patch_share=(0.005, 0.08),
    ),
    # As a beginner, a student would sink to the easy stones and take minutes to climb back.
    "by_stage.student.curriculum.levels_are_random": True,
}
"""What makes a preset's student the recurrent one."""

_SHARES = {
    "flat": 0.08,
    "slopes": 0.04,
    "stairs_up": 0.11,
    "stairs_down": 0.08,
    "stones": 0.36,
    "high_steps": 0.08,
    "gaps": 0.06,
    "buildings": 0.11,
    "hazards": 0.08,
}
_STUDENT_SHARES = {**_SHARES, "flat": 0.04, "stones": 0.35, "high_steps": 0.06, "gaps": 0.05, "hazards": 0.16}
_LOCOMOTION = "commands.locomotion"
_WITH_UNITREES_MOTORS = {"randomization.motors.variants": (5, 5, 5, 11, 11, 13, 15, 15, 6, 12)}

_IN_BUILDINGS = {
    "terrain.shares": _SHARES,
    "terrain.columns": 40,
    "terrain.tiles_per_cell": 12,
    "terrain.ranges.variety_share": 0.25,
    "terrain.ranges.tread_m": (0.2, 0.42),
    **_WITH_UNITREES_MOTORS,
    f"{_LOCOMOTION}.crossing_speed_m_s": (0.3, 1.0),
    f"{_LOCOMOTION}.roaming_forward_m_s": (-1.0, 1.5),
    f"{_LOCOMOTION}.hurry_chance": 0.12,
    f"{_LOCOMOTION}.stray_chance": 0.09,
    f"{_LOCOMOTION}.crossing_pause_chance": 0.3,
    f"{_LOCOMOTION}.pause_on_footholds_share": 0.5,
    f"{_LOCOMOTION}.pause_s": (0.5, 3.5),
    "commands.refusal.enabled": True,
    "commands.load.experts_hold_it": True,
    "observations.groups.footing.terms.way_scan": Observation("rpl_training.terms.observations:way_scan", clip=(-1, 1)),
    "rewards": BUILDING_REWARDS,
    "forks.by_default": False,
    "expert.lower.entropy_weight": (0.006, 0.001),
    "expert.steps": 850_000_000,
    # The expert can do a little more than a student is let, so that a student's misjudgement is no fall.
    "by_stage.base.commands.refusal.envelope": Envelope((0.6, 0.35, 0.35), (0.84, 0.72, 0.72), (1.0, 0.8, 0.8)),
    "by_stage.base.randomization.scan_error.horizontal_m": 0.022,
    "by_stage.base.randomization.scan_error.vertical_m": 0.005,
    "student.shipped_teachers": "base.pt",
    "by_stage.student.terrain.shares": _STUDENT_SHARES,
    "by_stage.student.terrain.ranges.ledge_m": (0.15, 0.51),
    "by_stage.student.terrain.ranges.high_riser_m": (0.15, 0.36),
    "by_stage.student.terrain.ranges.gap_m": (0.35, 0.87),
}
_LENGTHWISE = {
    "project": "rpl",
    f"{_LOCOMOTION}.crosses_at_any_heading": False,
    f"{_LOCOMOTION}.roaming_leftward_m_s": (-0.5, 0.5),
}
# Stones taken sideways are what a student learns last.
_AT_ANY_HEADING = {
    "by_stage.student.terrain.shares": {**_STUDENT_SHARES, "stones": 0.5},
    f"by_stage.student.{_LOCOMOTION}.lengthwise_and_sideways_shares": (0.35, 0.5),
}
_IN_A_HURRY = {
    "project": "rpl_quick",
    "forks.by_default": False,
    # Stones are learnt last.
    "terrain.shares": {"flat": 0.12, "slopes": 0.1, "stairs_up": 0.2, "stairs_down": 0.15, "stones": 0.43},
    "expert.steps": 225_000_000,
    "expert.lower.entropy_weight": (0.006, 0.0005),
    "expert.entropy_annealing_steps": (100_000_000, 170_000_000),
    "expert.settling_share": 0.2,
    "student.steps": 75_000_000,
}

FAST = with_rig(OMNI_TRANSFORMER.changed({**WITH_MEMORY, **_IN_BUILDINGS, **_LENGTHWISE}), "fast")
HEAD = with_rig(FAST.changed({"project": "rpl_head"}), "head")
OMNI = with_rig(OMNI_TRANSFORMER.changed({**WITH_MEMORY, **_IN_BUILDINGS, **_AT_ANY_HEADING}), "omni")
QUICK = with_rig(FAST_TRANSFORMER.changed({**WITH_MEMORY, **_WITH_UNITREES_MOTORS, **_IN_A_HURRY}), "fast")
"""The cameras of `fast` on the paper's lanes, with a budget of five minutes on an H200."""
