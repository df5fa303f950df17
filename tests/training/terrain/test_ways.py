import math

import numpy as np
import pytest
import torch

from rpl_sim2sim.course import FOOTHOLDS, Course, Door, Flat, Gap, Platform, Stairs, Step, Stones, Table, Wall
from rpl_sim2sim.policy.obstruction import CAUSES, LOOK_M, Envelope
from rpl_training.config.terrain import TileRanges
from rpl_training.terrain.scene import make_scene, upload_tiles
from rpl_training.terrain.tiles import TileFactory
from rpl_training.terrain.ways import WayProbes


def probe(tiles, tile, ground_m, yaw_rad, heading_rad, among_footholds):
    """The free distance and cause for pelvises above `ground_m`."""
    position_m = torch.tensor(np.add(ground_m, (0, 0, 0.75))).float()[:, None]
    half_rad = torch.tensor(yaw_rad).float() / 2
    quat_wxyz = torch.stack([half_rad.cos(), 0 * half_rad, 0 * half_rad, half_rad.sin()], dim=1)[:, None]
    scene = make_scene(upload_tiles(tiles, "cpu"), torch.tensor(tile).int(), position_m, quat_wxyz)
    ways = WayProbes(scene, 0, torch.tensor(heading_rad).float()[:, None], Envelope())
    ways.measure(torch.tensor(among_footholds))
    return ways.free_m[:, 0].numpy(), [CAUSES[int(cause)] for cause in ways.cause[:, 0]]


def before(section, yaw_rad=0.0, heading_rad=0.0, offset_m=0.0):
    """What a robot finds 0.7 m before the section."""
    course = Course(6.0, (Flat(3.0), section, Flat(3.0)), floor=2.0)
    among = [bool(course.is_on(3.0, FOOTHOLDS))]
    free_m, causes = probe([course.boxes(0.0)], [0], [(2.3, offset_m, 0.0)], [yaw_rad], [heading_rad], among)
    return float(free_m[0]), causes[0]


@pytest.mark.parametrize(
    ("section", "cause"),
    [
        (Wall(), "wall"),
        (Table(), "step"),
        (Step(0.6), "step"),
        (Step(-0.6), "drop"),
        (Step(-1.0, 3.0), "drop"),
        (Gap(1.0), "gap"),
        (Gap(1.5), "gap"),
        (Gap(3.0), "drop"),
        (Stairs(4, 0.45, 0.3), "step"),
        (Stairs(4, -0.45, 0.3), "drop"),
    ],
)
def test_ground_beyond_the_envelope_is_found_where_it_begins(section, cause):
    assert before(section) == (pytest.approx(0.7, abs=0.05), cause)


@pytest.mark.parametrize(
    "section",
    [
        Platform(0.5, 0.8),
        Step(-0.5),
        Gap(0.85),
        Stairs(6, 0.35, 0.26),
        Stairs(6, -0.35, 0.26),
        Stairs(10, 0.25, 0.22, open_risers=True, nosing=0.04),
        Stones(4, 0.25, 0.7, 0.5),
        Door(),
    ],
)
def test_ground_within_the_envelope_is_free(section):
    assert before(section)[0] == pytest.approx(LOOK_M)


def test_the_envelope_is_smaller_backwards_and_sideways():
    for turn_rad in (math.pi, math.pi / 2):
        assert before(Step(0.45), yaw_rad=turn_rad, heading_rad=-turn_rad)[0] == pytest.approx(0.7, abs=0.05)
        assert before(Step(0.25), yaw_rad=turn_rad, heading_rad=-turn_rad)[0] == pytest.approx(LOOK_M)


def test_at_an_angle_the_nearer_side_counts_and_backing_away_is_free():
    assert before(Wall(), yaw_rad=math.pi / 4)[0] == pytest.approx(0.7 * 2**0.5 - 0.21, abs=0.05)
    assert before(Step(-1.0, 3.0), yaw_rad=math.pi / 4)[0] == pytest.approx(0.7 * 2**0.5 - 0.12, abs=0.05)
    assert before(Wall(), heading_rad=math.pi)[0] == pytest.approx(LOOK_M)
    assert before(Door(), offset_m=0.3) == (pytest.approx(0.7, abs=0.05), "wall")


@pytest.mark.parametrize("kind", ["slopes", "stairs_up", "stairs_down", "stones", "buildings"])
def test_no_drawn_route_stops_a_robot_that_follows_it(kind):
    factory = TileFactory(TileRanges(variety_share=0.5, stone_field_share=0.4), np.random.default_rng(0))
    tiles = [factory.draw(kind, 1.0) for _ in range(12)]
    places = []
    for index, tile in enumerate(tiles):
        progress_m = np.arange(1.0, tile.goal_m, 0.23)
        among = tile.course.is_on(progress_m, FOOTHOLDS, 1.4).tolist()
        places += [(index, *place, 0.0, flag) for *place, flag in zip(*tile.course.route.sample(progress_m), among)]
    free_m, _ = probe([tile.boxes for tile in tiles], *map(list, zip(*places)))
    assert free_m.min() > 0.45
