"""The `fast` presets and `head`. They share their experts, whose settings are the defaults of `RunConfig`."""

from rpl_sim2sim.policy.stereo import StereoFaults
from rpl_training.config import CameraMount, RunConfig
from rpl_training.config.rig import RigConfig
from rpl_training.config.terms import ObservationsConfig
from rpl_training.presets.observations import GROUPS, RIGS
from rpl_training.presets.rewards import FAST_REWARDS
from rpl_training.presets.rigs import with_rig

FAST_TRANSFORMER = RunConfig(
    rewards=FAST_REWARDS,
    observations=ObservationsConfig(GROUPS),
    rig=RigConfig({name: CameraMount(**mount) for name, mount in RIGS[2].items()}),
)
"""The paper's student: a Transformer with the velocity gate and side masks."""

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

_MOSTLY_STONES = {"flat": 0.1, "slopes": 0.1, "stairs_up": 0.2, "stairs_down": 0.15, "stones": 0.45}
FAST = with_rig(FAST_TRANSFORMER.changed({**WITH_MEMORY, "by_stage.student.terrain.shares": _MOSTLY_STONES}), "fast")
HEAD = with_rig(FAST.changed({"project": "rpl_head", "student.steps": 120_000_000}), "head")
