"""The task on Holosoma's own simulators: IsaacGym, and its stock MuJoCo."""

from rpl_training.simulator.hosted.adapter import HOSTS, HostedSimulator

__all__ = ["HOSTS", "HostedSimulator"]
