"""An exported policy, opened with ONNX Runtime."""

from __future__ import annotations

from pathlib import Path
from typing import Callable, Mapping

import numpy as np
import onnxruntime

from rpl_sim2sim.assets import POLICIES
from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.description import METADATA_KEY, PolicyDescription
from rpl_sim2sim.policy.limits import check_description
from rpl_sim2sim.policy.onnx_file import CHECKSUM_KEY, check_weights

MAX_FILE_BYTES = 256 << 20


class Network:
    """The bare network and its `description`. Opening raises InputError unless they are sound and fit a G1."""

    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise InputError(f"{path}: no such policy file; the shipped policies are {', '.join(map(str, POLICIES))}")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
        options = onnxruntime.SessionOptions()
        # One thread: the network is small, and idle pool threads would spin beside the simulator.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        model = path.read_bytes()
        try:
            self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
            metadata = self._session.get_modelmeta().custom_metadata_map
            nodes = (*self._session.get_inputs(), *self._session.get_outputs())
            shapes = {node.name: tuple(node.shape) for node in nodes}
        except Exception as error:  # ONNX Runtime's errors have no narrower base in common.
            raise InputError(f"{path}: not an ONNX model, or a truncated or damaged one") from error
        try:
            check_weights(model, metadata.get(CHECKSUM_KEY))
            self.description = _checked_description(metadata, shapes)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        # Arrays that are bound once save ONNX Runtime from wrapping and allocating some in every run.
        self._binding = self._session.io_binding()
        self._inputs = _bound_arrays(self._binding.bind_ortvalue_input, self.description.input_shapes)
        self._outputs = _bound_arrays(self._binding.bind_ortvalue_output, self.description.output_shapes)

    def run(self, inputs: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """The outputs for the inputs, both by the names in the description. Neither has a batch axis.

        Only one thread may call this at a time.
        """
        for name, bound in self._inputs.items():
            bound[:] = inputs[name]
        self._session.run_with_iobinding(self._binding)
        return {name: bound.copy() for name, bound in self._outputs.items()}


def _bound_arrays(
    bind: Callable[[str, onnxruntime.OrtValue], None], shapes: Mapping[str, tuple[int, ...]]
) -> dict[str, np.ndarray]:
    """A new array for each name, whose memory ONNX Runtime shares. They are returned without the batch axis."""
    arrays = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
    for name, array in arrays.items():
        bind(name, onnxruntime.OrtValue.ortvalue_from_numpy(array))
    return {name: array[0] for name, array in arrays.items()}


def _checked_description(metadata: Mapping[str, str], shapes: dict[str, tuple[int, ...]]) -> PolicyDescription:
    if METADATA_KEY not in metadata:
        raise InputError("not an RPL policy: it carries no description; export one with rpl-train export")
    description = PolicyDescription.from_json(metadata[METADATA_KEY])
    check_description(description)
    if shapes != {**description.input_shapes, **description.output_shapes}:
        raise InputError(f"the network's inputs and outputs {shapes} do not fit its description")
    return description
