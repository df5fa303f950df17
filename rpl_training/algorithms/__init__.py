"""The two learners, their checkpoints and the teachers."""

import lazy_loader

# Exporting a checkpoint should not wait for the simulator and W&B to load.
__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "checkpoints": ["export_student"],
        "dagger": ["TwoActorDagger"],
        "ppo": ["TwoActorPPO"],
        "teachers": ["Teachers"],
        "trainer": ["Trainer", "build_trainer"],
    },
)
