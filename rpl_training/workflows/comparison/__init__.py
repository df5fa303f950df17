"""Several runs side by side, with those that differ only in their seed taken together."""

from rpl_training.workflows.comparison.groups import Group, read_groups
from rpl_training.workflows.comparison.page import page

__all__ = ["Group", "page", "read_groups"]
