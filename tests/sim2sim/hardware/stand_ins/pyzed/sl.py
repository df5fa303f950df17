"""Stands in for Stereolabs' SDK. A camera shows its serial number in metres, and warns at every third frame.

While the working folder has a file `unplugged-SERIAL`, that camera is gone.
"""

import ctypes
import enum
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np

ERROR_CODE = enum.Enum(
    "ERROR_CODE",
    {"POTENTIAL_CALIBRATION_ISSUE": -5, "CORRUPTED_FRAME": -2, "CAMERA_REBOOTING": -1, "SUCCESS": 0, "FAILURE": 1},
)
RESOLUTION = SimpleNamespace(HD720=0)
DEPTH_MODE = SimpleNamespace(NEURAL_LIGHT=0)
UNIT = SimpleNamespace(METER=0)
FLIP_MODE = SimpleNamespace(OFF=0)
MEASURE = SimpleNamespace(DEPTH=0)


class InitParameters:
    depth_stabilization = 30

    def set_from_serial_number(self, serial):
        self.serial = serial


class Mat:
    def get_data(self):
        return self.depth_m


class Camera:
    grabs = 0

    def open(self, settings):
        assert settings.depth_stabilization == 0
        self.serial = settings.serial
        self.unplugged = Path(f"unplugged-{self.serial}")
        while self.unplugged.exists():
            # Like the real one, this keeps the interpreter's lock.
            Path("opening").touch()
            ctypes.PyDLL(None).usleep(200_000)
        return ERROR_CODE.POTENTIAL_CALIBRATION_ISSUE

    def get_camera_information(self):
        lenses = SimpleNamespace(left_cam=SimpleNamespace(fx=52.3, fy=52.3, cx=63.5, cy=35.5))
        size = SimpleNamespace(width=128, height=72)
        return SimpleNamespace(camera_configuration=SimpleNamespace(resolution=size, calibration_parameters=lenses))

    def grab(self):
        time.sleep(1 / 30)
        self.grabs += 1
        if self.unplugged.exists():
            return ERROR_CODE.FAILURE
        return (ERROR_CODE.SUCCESS, ERROR_CODE.POTENTIAL_CALIBRATION_ISSUE, ERROR_CODE.CORRUPTED_FRAME)[self.grabs % 3]

    def retrieve_measure(self, image, _):
        image.depth_m = np.full((72, 128), 9.0 if self.grabs % 3 == 2 else self.serial, np.float32)
        return ERROR_CODE.SUCCESS

    def close(self):
        Path(f"closed-{self.serial}").touch()
