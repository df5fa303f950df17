"""All tiles side by side in one world, as one triangle mesh."""

from __future__ import annotations

import numpy as np
import trimesh

from rpl_training.terrain.scene import as_arrays
from rpl_training.terrain.term import BoxTerrain

MARGIN_M = 1.0
UNIT_BOX = trimesh.creation.box(extents=(2, 2, 2))


class Ground:
    """Stands in for both the terrain manager and its term, with what Holosoma's simulators read of them.

    The mesh holds box after box, each closed. Levels run along x and columns along y, all above z = 0.
    """

    name = "floor"
    mesh_type = "trimesh"
    hide_visual = False
    static_friction = dynamic_friction = 0.0
    """Read by IsaacGym only. PhysX averages two surfaces, so only a ground of 0 lets a robot have any friction."""
    restitution = 0.0
    terrain = None

    def __init__(self, terrain: BoxTerrain) -> None:
        corners_m = []
        for tile in terrain.tiles:
            centre_m, half_size_m, rotation = as_arrays(tile.boxes)
            corners_m.append(np.einsum("bij,bcj->bci", rotation, UNIT_BOX.vertices * half_size_m[:, None]))
            corners_m[-1] += centre_m[:, None]
        grid = (terrain.num_levels, -1, 3)
        low_m = np.reshape([corners.min(axis=(0, 1)) for corners in corners_m], grid)
        high_m = np.reshape([corners.max(axis=(0, 1)) for corners in corners_m], grid)
        size_m = high_m - low_m + MARGIN_M
        lengths_m = size_m[..., 0].max(axis=1)
        widths_m = size_m[..., 1].max(axis=0)
        # Centred, because single precision coarsens with the distance from the origin.
        x_m, y_m = (np.cumsum(sizes) - sizes - sizes.sum() / 2 for sizes in (lengths_m, widths_m))
        starts_m = np.stack(np.broadcast_arrays(x_m[:, None], y_m, MARGIN_M), axis=2)
        self.tile_origins_m = (starts_m - low_m).reshape(-1, 3)
        """Where each tile's frame is in the shared world, as [tile, 3]."""

        boxes_m = np.concatenate([corners + origin for corners, origin in zip(corners_m, self.tile_origins_m)])
        faces = UNIT_BOX.faces + len(UNIT_BOX.vertices) * np.arange(len(boxes_m))[:, None, None]
        self.mesh = trimesh.Trimesh(boxes_m.reshape(-1, 3), faces.reshape(-1, 3), process=False)

    def get_state(self, _: str) -> Ground:
        """The terrain term, as a terrain manager would give it."""
        return self
