"""Where the shipped files are."""

from __future__ import annotations

from pathlib import Path

DATA_DIR = Path(__file__).parent / "data"
COURSES_DIR = DATA_DIR / "courses"
G1_MODEL = DATA_DIR / "g1" / "g1.xml"
STUDENT = DATA_DIR / "student.onnx"
POLICIES: dict[str | Path, Path] = {"fast": STUDENT, "omni": DATA_DIR / "omni.onnx", "head": DATA_DIR / "head.onnx"}
"""The shipped students, by the preset that trained them."""


def policy_path(name_or_file: str | Path) -> Path:
    """The file of a shipped policy's name. Anything else is taken for a path."""
    return POLICIES.get(name_or_file) or Path(name_or_file)
