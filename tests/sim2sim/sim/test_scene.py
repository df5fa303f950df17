import mujoco
import numpy as np
import pytest

from rpl_sim2sim import Command, Conditions, Session
from rpl_sim2sim.sim.cameras import RayCameras
from rpl_sim2sim.sim.conditions import CARTON_M
from rpl_sim2sim.sim.scene import BOX_BODY, TORSO_FRONT_M, set_pose


def in_torso_m(session, qpos):
    """The box's centre and the palms, in the torso's frame."""
    data = mujoco.MjData(session.model)
    set_pose(session.model, data, qpos, is_carrying=True)
    torso, box = data.body("torso_link"), data.geom(BOX_BODY)
    np.testing.assert_allclose(box.xmat, torso.xmat, atol=1e-9)
    points_m = np.array([box.xpos, data.site("left_palm").xpos, data.site("right_palm").xpos])
    return (points_m - torso.xpos) @ torso.xmat.reshape(3, 3)


def test_the_carton_is_held_between_the_palms_and_hides_the_top_of_the_front_image(flat):
    session = Session(course=flat(4, 1), conditions=Conditions(payload_kg=4, carry_m=CARTON_M, sensors="ideal"))
    snapshot = session.reset("left")
    later = session.step(Command())
    np.testing.assert_array_equal(later.intent.arms_rad, snapshot.intent.arms_rad)
    box_m, left_m, right_m = in_torso_m(session, later.qpos)
    assert left_m == pytest.approx([0.32, 0.2, 0.09], abs=0.04) and box_m == pytest.approx((left_m + right_m) / 2)

    cameras = RayCameras(session.model, session.policy.cameras, session.description.depth)
    is_hidden = cameras.render(later.qpos, is_carrying=True)[0] != cameras.render(later.qpos)[0]
    assert 0.15 < is_hidden.mean() < 0.4 and not is_hidden[len(is_hidden) // 2 :].any()
    assert later.depth_m[0, 0].max() < 0.2


def test_a_box_keeps_clear_of_the_torso_and_adds_no_mass():
    loaded, empty = (Session(conditions=Conditions(carry_m=size_m, blind=True)) for size_m in ((0.8, 0.3, 0.2), None))
    assert in_torso_m(loaded, loaded.world.data.qpos)[0, 0] == pytest.approx(TORSO_FRONT_M + 0.4)
    assert loaded.model.body_mass.sum() == pytest.approx(empty.model.body_mass.sum())


def test_the_arms_are_raised_before_the_walk(flat):
    session = Session(course=flat(4, 1), conditions=Conditions(arms="raised", blind=True))
    snapshot = session.reset()
    assert snapshot.intent.arms_rad[0] == pytest.approx(-1.2) and not snapshot.is_carrying
