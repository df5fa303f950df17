"""A channel is the meeting place of one robot or sim and one policy: DDS ports, and files in shared memory."""

from __future__ import annotations

import os
import socket
import sys
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from rpl_sim2sim.errors import InputError, LinkError
from rpl_sim2sim.locks import lock_folder

SHARED_MEMORY = Path("/dev/shm" if sys.platform == "linux" else "/tmp")
LOOPBACK = "lo"
CHANNELS = 200
AUTOMATIC_CHANNELS = range(100, CHANNELS)
"""The channels that `demo --drive` and `score --two-process` pick from."""

# The domain is always 0, so a port base of their own is what keeps pairs apart, and away from any robot.
_LOOPBACK_ONLY = """<CycloneDDS><Domain Id="any">
<General><Interfaces><NetworkInterface name="lo"/></Interfaces><AllowMulticast>false</AllowMulticast></General>
<Discovery><ParticipantIndex>auto</ParticipantIndex><Ports><Base>{port_base}</Base></Ports>
<Peers><Peer Address="127.0.0.1"/></Peers></Discovery>
</Domain></CycloneDDS>"""


@dataclass(frozen=True)
class Channel:
    """A numbered channel on loopback, or a real robot's network interface."""

    number: int = 0
    interface: str = LOOPBACK
    """Any other is a real robot's, on Unitree's standard ports. It has one channel, whatever the number."""

    def __post_init__(self) -> None:
        # Loopback has another name on macOS, where it serves only teleoperation.
        known = [name for _, name in socket.if_nameindex()]
        if self.is_real and self.interface not in known:
            raise InputError(f"there is no network interface {self.interface!r}; this machine has {', '.join(known)}")

    def __str__(self) -> str:
        if self.interface == LOOPBACK:
            return f"channel {self.number} (DDS domain 0 on lo, port base {self._port_base})"
        return f"interface {self.interface} (DDS domain 0)"

    @property
    def is_real(self) -> bool:
        """Whether a real robot may be at the other end."""
        return self.interface != LOOPBACK

    @property
    def _port_base(self) -> int:
        return 20000 + 50 * self.number

    @property
    def dds_config(self) -> str | None:
        """CycloneDDS's settings that keep a simulation on loopback; None on a real interface."""
        return _LOOPBACK_ONLY.format(port_base=self._port_base) if self.interface == LOOPBACK else None

    @property
    def _name(self) -> str:
        return str(self.number) if self.interface == LOOPBACK else self.interface

    def path(self, name: str) -> Path:
        """Where this channel's file or socket of that name lies, in a folder that only this user can enter."""
        folder = SHARED_MEMORY / f"rpl-{os.getuid()}"
        folder.mkdir(mode=0o700, exist_ok=True)
        return folder / f"{self._name}-{name}"

    def claim(self, role: str) -> ExitStack:
        """Be the only one in this role, among all users of the machine: they share the ports."""
        folder = SHARED_MEMORY / f"rpl-lock-{self._name}-{role.replace(' ', '-')}"
        return lock_folder(folder, f"a {role} is already running on {self}")


def claim_free_channel() -> tuple[Channel, ExitStack]:
    """A channel that nobody is on, and the sim's claim to it."""
    for channel in map(Channel, AUTOMATIC_CHANNELS):
        with suppress(InputError), channel.claim("sim") as claim, channel.claim("policy"):
            return channel, claim.pop_all()
    raise LinkError(f"all {len(AUTOMATIC_CHANNELS)} automatic channels are in use")
