"""Depth sources: ZED and RealSense cameras through their makers' SDKs, and recorded frames."""

from __future__ import annotations

import importlib
import itertools
import math
import time
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from rpl_sim2sim.errors import InputError, LinkError
from rpl_sim2sim.transport.timing import Pacer

FRAMES_PER_S = 30
ZED_TRANSFER_S = 2.5 / FRAMES_PER_S
"""Stereolabs gives two to three frames for an image's way to the computer. No timestamp shows them."""
REALSENSE_OUT_OF_RANGE = 0xFFFF


class Intrinsics(NamedTuple):
    """The size and lens of the rectified image, in pixels whose centres are at whole numbers."""

    rows: int
    columns: int
    fx: float
    fy: float
    cx: float
    cy: float


class Source(Protocol):
    """A depth camera, or something that stands in for one."""

    intrinsics: Intrinsics
    age_s: float
    """How old the last image was when `read_m` returned it, or NaN if that is not known."""

    def read_m(self) -> np.ndarray | None:
        """Waits for the next image. Zero, NaN and -inf mean no reading; +inf means out of range.

        Returns None for an image that is to be skipped. Raises LinkError if the device has to be opened again.
        """

    def close(self) -> None:
        """Release the device."""


def _sdk(module: str, name: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(f"this camera needs {name} ({error})") from error


class Zed:
    """A Stereolabs ZED as a `Source`, by its serial number."""

    def __init__(self, serial: str) -> None:
        if not serial.isdecimal():
            raise InputError(f"a ZED's serial number is all digits, got {serial!r}")
        self._sdk = sdk = _sdk("pyzed.sl", "the ZED SDK and its Python API")
        settings = sdk.InitParameters()
        settings.set_from_serial_number(int(serial))
        settings.camera_resolution = sdk.RESOLUTION.HD720
        settings.camera_fps = FRAMES_PER_S
        settings.depth_mode = sdk.DEPTH_MODE.NEURAL_LIGHT
        settings.coordinate_units = sdk.UNIT.METER
        # Left to itself it flips the image when it thinks that the camera is upside down.
        settings.camera_image_flip = sdk.FLIP_MODE.OFF
        # Smoothing over time would make the depth lag behind a walking robot.
        settings.depth_stabilization = 0
        # While the SDK restores a connection, `grab` then returns a warning instead of blocking.
        settings.async_grab_camera_recovery = True
        self.age_s = math.nan
        self._camera = sdk.Camera()
        self._image = sdk.Mat()
        self._check(self._camera.open(settings))
        configuration = self._camera.get_camera_information().camera_configuration
        size = configuration.resolution
        lens = configuration.calibration_parameters.left_cam
        self.intrinsics = Intrinsics(size.height, size.width, lens.fx, lens.fy, lens.cx, lens.cy)

    def _check(self, status: Any) -> None:
        """Warnings are the negative codes."""
        if status.value > self._sdk.ERROR_CODE.SUCCESS.value:
            raise LinkError(f"the ZED reports: {status}")

    def read_m(self) -> np.ndarray | None:
        started_s = time.monotonic()
        status = self._camera.grab()
        self._check(status)
        if status in (self._sdk.ERROR_CODE.CORRUPTED_FRAME, self._sdk.ERROR_CODE.CAMERA_REBOOTING):
            return None
        self._check(self._camera.retrieve_measure(self._image, self._sdk.MEASURE.DEPTH))
        self.age_s = ZED_TRANSFER_S + time.monotonic() - started_s
        return np.asarray(self._image.get_data())

    def close(self) -> None:
        self._camera.close()


class RealSense:
    """An Intel RealSense as a `Source`, by its serial number."""

    def __init__(self, serial: str) -> None:
        self._sdk = sdk = _sdk("pyrealsense2", "pyrealsense2")
        self._pipeline = sdk.pipeline()
        settings = sdk.config()
        settings.enable_device(serial)
        settings.enable_stream(sdk.stream.depth, 848, 480, sdk.format.z16, FRAMES_PER_S)
        try:
            profile = self._pipeline.start(settings)
            self._unit_m = profile.get_device().first_depth_sensor().get_depth_scale()
            lens = profile.get_stream(sdk.stream.depth).as_video_stream_profile().get_intrinsics()
        except RuntimeError as error:
            raise LinkError(f"RealSense {serial}: {error}") from error
        self.intrinsics = Intrinsics(lens.height, lens.width, lens.fx, lens.fy, lens.ppx, lens.ppy)
        self.age_s = math.nan

    def read_m(self) -> np.ndarray | None:
        try:
            arrived, frames = self._pipeline.try_wait_for_frames()
        except RuntimeError as error:
            raise LinkError(f"the RealSense reports: {error}") from error
        if not arrived:
            raise LinkError("the RealSense has stopped sending frames")
        frame = frames.get_depth_frame()
        if not frame:
            return None
        # Only in this domain is the timestamp the camera's own and on the computer's clock.
        is_comparable = frame.get_frame_timestamp_domain() == self._sdk.timestamp_domain.global_time
        self.age_s = time.time() - frame.get_timestamp() / 1000 if is_comparable else math.nan
        units = np.asarray(frame.get_data())
        return np.where(units == REALSENSE_OUT_OF_RANGE, np.float32(np.inf), units * np.float32(self._unit_m))

    def close(self) -> None:
        # Stopping an unplugged camera fails.
        with suppress(RuntimeError):
            self._pipeline.stop()


class Recorded:
    """Loops over an .npz file with `depth_m` [frame, row, column] and `intrinsics` (fx, fy, cx, cy)."""

    def __init__(self, file: str) -> None:
        try:
            with np.load(Path(file), allow_pickle=False) as arrays:
                frames_m = arrays["depth_m"]
                fx, fy, cx, cy = arrays["intrinsics"].tolist()
        except (KeyError, ValueError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"{file}: needs the arrays depth_m and intrinsics (fx, fy, cx, cy); {error}") from error
        if frames_m.ndim != 3 or frames_m.dtype.kind != "f" or not frames_m.size:
            raise InputError(f"{file}: depth_m must be floating-point metres, as [frame, row, column]")
        self.intrinsics = Intrinsics(frames_m.shape[1], frames_m.shape[2], fx, fy, cx, cy)
        self.age_s = math.nan
        self._frames_m = itertools.cycle(frames_m)
        self._pacer = Pacer(1 / FRAMES_PER_S)

    def read_m(self) -> np.ndarray:
        self._pacer.wait()
        return next(self._frames_m)

    def close(self) -> None:
        """The file is closed already."""


SOURCES: dict[str, Any] = {"zed": Zed, "realsense": RealSense, "file": Recorded}
