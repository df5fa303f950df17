"""Every setting of a run, as plain dataclasses."""
