"""The `rpl-sim2sim` command."""

from rpl_sim2sim.cli.commands import main

__all__ = ["main"]
