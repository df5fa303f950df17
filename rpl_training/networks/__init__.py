"""The experts' and the students' networks, and a student's export."""

from rpl_training.networks.expert import ExpertNetwork
from rpl_training.networks.recurrent import RecurrentStudent
from rpl_training.networks.student import Student
from rpl_training.networks.transformer import TransformerStudent

__all__ = ["ExpertNetwork", "RecurrentStudent", "Student", "TransformerStudent"]
