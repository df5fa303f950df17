"""`python -m rpl_training.cli`, which is also how `torchrun` starts it."""

import sys

from rpl_training.cli import main

sys.exit(main())
