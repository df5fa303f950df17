import json

from support import run

OWN_SECTION = """
from dataclasses import dataclass
from rpl_sim2sim.course import Flat, register_section

@register_section
@dataclass(frozen=True)
class Pit(Flat):
    kind = "pit"
    depth: float = 0.0

    def boxes(self, site):
        return [site.slab(0.0, self.length, -self.depth)]
"""
COURSE = "width = 1\nsection = [{kind = 'flat', length = 0.6}, {kind = 'pit', length = 0.3, depth = 0.01}]"


def test_workers_get_a_users_file(tmp_path):
    (tmp_path / "pits.py").write_text(OWN_SECTION)
    (tmp_path / "pit.toml").write_text(COURSE)
    options = ("--course", tmp_path / "pit.toml", "--import-file", tmp_path / "pits.py", "--json")
    result = run("rpl_sim2sim", "score", *options, "--trials", 2, "--jobs", 2)
    assert json.loads(result.stdout)["completed"] == 2, result.stderr
