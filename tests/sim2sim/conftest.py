import json
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnxruntime
import pytest
from support import SHORT_COURSE, flat_course

from rpl_sim2sim import Policy, RobotState
from rpl_sim2sim.assets import STUDENT
from rpl_sim2sim.cli import main
from rpl_sim2sim.policy.description import METADATA_KEY
from rpl_sim2sim.policy.onnx_file import field, with_metadata
from rpl_sim2sim.transport.channel import claim_free_channel

RELEASED_POLICY = Path(__file__).with_name("released") / "policy.onnx"


@pytest.fixture(scope="session", autouse=True)
def shared_onnx_sessions():
    """Networks of the same bytes share a session, which is slow to make and has no state. All their checks run."""
    make_session = onnxruntime.InferenceSession
    slot_for = lru_cache(maxsize=8)(lambda model: [])

    def session(model, *options):
        if not (slot := slot_for(model)):
            slot.append(make_session(model, *options))
        return slot[0]

    with pytest.MonkeyPatch.context() as patch:
        runtime = SimpleNamespace(**{**vars(onnxruntime), "InferenceSession": session})
        patch.setattr("rpl_sim2sim.policy.network.onnxruntime", runtime)
        yield


@pytest.fixture(scope="session")
def description():
    return Policy().description


@pytest.fixture
def upright():
    """The state of an upright robot whose joints all differ."""
    return RobotState(np.array([1.0, 0, 0, 0]), np.zeros(3), np.linspace(-0.5, 0.5, 29), np.zeros(29))


@pytest.fixture
def channel():
    channel, claim = claim_free_channel()
    with claim:
        yield channel


@pytest.fixture
def short_course(tmp_path):
    (path := tmp_path / "short.toml").write_text(SHORT_COURSE)
    return path


@pytest.fixture
def flat(tmp_path):
    """Writes a course of flat sections with the given lengths."""

    def write(*lengths_m):
        (path := tmp_path / "flat.toml").write_text(flat_course(*lengths_m))
        return path

    return write


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs rpl-sim2sim in this process, in an empty folder and without a display. Not for commands that open DDS."""
    monkeypatch.chdir(tmp_path)
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)

    def run(*arguments):
        status = main(list(map(str, arguments)))
        printed = capsys.readouterr()
        return SimpleNamespace(returncode=status, stdout=printed.out, stderr=printed.err)

    return run


@pytest.fixture
def score(cli):
    """The JSON of `rpl-sim2sim score`, for one trial in one job unless the arguments say otherwise."""

    def run(*arguments):
        result = cli("score", "--json", "--trials", 1, "--jobs", 1, *arguments)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    return run


@pytest.fixture
def edited_policy(tmp_path):
    """Writes a policy with its description changed in place, or without one if that leaves it empty."""

    def write(change, original=STUDENT):
        fields = json.loads(Policy(original).description.to_json())
        change(fields)
        content = original.read_bytes().replace(METADATA_KEY.encode(), METADATA_KEY.upper().encode())
        if fields:
            content = with_metadata(content, METADATA_KEY, json.dumps(fields))
        (path := tmp_path / "edited.onnx").write_bytes(content)
        return path

    return write


@pytest.fixture
def format_1_policy():
    """The file of a tiny policy without memory, whose two cameras give 135 x 240 pixels."""
    return RELEASED_POLICY


@pytest.fixture
def recurrent_policy(tmp_path):
    """Writes a policy with memory. Each step adds its `frame_step` to all of its memory, which is also its action.

    With an `envelope` it needs the `obstructions` that it is always to give.
    """

    def tensors(number, shapes):
        for name, shape in shapes.items():
            float32 = field(1, 1) + field(2, b"".join(field(1, field(1, size)) for size in shape))
            yield field(number, field(1, name.encode()) + field(2, field(1, float32)))

    def add(output):
        return field(1, field(1, b"memory") + field(1, b"frame_step") + field(2, output) + field(4, b"Add"))

    def constant(output, values):
        sizes = b"".join(field(1, size) for size in (1, *values.shape))
        tensor = sizes + field(2, 1) + field(8, b"values") + field(9, values.astype("<f4").tobytes())
        return field(5, tensor) + field(1, field(1, b"values") + field(2, output) + field(4, b"Identity"))

    def write(obstructions=None, **changes):
        released = Policy(RELEASED_POLICY).description
        depth = replace(released.depth, camera_size=(54, 96), near_m=0.3)
        description = replace(released, **{"depth": depth, "memory_size": 29, **changes})
        graph = [add(b"action"), add(b"next_memory"), field(2, b"sum")]
        if obstructions is not None:
            graph.append(constant(b"obstructions", obstructions))
        graph += [*tensors(11, description.input_shapes), *tensors(12, description.output_shapes)]
        model = field(1, 8) + field(7, b"".join(graph)) + field(8, field(2, 17))
        (path := tmp_path / "recurrent.onnx").write_bytes(with_metadata(model, METADATA_KEY, description.to_json()))
        return path

    return write


@pytest.fixture
def network(monkeypatch):
    """Replaces every network's arithmetic: it gives `action`, adds 1 to its memory, and keeps its `inputs`."""
    probe = SimpleNamespace(action=np.zeros(29), inputs=[])

    def run(_, inputs):
        probe.inputs.append({name: np.array(values) for name, values in inputs.items()})
        return {"action": probe.action, "next_memory": inputs.get("memory", 0) + 1}

    monkeypatch.setattr("rpl_sim2sim.policy.network.Network.run", run)
    return probe


@pytest.fixture
def small_videos(monkeypatch):
    """A tenth of the pixels, since every one of them is two rays."""
    monkeypatch.setattr("rpl_sim2sim.viewers.video.ROWS", 112)
    monkeypatch.setattr("rpl_sim2sim.viewers.video.COLUMNS", 208)
