"""Operator input: the remote, and the autopilot that works it."""
