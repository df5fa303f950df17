"""The G1's tree of bodies, with a payload body in each palm."""

from __future__ import annotations

import mujoco
import numpy as np
import warp as wp

from rpl_sim2sim.assets import G1_MODEL
from rpl_sim2sim.robot.payload import EMPTY_MASS_KG, PAYLOAD_BODIES, PAYLOAD_SITES
from rpl_training.simulator.hosted import kernels


class Skeleton:
    """The bodies' names, masses and joints, with the payload bodies last.

    They are read from a compiled model, because the MuJoCo of Python 3.8 cannot yet add bodies to one.
    """

    def __init__(self, device: str) -> None:
        self.model = model = mujoco.MjModel.from_xml_path(str(G1_MODEL))
        palms = [model.site(name) for name in PAYLOAD_SITES]
        self.names = [*(model.body(body).name for body in range(model.nbody)), *PAYLOAD_BODIES]
        self.hand_links = [int(palm.bodyid[0]) for palm in palms]
        self.palms_m = np.array([palm.pos for palm in palms])
        self.mass_kg = np.append(model.body_mass, [EMPTY_MASS_KG] * len(palms))
        self.centre_of_mass_m = np.vstack([model.body_ipos, np.zeros_like(self.palms_m)])

        offsets = np.hstack([model.body_pos, np.roll(model.body_quat, -1, axis=1)])
        hinged = model.jnt_bodyid[1:]
        axes = np.zeros((len(self.names), 3))
        axes[hinged] = model.jnt_axis[1:]
        angle_index = np.full(len(self.names), -1)
        angle_index[hinged] = model.jnt_qposadr[1:]
        self.tree = tree = kernels.Tree()
        tree.parent = wp.array(np.append(model.body_parentid, self.hand_links), dtype=int, device=device)
        in_palms = [[*palm_m, 0.0, 0.0, 0.0, 1.0] for palm_m in self.palms_m]
        tree.offset = wp.array(np.vstack([offsets, in_palms]), dtype=wp.transform, device=device)
        tree.axis = wp.array(axes, dtype=wp.vec3, device=device)
        tree.angle_index = wp.array(angle_index, dtype=int, device=device)
