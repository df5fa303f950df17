"""The simulators that the task runs on, behind one interface.

`mujoco_warp` is the default: MuJoCo Warp's dynamics with contacts against the terrain's boxes. `hosted` adapts
Holosoma's own. Presets name them by import strings, because neither's dependencies are always installed.
"""

from rpl_training.simulator.interface import RobotSimulator

__all__ = ["RobotSimulator"]
