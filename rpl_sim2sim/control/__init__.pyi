from .controller import Arming as Arming
from .controller import Controller as Controller
from .controller import Mode as Mode
from .process import ProcessSettings as ProcessSettings
from .process import run_policy as run_policy
from .recorder import Recorder as Recorder
