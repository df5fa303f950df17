"""The shipped settings, and Holosoma's experiments as derived from settings.

No module here imports torch or a simulator, and these exports do not import Holosoma either.
"""

from rpl_training.presets.buildings import FAST, HEAD, OMNI, QUICK
from rpl_training.presets.lanes import FAST_TRANSFORMER, OMNI_TRANSFORMER
from rpl_training.presets.parity import PARITY

PRESETS = {
    "fast": FAST,
    "omni": OMNI,
    "head": HEAD,
    "fast-transformer": FAST_TRANSFORMER,
    "omni-transformer": OMNI_TRANSFORMER,
    "parity": PARITY,
    "quick": QUICK,
}

__all__ = ["FAST", "FAST_TRANSFORMER", "HEAD", "OMNI", "OMNI_TRANSFORMER", "PARITY", "PRESETS", "QUICK"]
