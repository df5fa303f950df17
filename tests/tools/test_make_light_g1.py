import mujoco
import numpy as np
from holosoma.utils.path import resolve_path

from rpl_sim2sim.assets import G1_MODEL


def test_the_light_model_has_the_stock_dynamics_and_collision_shapes():
    spec = mujoco.MjSpec.from_file(resolve_path("@holosoma/data/robots/g1/g1_29dof.xml"))
    for pair in list(spec.pairs):
        spec.delete(pair)
    stock, light = spec.compile(), mujoco.MjModel.from_xml_path(str(G1_MODEL))
    for field in (
        "body_mass",
        "body_inertia",
        "body_pos",
        "jnt_range",
        "dof_armature",
        "dof_frictionloss",
        "tendon_range",
    ):
        np.testing.assert_array_equal(getattr(light, field), getattr(stock, field))
    for field in ("geom_size", "geom_pos", "geom_type", "geom_bodyid", "geom_conaffinity"):
        np.testing.assert_array_equal(*(getattr(model, field)[model.geom_contype > 0] for model in (light, stock)))
