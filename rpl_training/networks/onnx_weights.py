"""Reads a student's weights back from its ONNX file, under the names that they have in torch."""

from __future__ import annotations

from pathlib import Path

import onnx
import torch

from rpl_training.networks.export import HALF_SUFFIX

UNNAMED_PREFIX = "onnx::"
"""Of a weight that lost its name when the exporter folded constants, as in the files of release 0.4."""


def read_weights(policy: Path) -> dict[str, torch.Tensor]:
    """The weights in a sound ONNX file. They lack what only training uses."""
    graph = onnx.load(str(policy), load_external_data=False).graph
    branches = [attribute.g for node in graph.node for attribute in node.attribute if attribute.HasField("g")]
    nodes = [node for part in (graph, *branches) for node in part.node]
    stored = {}
    for tensor in (tensor for part in (graph, *branches) for tensor in part.initializer):
        name = tensor.name[: -len(HALF_SUFFIX)] if tensor.name.endswith(HALF_SUFFIX) else tensor.name
        stored[name] = torch.tensor(onnx.numpy_helper.to_array(tensor)).float()
    for node in nodes:
        # Equal weights are stored once.
        if node.op_type == "Identity" and node.input[0] in stored:
            stored[node.output[0]] = stored[node.input[0]]

    weights = {name: tensor for name, tensor in stored.items() if not name.startswith(UNNAMED_PREFIX)}
    for node in nodes:
        for position, name in enumerate(node.input):
            if name in stored and name.startswith(UNNAMED_PREFIX):
                weights[_name_from_use(node, position)] = stored[name].T if node.op_type == "MatMul" else stored[name]
    return weights


def _name_from_use(node: onnx.NodeProto, position: int) -> str:
    """The name of the weight at one of a node's inputs. `/lower/hidden/hidden.0/Gemm` is in `lower.hidden.0`."""
    scopes = node.name.split("/")[1:-1]
    if not scopes:
        # The only weight that is outside every layer is the Transformer's.
        return "positions"
    modules = [scope for scope, inner in zip(scopes, [*scopes[1:], ""]) if not inner.startswith(f"{scope}.")]
    is_bias = node.op_type == "Add" or position == 2
    return ".".join([*modules, "bias" if is_bias else "weight"])
