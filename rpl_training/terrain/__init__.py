"""Training terrain: tiles of oriented boxes, and height queries on them."""

from rpl_training.terrain.scene import HeightProbes, make_scene, upload_tiles
from rpl_training.terrain.term import BoxTerrain
from rpl_training.terrain.tiles import Obstacle

__all__ = ["BoxTerrain", "HeightProbes", "Obstacle", "make_scene", "upload_tiles"]
