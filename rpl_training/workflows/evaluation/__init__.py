"""Success of a teacher or student per terrain, level and direction, and its report."""

from rpl_training.workflows.evaluation.episodes import Sample, evaluate
from rpl_training.workflows.evaluation.tasks import EvaluationTask, task_of_config, task_of_policy

__all__ = ["EvaluationTask", "Sample", "evaluate", "task_of_config", "task_of_policy"]
