import subprocess
import sys
from contextlib import closing

import numpy as np
from support import next_frame

from rpl_sim2sim.transport.frames import DepthFrames

SHAPE = (2, 135, 240)
WRITER = """
import itertools, sys, time
from rpl_sim2sim.transport.channel import Channel
from rpl_sim2sim.transport.frames import DepthFrames
frames = DepthFrames(Channel(int(sys.argv[1])), (2, 135, 240))
for number in itertools.count(1):
    frames.write(number)
    time.sleep(1e-5)
"""


def test_frames_are_never_torn_and_a_killed_writer_leaves_no_harm(channel):
    with closing(DepthFrames(channel, SHAPE)) as frames:
        for _ in range(3):
            with subprocess.Popen([sys.executable, "-c", WRITER, str(channel.number)]) as writer:
                try:
                    assert all(np.ptp(next_frame(frames)) == 0 for _ in range(200))
                finally:
                    writer.kill()
    for shape in (SHAPE, (4, 10, 10)):
        with closing(DepthFrames(channel, shape)) as frames:
            assert frames.read_new() is None
            frames.write(np.ones(shape))
            assert frames.read_new().sum() == np.prod(shape) and frames.read_new() is None
