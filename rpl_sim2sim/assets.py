"""Where the shipped files are."""

from pathlib import Path

DATA_DIR = Path(__file__).parent / "data"
COURSES_DIR = DATA_DIR / "courses"
G1_MODEL = DATA_DIR / "g1" / "g1.xml"
STUDENT = DATA_DIR / "student.onnx"
