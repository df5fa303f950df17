"""Chooses the transport. Each is imported only when it is asked for, so that nothing else needs its binding."""

from __future__ import annotations

import importlib.util
from typing import TYPE_CHECKING, Literal

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.transport.channel import Channel

if TYPE_CHECKING:
    from rpl_sim2sim.transport.far import FarLink
    from rpl_sim2sim.transport.link import Link
    from rpl_sim2sim.transport.memory import MemoryLink

SimTransport = Literal["far", "memory"]
"""The transports that can also be the robot's end."""
Transport = Literal["far", "sdk2py", "memory"]
DEFAULT_TRANSPORT: SimTransport = "far" if importlib.util.find_spec("unitree_interface") else "memory"
"""DDS where far-unitree-sdk has a build, which is on Linux up to Python 3.12."""


def open_link(channel: Channel, transport: str) -> Link:
    """The policy's end of the link, through the `Transport` of that name."""
    if transport != "sdk2py":
        return open_two_ended_link(channel, transport)
    try:
        from rpl_sim2sim.transport.sdk2py import Sdk2pyLink
    except ImportError as error:
        raise InputError(f"--transport sdk2py needs Unitree's unitree_sdk2py ({error})") from error
    return Sdk2pyLink(channel)


def open_two_ended_link(channel: Channel, transport: str = DEFAULT_TRANSPORT) -> FarLink | MemoryLink:
    """A link that can also be the robot's end, through the `SimTransport` of that name."""
    if transport == "memory":
        from rpl_sim2sim.transport.memory import MemoryLink

        return MemoryLink(channel)
    try:
        from rpl_sim2sim.transport.far import FarLink
    except ImportError as error:
        raise InputError(f"--transport far needs far-unitree-sdk, and so Python 3.8 to 3.12 ({error})") from error
    return FarLink(channel)
