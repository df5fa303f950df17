"""Whole jobs: training runs, evaluations, studies, curves and pictures."""

import lazy_loader

# Drawing curves should not wait for torch and the simulator to load.
__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "curves": ["write_curves"],
        "pipeline": ["train"],
        "stages": ["Run", "stages_for"],
        "tile_picture": ["draw_tile"],
    },
)
