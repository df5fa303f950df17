"""The experts' and the student's networks, and the student's export."""

from rpl_training.networks.expert import ExpertNetwork
from rpl_training.networks.student import Student

__all__ = ["ExpertNetwork", "Student"]
