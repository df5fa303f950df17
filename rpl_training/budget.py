"""Default training times. They are apart from the presets so that `rpl-train --help` need not import Holosoma."""

BASE_MINUTES = 4.25
FORK_MINUTES = 0.1
STUDENT_MINUTES = 5.5
