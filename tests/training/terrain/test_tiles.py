import math

import numpy as np
import pytest

from rpl_sim2sim.course import StoneField
from rpl_sim2sim.course.sections import Site, Slope, Stairs, Stones
from rpl_training.config.terrain import KINDS, TileRanges
from rpl_training.terrain.tiles import TileFactory


def test_the_hardest_tiles_span_the_stated_ranges(rng):
    factory = TileFactory(TileRanges(), rng)
    courses = [factory.draw(kind, 1.0).course for kind in KINDS[1:] for _ in range(200)]
    slopes, stairs, stones = (
        [c.sections[1] for c in courses if type(c.sections[1]) is t] for t in (Slope, Stairs, Stones)
    )
    assert max(math.tan(math.radians(s.angle)) for s in slopes) == pytest.approx(0.75, abs=0.01)
    assert (min(s.rise for s in stairs), max(s.rise for s in stairs)) == pytest.approx((-0.25, 0.25), abs=0.005)
    assert (min(s.tread for s in stairs), max(s.tread for s in stairs)) == pytest.approx((0.22, 0.35), abs=0.005)
    assert max(s.gap for s in stones) == pytest.approx(0.70, abs=0.01)
    assert {s.size for s in stones} == {0.25}
    assert {s.stagger for s in stones} == {-0.5, 0.0, 0.5}
    assert min(c.width for c in courses) < 0.85 and max(c.width for c in courses) > 2.8
    changes = {(c.sections[1].kind, c.sections[3].kind) for c in courses if len(c.sections) == 5}
    assert len(changes) == 9


def test_a_stone_field_is_a_grid():
    boxes = StoneField(count=2, size=0.3, gap=0.2, side_gap=0.1).boxes(Site(1.0, 0.0, 1.7, -1.0, True))
    centres_m = sorted(np.round([box.centre_m[:2] for box in boxes], 6).tolist())
    assert centres_m == [[x, y] for x in (1.35, 1.85) for y in (-0.6, -0.2, 0.2, 0.6)]
