from .bindings import open_link as open_link
from .channel import Channel as Channel
from .channel import claim_free_channel as claim_free_channel
from .frames import DepthFrames as DepthFrames
from .link import Link as Link
