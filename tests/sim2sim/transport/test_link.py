import numpy as np
import pytest

from rpl_sim2sim.robot.motors import MotorCommand
from rpl_sim2sim.transport.link import check_command


@pytest.mark.parametrize("target_rad", [np.zeros(12), np.full(29, np.nan)])
def test_a_short_or_nan_command_never_reaches_the_wire(target_rad):
    with pytest.raises(ValueError, match="every motor"):
        check_command(MotorCommand.damping()._replace(target_rad=target_rad))
