"""Default training times. They are apart from the presets so that `rpl-train --help` need not import Holosoma."""

BASE_MINUTES = 5.75
FORK_MINUTES = 0.1
STUDENT_MINUTES = 5.5
