"""Renders depth for every camera of every robot in a scene."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any, Sequence

import numpy as np
import torch
import warp as wp
from scipy.spatial.transform import Rotation

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.depth import Camera, DepthFormat
from rpl_training.depth import kernels
from rpl_training.depth.meshes import upload_occluders
from rpl_training.terrain.kernels import Scene

RANGE_PER_FAR = 1.25
"""How far rays reach, as a multiple of `far_m`. They go past it so that noise is clipped as on a camera."""
LONGEST_RANGE_M = np.iinfo(np.int32).max / kernels.UNITS_PER_M
MOST_BOXES = np.iinfo(np.int16).max - kernels.CARRIED_BOXES
"""Per tile. The kernels list boxes by 16-bit indices."""
MOST_TRIANGLES = np.iinfo(np.uint16).max


def _check(format: DepthFormat, cameras: Sequence[Camera], body_names: Sequence[str], boxes: int) -> None:
    """Refuse what the kernels would render wrongly."""
    farthest_m = LONGEST_RANGE_M // RANGE_PER_FAR
    if boxes > MOST_BOXES:
        raise InputError(f"a tile has {boxes} boxes, and depth is rendered for at most {MOST_BOXES}")
    for camera in cameras:
        lens = format.for_camera(camera)
        if not 0 <= lens.near_m < lens.far_m <= farthest_m:
            raise InputError(f"depth needs 0 <= near_m < far_m <= {farthest_m:g}, got {lens.near_m} and {lens.far_m}")
        if not 0 < lens.horizontal_fov_deg < 180:
            raise InputError(f"horizontal_fov_deg must be between 0 and 180, got {lens.horizontal_fov_deg}")
        if camera.body not in body_names:
            raise InputError(f"the camera '{camera.name}' is on '{camera.body}', which is no body of the robot")


class DepthRenderer:
    """Depth images of a scene's terrain and robots, for a rig of cameras on every robot.

    The public tensors are settings, to be changed in place. As made, cameras are exact and have no faults.
    """

    def __init__(self, scene: Scene, body_names: Sequence[str], cameras: Sequence[Camera], format: DepthFormat) -> None:
        _check(format, cameras, body_names, boxes=scene.tiles.centre.shape[1])
        self.scene = scene
        self._cameras = cameras
        self.format = format
        self.lenses = [format.for_camera(camera) for camera in cameras]
        self._device = str(scene.tile.device)
        robots = len(scene.tile)
        self._shape = (robots, len(cameras))

        self.range_m = RANGE_PER_FAR * max(lens.far_m for lens in self.lenses)
        """What a ray reads when it meets nothing."""
        self.mounts = torch.zeros(*self._shape, 7, device=self._device)
        """Position and xyzw quaternion of each optical frame in its body's frame, as [robot, camera, 7]."""
        self.focal_length_px = torch.zeros(self._shape, device=self._device)
        self.seed = torch.zeros(1, dtype=torch.int32, device=self._device)
        self.noise_share = torch.zeros(robots, device=self._device)
        """The standard deviation of each robot's depth noise, as a share of the depth."""
        self.dropout_chance = torch.zeros(robots, device=self._device)
        self.hidden_columns = torch.zeros(robots, 2, dtype=torch.int32, device=self._device)
        """How many columns on the left and on the right show random values, as [robot, side]."""
        self.carried_pose = torch.zeros(robots, kernels.CARRIED_BOXES, 7, device=self._device)
        """Position and xyzw quaternion, in the tile's frame, of the boxes that each robot has with it."""
        self.carried_half_size_m = torch.zeros(robots, kernels.CARRIED_BOXES, 3, device=self._device)
        """Zeros for none."""
        self.set_mount_errors(np.zeros((*self._shape, 3)), np.zeros((*self._shape, 3)), np.zeros(self._shape))

        self.views = self._make_views(body_names)
        self._faults = self._make_faults()
        self._carried = kernels.Carried()
        self._carried.pose = wp.from_torch(self.carried_pose, dtype=wp.transform)
        self._carried.half_size = wp.from_torch(self.carried_half_size_m, dtype=wp.vec3)
        self._meshes = upload_occluders(body_names, self._device)
        if len(self._meshes.owner) > MOST_TRIANGLES:
            raise InputError(f"the robot has {len(self._meshes.owner)} triangles; at most {MOST_TRIANGLES} are drawn")
        self._allocate_workspace()

    def _make_views(self, body_names: Sequence[str]) -> kernels.Views:
        views = kernels.Views()
        views.cameras = len(self._cameras)
        views.rows, views.columns = self.format.camera_size
        views.range_m = self.range_m
        bodies = [body_names.index(camera.body) for camera in self._cameras]
        views.body = wp.array(bodies, dtype=int, device=self._device)
        views.mount = wp.from_torch(self.mounts.view(-1, 7), dtype=wp.transform)
        views.focal_length = wp.from_torch(self.focal_length_px.view(-1))
        views.near_m = wp.array([lens.near_m for lens in self.lenses], dtype=float, device=self._device)
        views.far_m = wp.array([lens.far_m for lens in self.lenses], dtype=float, device=self._device)
        return views

    def _make_faults(self) -> kernels.Faults:
        faults = kernels.Faults()
        faults.seed = wp.from_torch(self.seed)
        faults.noise = wp.from_torch(self.noise_share)
        faults.dropout = wp.from_torch(self.dropout_chance)
        faults.hidden_columns = wp.from_torch(self.hidden_columns, dtype=wp.vec2i)
        return faults

    def _allocate_workspace(self) -> None:
        device = self._device
        view_count = self.focal_length_px.numel()
        rows, columns = self.format.camera_size
        bands = math.ceil(rows / kernels.BAND_ROWS)
        self.band_threads = (view_count, bands, columns)
        """One for each column of each band of each view."""
        boxes = self.scene.tiles.centre.shape[1] + kernels.CARRIED_BOXES
        self._boxes = wp.zeros((view_count, boxes), dtype=kernels.BoxInView, device=device)
        self._listed = wp.zeros((view_count, bands, boxes + 1), dtype=wp.int16, device=device)
        self._placed = wp.zeros((view_count, len(self._meshes.body)), dtype=kernels.MeshInView, device=device)
        self._queue = kernels.Queue()
        self._queue.length = wp.zeros(view_count, dtype=int, device=device)
        self._queue.triangle = wp.zeros((view_count, len(self._meshes.owner)), dtype=wp.uint16, device=device)
        self._robot_depth = torch.zeros(
            view_count, bands * kernels.BAND_ROWS, columns, dtype=torch.int32, device=device
        )

    @cached_property
    def _resizing(self) -> tuple[wp.array, torch.Tensor, torch.Tensor]:
        """The weights of rows and of columns, and room for the image between the two resizes."""
        if self.format.camera_size[0] != self.format.input_size[0] * kernels.BAND_ROWS:
            raise InputError(f"depth images must have {kernels.BAND_ROWS} times as many rows as the network's input")
        row_weights, column_weights = self.format.resize_weights()
        # An image row counts in five resized rows: from two before its band to two after.
        padded = np.pad(row_weights, ((2, 2), (0, 0)))
        banded = [padded[row // kernels.BAND_ROWS :, row][:5] for row in range(self.views.rows)]
        return (
            wp.array(np.array(banded), dtype=kernels.vec5, device=self._device),
            torch.tensor(column_weights.T, device=self._device),
            torch.zeros(self.band_threads, device=self._device),
        )

    def set_mount_errors(self, shift_m: np.ndarray, turn_deg: np.ndarray, fov_error_deg: np.ndarray) -> None:
        """Put each camera off its nominal pose and lens.

        The shift and the rotation vector are [robot, camera, 3] in the body's frame. The error of the field of view is
        [robot, camera].
        """
        for index, camera in enumerate(self._cameras):
            turn = Rotation.from_rotvec(turn_deg[:, index], degrees=True) * Rotation.from_matrix(camera.rotation)
            mount = np.concatenate([shift_m[:, index] + camera.position_m, turn.as_quat()], axis=1)
            self.mounts[:, index] = torch.from_numpy(mount)
            focal_length_px = self.lenses[index].focal_length_px(fov_error_deg[:, index])
            self.focal_length_px[:, index] = torch.from_numpy(focal_length_px)

    def true_depth_m(self) -> torch.Tensor:
        """Full-size images without faults, as [robot, camera, row, column]."""
        image = torch.empty(self._robot_depth.shape, device=self._device)
        projected = self.project(wp.zeros_like(self._faults.hidden_columns))
        self._launch(kernels.true_depth, self.band_threads, *projected, image)
        return image[:, : self.views.rows].unflatten(0, self._shape)

    def network_input(self) -> torch.Tensor:
        """Images with the paper's faults, prepared as by `DepthFormat.prepare`, as [robot, camera, row, column]."""
        row_weights, column_weights, short_image = self._resizing
        threads = (len(short_image), self.views.columns)
        self._launch(kernels.sensed_depth, threads, *self.project(), self._faults, row_weights, short_image)
        resized_m = (short_image @ column_weights).unflatten(0, self._shape)
        return torch.stack([lens.scale(image_m) for lens, image_m in zip(self.lenses, resized_m.unbind(1))], dim=1)

    def project(self, hidden_columns: wp.array | None = None) -> tuple[Any, ...]:
        """Brings the scene into each view. Returns what the ray-casting kernels start their arguments with."""
        hidden_columns = self._faults.hidden_columns if hidden_columns is None else hidden_columns
        scene = self.scene
        views = self.views
        placed = self._placed
        self._launch(kernels.place_boxes, self._boxes.shape, scene, views, self._carried, self._boxes)
        self._launch(kernels.list_band_boxes, self._listed.shape[:2], scene, views, self._boxes, self._listed)
        self._launch(kernels.place_meshes, placed.shape, scene, views, self._meshes, hidden_columns, placed)
        self._robot_depth.fill_(round(self.range_m * kernels.UNITS_PER_M))
        self._queue.length.zero_()
        drawing = (views, self._meshes, placed, self._queue, self._robot_depth)
        self._launch(kernels.draw_small_triangles, (*placed.shape, kernels.THREADS_PER_MESH), *drawing)
        teams = (len(placed), kernels.TEAMS_PER_VIEW, kernels.TEAM_SIDE**2)
        self._launch(kernels.draw_large_triangles, teams, *drawing)
        return views, self._boxes, self._listed, self._robot_depth

    def _launch(self, kernel: wp.Kernel, threads: Sequence[int], *arguments: Any) -> None:
        wp.launch(kernel, tuple(threads), arguments, device=self._device)
