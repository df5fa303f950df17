"""An exported policy, opened with ONNX Runtime."""

from __future__ import annotations

from pathlib import Path
from typing import Mapping

import numpy as np
import onnxruntime

from rpl_sim2sim.assets import POLICIES
from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.command import HEIGHT, VELOCITY, WAIST
from rpl_sim2sim.policy.description import METADATA_KEY, PolicyDescription
from rpl_sim2sim.policy.observation import TERMS
from rpl_sim2sim.robot.motors import MOTOR_JOINTS

MAX_FILE_BYTES = 256 << 20


class Network:
    """The bare network and its `description`. Opening raises InputError unless the two fit each other and a G1."""

    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise InputError(f"{path}: no such policy file; the shipped policies are {', '.join(map(str, POLICIES))}")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
        options = onnxruntime.SessionOptions()
        # One thread: the network is small, and idle pool threads would spin beside the simulator.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors have no narrower base in common.
            raise InputError(f"{path}: not an ONNX model, or a truncated one") from error
        try:
            self.description = self._checked_description()
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        self._outputs = list(self.description.output_shapes)

    def _checked_description(self) -> PolicyDescription:
        metadata = self._session.get_modelmeta().custom_metadata_map
        if METADATA_KEY not in metadata:
            raise InputError("not an RPL policy: it carries no description; export one with rpl-train export")
        description = PolicyDescription.from_json(metadata[METADATA_KEY])
        if sorted(joint.name for joint in description.joints) != sorted(MOTOR_JOINTS):
            raise InputError("the policy's joints are not the 29 of a G1")
        for term in description.frame:
            if term.name not in TERMS:
                raise InputError(f"the policy observes {term.name!r}, which the robot cannot provide")
        for name in (*VELOCITY, HEIGHT, *WAIST, *description.arm_joints):
            if name not in description.command_ranges:
                raise InputError(f"the policy does not say what range of {name} it was trained for")
        shapes = {node.name: tuple(node.shape) for node in (*self._session.get_inputs(), *self._session.get_outputs())}
        if shapes != {**description.input_shapes, **description.output_shapes}:
            raise InputError(f"the network's inputs and output {shapes} do not fit its description")
        return description

    def run(self, inputs: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """The outputs for the inputs, both by the names in the description. Neither has a batch axis."""
        feed = {name: np.asarray(values, np.float32)[None] for name, values in inputs.items()}
        return {name: values[0] for name, values in zip(self._outputs, self._session.run(self._outputs, feed))}
