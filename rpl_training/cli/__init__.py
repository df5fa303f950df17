"""The `rpl-train` command. Until a command runs, nothing here imports torch or Holosoma."""

from rpl_training.cli.entry import main

__all__ = ["main"]
