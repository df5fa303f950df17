"""What MuJoCo's `discrete` integrator does for position servos, written straight into MuJoCo Warp's data."""

import warp as wp

wp.set_module_options({"enable_backward": False})

BASE_DOFS = wp.constant(6)

vec10 = wp.types.vector(10, float)


@wp.struct
class Inertia:
    """Each robot's sparse inertia matrix."""

    entries: wp.array2d(dtype=float)  # [robot, entry]
    diagonal: wp.array(dtype=int)  # [dof], which entry
    of_servo: wp.array2d(dtype=float)  # [robot, dof], the part of the diagonal that a servo has added


@wp.struct
class Rows:
    """The fields of MuJoCo Warp's constraint rows, as [robot, row], with their sparse Jacobian."""

    count: wp.array(dtype=int)
    type: wp.array2d(dtype=int)
    id: wp.array2d(dtype=int)
    D: wp.array2d(dtype=float)
    J_rowadr: wp.array2d(dtype=int)
    J_rownnz: wp.array2d(dtype=int)
    J_colind: wp.array3d(dtype=int)
    J: wp.array3d(dtype=float)


@wp.kernel
def make_implicit(
    step_s: float,
    servo_bias: wp.array2d(dtype=vec10),
    torque_range_nm: wp.array2d(dtype=wp.vec2),
    velocity_rad_s: wp.array2d(dtype=float),
    torque_nm: wp.array2d(dtype=float),
    inertia: Inertia,
    smooth_torque_nm: wp.array2d(dtype=float),
):
    """Has each servo act on the state at the end of the step, unless its torque is at a limit."""
    robot, servo = wp.tid()
    dof = BASE_DOFS + servo
    limits_nm = torque_range_nm[robot, 1 + servo]
    added = float(0.0)
    if torque_nm[robot, dof] > limits_nm[0] and torque_nm[robot, dof] < limits_nm[1]:
        kp = -servo_bias[robot, servo][1]
        kd = -servo_bias[robot, servo][2]
        added = step_s * (kd + step_s * kp)
        smooth_torque_nm[robot, dof] -= step_s * kp * velocity_rad_s[robot, dof]
    inertia.entries[robot, inertia.diagonal[dof]] += added
    inertia.of_servo[robot, dof] = added


@wp.kernel
def stiffen_rows(inertia: Inertia, contact_type: int, rows_of_contact: wp.array2d(dtype=int), rows: Rows):
    """Stiffens each row by as much as the servos have added to the inertia that it moves."""
    robot, row = wp.tid()
    if row >= rows.count[robot]:
        return
    # A contact's rows all go by its first.
    measured = row
    if rows.type[robot, row] == contact_type:
        measured = rows_of_contact[rows.id[robot, row], 0]
    free_mobility = float(0.0)
    held_mobility = float(0.0)
    start = rows.J_rowadr[robot, measured]
    for entry in range(start, start + rows.J_rownnz[robot, measured]):
        dof = rows.J_colind[robot, 0, entry]
        weight = rows.J[robot, 0, entry] * rows.J[robot, 0, entry]
        held = inertia.entries[robot, inertia.diagonal[dof]]
        free_mobility += weight / (held - inertia.of_servo[robot, dof])
        held_mobility += weight / held
    if held_mobility > 0.0:
        rows.D[robot, row] = rows.D[robot, row] * free_mobility / held_mobility
