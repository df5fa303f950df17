"""The controller, which decides when the policy may move the robot, and the process that runs it on a channel."""

import lazy_loader

# The names in __init__.pyi are imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
