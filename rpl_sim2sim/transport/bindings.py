"""Chooses the DDS binding. Each is imported only when it is asked for, so that nothing else needs it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.transport.channel import Channel
from rpl_sim2sim.transport.link import Link

if TYPE_CHECKING:
    from rpl_sim2sim.transport.far import FarLink


def open_link(channel: Channel, transport: str) -> Link:
    """The policy's end of the link, through the binding `far` or `sdk2py`."""
    if transport == "far":
        return open_far_link(channel)
    try:
        from rpl_sim2sim.transport.sdk2py import Sdk2pyLink
    except ImportError as error:
        raise InputError(f"--transport sdk2py needs Unitree's unitree_sdk2py ({error})") from error
    return Sdk2pyLink(channel)


def open_far_link(channel: Channel) -> FarLink:
    """A link through the default binding, which can also be the robot's end."""
    try:
        from rpl_sim2sim.transport.far import FarLink
    except ImportError as error:
        raise InputError(f"DDS needs far-unitree-sdk ({error})") from error
    return FarLink(channel)
