"""Makes the G1 squat, turn its waist and draw circles with both hands. In walk mode it walks in a circle instead.

Run `rpl-sim2sim demo --drive` first, start the policy and release the band.
"""

from __future__ import annotations

import argparse
import math
import time

from rpl_sim2sim.teleop import Teleop

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--channel", type=int, help="by default, that of the simulated robot that is running")
parser.add_argument("--seconds", type=float, default=20.0)
options = parser.parse_args()

teleop, started_s = Teleop(options.channel), time.monotonic()
while (time_s := time.monotonic() - started_s) < options.seconds:
    arms_rad = {}
    for side, sign in (("left", 1), ("right", -1)):
        palm_m = (0.27 + 0.04 * math.cos(2 * time_s), sign * 0.22, 0.12 + 0.06 * math.sin(2 * time_s))
        arms_rad.update(teleop.reach(side, palm_m).arms_rad)
    heard = teleop.send(
        velocity=(0.3, 0.0, 0.8),
        base_height_m=0.67 + 0.08 * math.cos(time_s),
        waist_yaw_rad=0.5 * math.sin(time_s / 2),
        arms_rad=arms_rad,
    )
    if not heard:
        raise SystemExit("No policy is listening.")
    time.sleep(0.05)
