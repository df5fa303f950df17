"""The loco-manipulation task, its managers and its replay as a CUDA graph."""
