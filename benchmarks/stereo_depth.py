"""The depth that `fast` trains on, with stereo faults, beside MuJoCo Warp's plain render in `building`: `ROBOTS`."""

from __future__ import annotations

import sys
from types import SimpleNamespace
from typing import Any

import torch

from benchmarks import turns
from benchmarks.depth_scene import DepthScene, frame_times_ms
from rpl_training.depth.stereo import StereoDepth
from rpl_training.presets import FAST
from rpl_training.terms.stereo_faults import EpisodeFaults


def main(robots: int) -> None:
    rig = FAST.rig
    scene = DepthScene("building", rig, robots, "full")
    scene.ours.noise_share.fill_(rig.faults.noise_share)
    scene.ours.dropout_chance.fill_(rig.faults.dropout_chance)
    stereo = StereoDepth(scene.ours)
    everyone = torch.ones(robots, dtype=torch.bool, device=stereo.scale.device)
    task: Any = SimpleNamespace(buffer=lambda _, *shape: stereo.scale.new_zeros(robots, *shape))
    faults = EpisodeFaults(task, rig.stereo, stereo, rig.format)
    faults.redraw(everyone)
    faults.apply(obstructed=everyone)
    renderers = {
        "ours": stereo.pooled,
        "ours_without_faults": scene.ours.true_depth_m,
        "mujoco_warp": scene.render_with_mujoco_warp,
    }
    turns.report(
        **frame_times_ms(renderers),
        share_within_1cm_of_mujoco_warp=scene.share_within_1cm(scene.render_with_mujoco_warp()),
    )


if __name__ == "__main__":
    main(int(sys.argv[1]))
