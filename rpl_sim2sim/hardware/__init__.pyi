from .check import check_robot as check_robot
from .crop import Crop as Crop
from .publisher import publish_depth as publish_depth
from .sources import Intrinsics as Intrinsics
from .sources import Source as Source
