"""The shipped settings, and Holosoma's experiments as derived from settings.

No module here imports torch or a simulator, and these exports do not import Holosoma either.
"""

from rpl_training.presets.fast import FAST
from rpl_training.presets.omni import OMNI
from rpl_training.presets.parity import PARITY

PRESETS = {"fast": FAST, "parity": PARITY, "omni": OMNI}

__all__ = ["FAST", "OMNI", "PARITY", "PRESETS"]
