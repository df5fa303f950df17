from .motors import MOTOR_JOINTS as MOTOR_JOINTS
from .motors import MotorCommand as MotorCommand
from .payload import add_payload_bodies as add_payload_bodies
from .remote import Button as Button
from .remote import Remote as Remote
from .state import RobotState as RobotState
from .telemetry import Telemetry as Telemetry
