"""`CHANNEL` prints what a robot there would be told, each time that changes between silent, stiff and damping."""

from __future__ import annotations

import sys
import time

from rpl_sim2sim.transport.bindings import open_two_ended_link
from rpl_sim2sim.transport.channel import Channel

link = open_two_ended_link(Channel(int(sys.argv[1])))
last = ""
while True:
    command = link.read_command()
    kind = "stiff" if command.is_stiff else "damping" if command.kd.any() else "silent"
    if kind != last:
        print(last := kind, file=sys.stderr, flush=True)
    time.sleep(0.002)
