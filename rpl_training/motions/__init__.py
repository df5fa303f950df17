"""Recorded arm motions: our file format, and the converter from those of FALCON and Holosoma."""
