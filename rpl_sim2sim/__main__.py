import sys

from rpl_sim2sim.cli import main

sys.exit(main())
