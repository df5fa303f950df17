"""Depth sources: ZED and RealSense cameras through their makers' SDKs, and recorded frames."""

from __future__ import annotations

import importlib
import itertools
import zipfile
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from rpl_sim2sim.errors import InputError, LinkError
from rpl_sim2sim.transport.timing import Pacer

FRAMES_PER_S = 30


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

    def read_m(self) -> np.ndarray:
        """Waits for the next image. Zero, NaN and -inf mean no reading; +inf means out of range."""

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
        self._camera = sdk.Camera()
        self._image = sdk.Mat()
        self._check(self._camera.open(settings))
        configuration = self._camera.get_camera_information().camera_configuration
        size = configuration.resolution
        lens = configuration.calibration_parameters.left_cam
        self.intrinsics = Intrinsics(size.height, size.width, lens.fx, lens.fy, lens.cx, lens.cy)

    def _check(self, status: Any) -> None:
        if status != self._sdk.ERROR_CODE.SUCCESS:
            raise LinkError(f"the ZED reports: {status}")

    def read_m(self) -> np.ndarray:
        self._check(self._camera.grab())
        self._check(self._camera.retrieve_measure(self._image, self._sdk.MEASURE.DEPTH))
        return np.asarray(self._image.get_data())

    def close(self) -> None:
        self._camera.close()


class RealSense:
    """An Intel RealSense as a `Source`, by its serial number."""

    def __init__(self, serial: str) -> None:
        sdk = _sdk("pyrealsense2", "pyrealsense2")
        self._pipeline = sdk.pipeline()
        settings = sdk.config()
        settings.enable_device(serial)
        settings.enable_stream(sdk.stream.depth, 848, 480, sdk.format.z16, FRAMES_PER_S)
        try:
            profile = self._pipeline.start(settings)
        except RuntimeError as error:
            raise LinkError(f"RealSense {serial}: {error}") from error
        self._unit_m = profile.get_device().first_depth_sensor().get_depth_scale()
        lens = profile.get_stream(sdk.stream.depth).as_video_stream_profile().get_intrinsics()
        self.intrinsics = Intrinsics(lens.height, lens.width, lens.fx, lens.fy, lens.ppx, lens.ppy)

    def read_m(self) -> np.ndarray:
        arrived, frames = self._pipeline.try_wait_for_frames()
        if not arrived:
            raise LinkError("the RealSense has stopped sending frames")
        return np.asarray(frames.get_depth_frame().get_data()) * np.float32(self._unit_m)

    def close(self) -> None:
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
        self._frames_m = itertools.cycle(frames_m)
        self._pacer = Pacer(1 / FRAMES_PER_S)

    def read_m(self) -> np.ndarray:
        self._pacer.wait()
        return next(self._frames_m)

    def close(self) -> None:
        """The file is closed already."""


SOURCES: dict[str, Any] = {"zed": Zed, "realsense": RealSense, "file": Recorded}
