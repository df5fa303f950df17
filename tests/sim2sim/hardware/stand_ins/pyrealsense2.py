"""Stands in for Intel's SDK, with a real D435's lens. Its images are 50 ms old, and out of range in their top half."""

import time
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np

stream = SimpleNamespace(depth=0)
format = SimpleNamespace(z16=0)
timestamp_domain = SimpleNamespace(global_time=2)
config = Mock


class pipeline:
    def start(self, _):
        profile = Mock()
        profile.get_device().first_depth_sensor().get_depth_scale.return_value = 0.001
        lens = SimpleNamespace(height=480, width=848, fx=427.26, fy=427.26, ppx=422.36, ppy=233.81)
        profile.get_stream().as_video_stream_profile().get_intrinsics.return_value = lens
        return profile

    def try_wait_for_frames(self):
        time.sleep(1 / 30)
        frame = SimpleNamespace(
            get_data=lambda: np.repeat(np.uint16([65535, 1250]), 240 * 848).reshape(480, 848),
            get_timestamp=lambda: 1000 * time.time() - 50,
            get_frame_timestamp_domain=lambda: timestamp_domain.global_time,
        )
        return True, SimpleNamespace(get_depth_frame=lambda: frame)

    def stop(self):
        pass
