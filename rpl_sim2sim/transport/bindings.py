"""Chooses the DDS binding. Each is imported only when it is asked for."""

from __future__ import annotations

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.transport.channel import Channel
from rpl_sim2sim.transport.link import Link


def open_link(channel: Channel, transport: str) -> Link:
    if transport == "far":
        from rpl_sim2sim.transport.far import FarLink

        return FarLink(channel)
    try:
        from rpl_sim2sim.transport.sdk2py import Sdk2pyLink
    except ImportError as error:
        raise InputError(f"--transport sdk2py needs Unitree's unitree_sdk2py ({error})") from error
    return Sdk2pyLink(channel)
