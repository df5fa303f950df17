"""The paper's cameras, for a Transformer: noisy, masked, and delayed by whole frames."""

from __future__ import annotations

from typing import Any

import torch

from rpl_training.terms.camera_sensor import CameraSensor


class DepthSensor(CameraSensor):
    """Keeps a ring of each camera's last frames."""

    has_memory = False

    def setup(self) -> None:
        super().setup()
        shape = (len(self.cameras), self.format.ring_frames, *self.format.input_size)
        self._ring = self.env.buffer("depth.ring", *shape, dtype=torch.half)

    def __call__(self, env: Any = None, **_: Any) -> torch.Tensor:
        """The delayed images, as [robot, camera, frame, row, column] with the newest frame first."""
        return self._ring[:, :, self.format.delay_frames :]

    def _take_frame(self) -> None:
        frame = self.renderer.network_input().half()[:, :, None]
        # As in deployment, an episode's first frame fills the whole ring.
        older = torch.where(self.stale.view(-1, 1, 1, 1, 1), frame, self._ring[:, :, :-1])
        torch.cat([frame, older], dim=2, out=self._ring)
