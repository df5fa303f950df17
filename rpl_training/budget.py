"""Default training times. They are apart from the presets so that `rpl-train --help` need not import Holosoma."""

BASE_MINUTES = 5.0
FORK_MINUTES = 0.25
STUDENT_MINUTES = 7.0
