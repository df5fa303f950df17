"""The paper's studies: camera rigs by task, and ablations."""

from rpl_training.workflows.studies.runner import run_study
from rpl_training.workflows.studies.variants import STUDIES, Study, Variant

__all__ = ["STUDIES", "Study", "Variant", "run_study"]
