"""What `rpl-train --help` shows. It is apart from the presets, so that the help need not import Holosoma."""

EXPERTS = ("slopes", "stairs", "stones")
BASE_MINUTES = 5.75
FORK_MINUTES = 0.1
STUDENT_MINUTES = 5.5
OMNI_BASE_MINUTES = 15.0
OMNI_STUDENT_MINUTES = 13.5
