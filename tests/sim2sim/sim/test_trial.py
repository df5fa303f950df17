import numpy as np
import pytest

from rpl_sim2sim.control.status import Status
from rpl_sim2sim.sim.cautions import CautionLog
from rpl_sim2sim.sim.driver import WalkButton

WALKING = Status(True, True, 0.5, "")
STANDING = Status(False, False, 0.0, "")


@pytest.mark.parametrize(("has_status", "expected_s"), [(True, [1, 1.5, 2, 2.5, 3]), (False, [3])])
def test_the_autopilot_asks_again_when_the_robot_has_gone_back_to_standing(has_status, expected_s):
    button = WalkButton([], stop_s=0)
    times_s = np.arange(0, 3.3, 0.02)
    statuses = [(WALKING if time_s < 1 else STANDING) if has_status else None for time_s in times_s]
    is_down = [int(button.read(time_s, min(time_s, 1), status)) for time_s, status in zip(times_s, statuses)]
    assert is_down[0] and times_s[1:][np.diff(is_down) > 0] == pytest.approx(expected_s, abs=0.11)


def test_a_refusal_lasts_between_requests_but_a_planned_stop_is_none():
    log = CautionLog(0.1)
    for status in [STANDING._replace(caution="hidden"), *[STANDING] * 4] * 6:
        log.add(status)
    assert (log.refusal_s, log.longest) == (pytest.approx(3.0), "hidden")
    for _ in range(10):
        log.add(STANDING)
    assert (log.refusal_s, log.present) == (0, "")
