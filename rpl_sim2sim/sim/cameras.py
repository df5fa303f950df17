"""What is truly in front of the robot's depth cameras."""

from __future__ import annotations

from typing import NamedTuple, Sequence

import mujoco
import numpy as np

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.depth import Camera, DepthFormat
from rpl_sim2sim.sim.raster import Eye, Raster
from rpl_sim2sim.sim.rays import cast, pixel_rays
from rpl_sim2sim.sim.scene import head_geom, is_in_head, set_pose

MOUNT_ERROR_M = 0.01
MOUNT_ERROR_DEG = 1.5
FOV_ERROR_DEG = 1.0


class MountError(NamedTuple):
    """How a camera differs from what the policy was told."""

    shift_m: Sequence[float] = (0.0, 0.0, 0.0)
    """In its body's frame."""
    turn_deg: Sequence[float] = (0.0, 0.0, 0.0)
    """About its own right, down and forward axes."""
    fov_deg: float = 0.0

    @classmethod
    def draw(cls, rng: np.random.Generator) -> MountError:
        """The error of a carefully mounted camera."""
        shift_m = rng.uniform(-MOUNT_ERROR_M, MOUNT_ERROR_M, 3).tolist()
        turn_deg = rng.uniform(-MOUNT_ERROR_DEG, MOUNT_ERROR_DEG, 3).tolist()
        return cls(shift_m, turn_deg, rng.uniform(-FOV_ERROR_DEG, FOV_ERROR_DEG))


class View(NamedTuple):
    """One camera's true image, and where its rays went."""

    depth_m: np.ndarray
    """[row, column]; infinite where nothing is in range."""
    origin_m: np.ndarray
    directions: np.ndarray
    """[pixel, xyz] in the world. A pixel shows the point that is its depth times this from the origin."""
    focal_length_px: float


class RayCamera:
    """The depth that MuJoCo's rays would give. It has a copy of the pose of its own, so physics can go on."""

    def __init__(self, model: mujoco.MjModel, camera: Camera, format: DepthFormat) -> None:
        if mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_BODY, camera.body) < 0:
            raise InputError(f"camera {camera.name!r} is mounted on {camera.body!r}, which the robot does not have")
        self.lens = format.for_camera(camera)
        self._camera = camera
        self._model = model
        self._data = mujoco.MjData(model)
        housing = head_geom(model) if is_in_head(model, camera.body, camera.position_m) else -1
        self._raster = Raster(model, self.lens.camera_size, unseen=housing)
        self.mount(MountError())

    def mount(self, error: MountError) -> None:
        """Mount the camera anew, with this error."""
        quat = np.empty(4)
        mujoco.mju_euler2Quat(quat, np.radians(error.turn_deg), "xyz")
        self._rotation_b = self._camera.rotation @ _matrix(quat)
        self._position_b_m = np.add(self._camera.position_m, error.shift_m)
        self._focal_length_px = float(self.lens.focal_length_px(error.fov_deg))
        self._rays = pixel_rays(*self.lens.camera_size, self._focal_length_px)
        # The ray through a corner is the longest for its depth.
        self._cutoff_m = self.lens.far_m * float(np.linalg.norm(self._rays[0]))

    def look(self, qpos: np.ndarray, is_carrying: bool) -> View:
        """The view in the pose `qpos`."""
        set_pose(self._model, self._data, qpos, is_carrying)
        body = self._data.body(self._camera.body)
        rotation = _matrix(body.xquat)
        origin_m = body.xpos + rotation @ self._position_b_m
        to_world = rotation @ self._rotation_b
        directions = self._rays @ to_world.T
        groups = self._raster.groups_for_rays
        cast_m = cast(self._model, self._data, origin_m, directions, self._cutoff_m, groups=groups).distance
        drawn_m = self._raster.depth_m(self._data, Eye(origin_m, to_world, self._focal_length_px, self._cutoff_m))
        depth_m = np.minimum(np.where(cast_m < 0, np.inf, cast_m), drawn_m).astype(np.float32)
        return View(depth_m.reshape(self.lens.camera_size), origin_m, directions, self._focal_length_px)


class RayCameras:
    """All of a robot's cameras."""

    def __init__(self, model: mujoco.MjModel, cameras: Sequence[Camera], format: DepthFormat) -> None:
        self.cameras = [RayCamera(model, camera, format) for camera in cameras]

    def look(self, qpos: np.ndarray, is_carrying: bool = False) -> list[View]:
        """Each camera's view in the pose `qpos`."""
        return [camera.look(qpos, is_carrying) for camera in self.cameras]

    def render(self, qpos: np.ndarray, is_carrying: bool = False) -> np.ndarray:
        """Depth in the pose `qpos`, as [camera, row, column] in metres. It is infinite where nothing is in range."""
        return np.stack([view.depth_m for view in self.look(qpos, is_carrying)])


def _matrix(quat_wxyz: np.ndarray) -> np.ndarray:
    rotation = np.empty((3, 3))
    mujoco.mju_quat2Mat(rotation.ravel(), quat_wxyz)
    return rotation
