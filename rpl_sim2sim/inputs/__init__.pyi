from .autopilot import Autopilot as Autopilot
from .controls import Controls as Controls
from .operator import Input as Input
from .operator import Operator as Operator
from .operator import sticks_for as sticks_for
