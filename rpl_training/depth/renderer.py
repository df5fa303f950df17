"""Renders depth for every camera of every robot in a scene."""

from __future__ import annotations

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

RANGE_M = 2.5
"""What a ray reads when it meets nothing. It is past the clipping range, so that noise is clipped as on a camera."""


class DepthRenderer:
    """The public tensors are settings, to be changed in place. As made, cameras are exact and have no faults."""

    def __init__(self, scene: Scene, body_names: Sequence[str], cameras: Sequence[Camera], format: DepthFormat) -> None:
        (rows, columns), bands = format.camera_size, format.input_size[0]
        if rows != bands * kernels.BAND_ROWS:
            raise InputError(f"depth images must have {kernels.BAND_ROWS} times as many rows as the network's input")
        self._scene, self._cameras, self._format = scene, cameras, format
        self._device = device = str(scene.tile.device)
        self._shape = (len(scene.tile), len(cameras))
        robots, view_count = len(scene.tile), len(scene.tile) * len(cameras)

        self.mounts = torch.zeros(*self._shape, 7, device=device)
        """[robot, camera]: position and xyzw quaternion of the optical frame, in its body's."""
        self.focal_length_px = torch.zeros(self._shape, device=device)
        self.set_mount_errors(np.zeros((*self._shape, 3)), np.zeros((*self._shape, 3)), np.zeros(self._shape))
        self.views = views = kernels.Views()
        views.cameras, views.rows, views.columns, views.range_m = len(cameras), rows, columns, RANGE_M
        views.body = wp.array([body_names.index(camera.body) for camera in cameras], dtype=int, device=device)
        views.mount = wp.from_torch(self.mounts.view(-1, 7), dtype=wp.transform)
        views.focal_length = wp.from_torch(self.focal_length_px.view(-1))

        self.seed = torch.zeros(1, dtype=torch.int32, device=device)
        self.noise_share = torch.zeros(robots, device=device)
        self.dropout_chance = torch.zeros(robots, device=device)
        self.hidden_columns = torch.zeros(robots, 2, dtype=torch.int32, device=device)
        """[robot]: how many columns on the left and on the right show random values."""
        self._faults = faults = kernels.Faults()
        faults.seed, faults.noise = wp.from_torch(self.seed), wp.from_torch(self.noise_share)
        faults.dropout = wp.from_torch(self.dropout_chance)
        faults.hidden_columns = wp.from_torch(self.hidden_columns, dtype=wp.vec2i)
        faults.near_m, faults.far_m = format.near_m, format.far_m

        self._meshes = upload_occluders(body_names, device)
        most_boxes = scene.tiles.centre.shape[1]
        self._boxes = wp.zeros((view_count, most_boxes), dtype=kernels.BoxInView, device=device)
        self._listed = wp.zeros((view_count, bands, most_boxes + 1), dtype=wp.int16, device=device)
        self._placed = wp.zeros((view_count, len(self._meshes.body)), dtype=kernels.MeshInView, device=device)
        self._queue = queue = kernels.Queue()
        queue.length = wp.zeros(view_count, dtype=int, device=device)
        queue.triangle = wp.zeros((view_count, len(self._meshes.owner)), dtype=wp.uint16, device=device)
        self._robot_depth = torch.zeros(view_count, rows, columns, dtype=torch.int32, device=device)
        self._short_image = torch.zeros(view_count, bands, columns, device=device)

        row_weights, column_weights = format.resize_weights()
        padded = np.pad(row_weights, ((2, 2), (0, 0)))
        banded = [padded[row // kernels.BAND_ROWS :, row][:5] for row in range(rows)]
        self._row_weights = wp.array(np.array(banded), dtype=kernels.vec5, device=device)
        self._column_weights = torch.tensor(column_weights.T, device=device)

    def set_mount_errors(self, shift_m: np.ndarray, turn_deg: np.ndarray, fov_error_deg: np.ndarray) -> None:
        """Errors per [robot, camera]: a shift and a rotation vector in the body's frame, and the field of view's."""
        for index, camera in enumerate(self._cameras):
            turn = Rotation.from_rotvec(turn_deg[:, index], degrees=True) * Rotation.from_matrix(camera.rotation)
            mount = np.concatenate([shift_m[:, index] + camera.position_m, turn.as_quat()], axis=1)
            self.mounts[:, index] = torch.from_numpy(mount)
        self.focal_length_px.copy_(torch.from_numpy(self._format.focal_length_px(fov_error_deg)))

    def true_depth_m(self) -> torch.Tensor:
        """[robot, camera, row, column] at full size, without faults."""
        image = torch.empty(self._robot_depth.shape, device=self._device)
        projected = self._project(wp.zeros_like(self._faults.hidden_columns))
        self._launch(kernels.true_depth, self._short_image.shape, *projected, image)
        return image.unflatten(0, self._shape)

    def network_input(self) -> torch.Tensor:
        """[robot, camera, row, column] with faults, then clipped, resized and scaled as by `DepthFormat.prepare`."""
        threads = (len(self._short_image), self.views.columns)
        projected = self._project(self._faults.hidden_columns)
        self._launch(kernels.sensed_depth, threads, *projected, self._faults, self._row_weights, self._short_image)
        return self._format.scale(self._short_image @ self._column_weights).unflatten(0, self._shape)

    def _project(self, hidden_columns: wp.array) -> tuple[Any, ...]:
        """Brings the scene into each view. Returns what the ray-casting kernels start their arguments with."""
        scene, views, meshes, placed = self._scene, self.views, self._meshes, self._placed
        self._launch(kernels.place_boxes, self._boxes.shape, scene, views, self._boxes)
        self._launch(kernels.list_band_boxes, self._listed.shape[:2], scene, views, self._boxes, self._listed)
        self._launch(kernels.place_meshes, placed.shape, scene, views, meshes, hidden_columns, placed)
        self._robot_depth.fill_(round(RANGE_M * kernels.UNITS_PER_M))
        self._queue.length.zero_()
        drawing = (views, meshes, placed, self._queue, self._robot_depth)
        self._launch(kernels.draw_small_triangles, (*placed.shape, kernels.THREADS_PER_MESH), *drawing)
        self._launch(
            kernels.draw_large_triangles, (len(placed), kernels.TEAMS_PER_VIEW, kernels.TEAM_SIDE**2), *drawing
        )
        return views, self._boxes, self._listed, self._robot_depth

    def _launch(self, kernel: wp.Kernel, threads: Sequence[int], *arguments: Any) -> None:
        wp.launch(kernel, tuple(threads), arguments, device=self._device)
