"""A step of MuJoCo's `discrete` integrator, put together so that MuJoCo Warp solves each robot within one kernel.

MuJoCo Warp has that solver only for its other integrators. `discrete` differs from Euler's in its constraint rows,
and in taking servos implicitly. So the rows are made as for `discrete`, our kernels add the servos' part, and the
rest is Euler's.
"""

from __future__ import annotations

from dataclasses import replace

import mujoco
import mujoco_warp as mjw
import warp as wp

from rpl_training.simulator import servo_kernels

CONTACT_ROW = int(mujoco.mjtConstraint.mjCNSTR_CONTACT_PYRAMIDAL)


class Dynamics:
    """Does what `mjw.step` does, for a robot whose only springs and dampers are position servos on all its hinges."""

    def __init__(self, model: mjw.Model, data: mjw.Data) -> None:
        """Make it on the device of `data`."""
        self._discrete = model
        flags = model.opt.disableflags | mjw.DisableBit.EULERDAMP
        self._euler = replace(model, opt=replace(model.opt, integrator=mjw.IntegratorType.EULER, disableflags=flags))
        self._data = data

        inertia = servo_kernels.Inertia()
        inertia.entries = data.M
        inertia.diagonal = wp.array(model.M_rowadr.numpy() + model.M_rownnz.numpy() - 1, dtype=int)
        inertia.of_servo = wp.zeros_like(data.qvel)
        rows = servo_kernels.Rows()
        rows.count = data.nefc
        for name in ("type", "id", "D", "J_rowadr", "J_rownnz", "J_colind", "J"):
            setattr(rows, name, getattr(data.efc, name))
        servos = [float(model.opt.timestep.numpy()[0]), model.actuator_biasprm, model.jnt_actfrcrange]
        self._servo_inputs = [*servos, data.qvel, data.qfrc_actuator, inertia, data.qfrc_smooth]
        self._row_inputs = [inertia, CONTACT_ROW, data.contact.efc_address, rows]

    def step(self) -> None:
        """Advance all robots. The bodies' poses and the contacts have to be up to date, and are stale afterwards."""
        model = self._euler
        data = self._data
        mjw.com_pos(model, data)
        mjw.make_constraint(self._discrete, data)
        mjw.crb(model, data)
        mjw.transmission(model, data)
        mjw.fwd_velocity(model, data)
        mjw.fwd_actuation(model, data)
        mjw.fwd_acceleration(model, data)
        wp.launch(servo_kernels.make_implicit, (data.nworld, model.nu), self._servo_inputs)
        wp.launch(servo_kernels.stiffen_rows, (data.nworld, data.njmax), self._row_inputs)
        mjw.solve(model, data)
        mjw.euler(model, data)
