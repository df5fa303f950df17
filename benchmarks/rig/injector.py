"""`FD ARGUMENTS...` runs rpl-sim2sim, and carries out the orders that arrive on a pipe, one per line."""

from __future__ import annotations

import ctypes
import os
import sys
import threading
import time
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.rig.virtual_pad import VirtualPad
from rpl_sim2sim.cli import main
from rpl_sim2sim.control import preflight

ACT = "rpl_sim2sim.policy.network.Network.run"
PUBLISH_FRAME = "rpl_sim2sim.sim.linked.LinkedSimulation._publish_frame"


def _hang_once(network: Any, inputs: Any) -> Any:
    patch.stopall()
    # PyDLL keeps the interpreter's lock, so no Python thread can step in.
    ctypes.PyDLL(None).sleep(1)
    return network.run(inputs)


def _change_state(**fields: list[float]) -> None:
    from rpl_sim2sim.sim.world import World

    real: Any = vars(World)["state"]
    changed = {name: np.array(values) for name, values in fields.items()}
    patch.object(World, "state", property(lambda world: real.fget(world)._replace(**changed))).start()


class SlowTerminal:
    """Holds up whoever prints, as Ctrl-S does."""

    def __init__(self, real: Any) -> None:
        self.write = real.write

    def flush(self) -> None:
        time.sleep(0.3)


def obey(descriptor: int) -> None:
    """Carry out each order that is written to the pipe."""
    pads: list[VirtualPad] = []
    orders: dict[str, Any] = {
        "nan-action": patch(ACT, lambda *_: {"action": np.full(29, np.nan)}).start,
        "exception": patch(ACT, side_effect=RuntimeError("injected")).start,
        "hang": patch(ACT, _hang_once).start,
        "nan-state": lambda: _change_state(angular_velocity_b=[np.nan, 0, 0]),
        "fall": lambda: _change_state(quat_wxyz=[0.7071, 0, 0.7071, 0]),
        "no-depth": patch(PUBLISH_FRAME, lambda *_: None).start,
        "empty-depth": patch(PUBLISH_FRAME, lambda simulation, _: simulation._frames.write(0.0)).start,
        "mute": patch("sys.stderr", SlowTerminal(sys.stderr)).start,
        "mend": patch.stopall,
        "plug": lambda: pads.append(VirtualPad()),
        "pad": lambda control, value: pads[-1].set(control, float(value)),
        "unplug": lambda: pads.pop().unplug(),
    }
    for line in os.fdopen(descriptor):
        order, *arguments = line.split()
        orders[order](*arguments)


if __name__ == "__main__":
    threading.Thread(target=obey, args=(int(sys.argv[1]),), daemon=True).start()
    # Everything is on one machine, and many rigs are started one after another.
    preflight.LISTENING_S = 0.3
    sys.exit(main(sys.argv[2:]))
