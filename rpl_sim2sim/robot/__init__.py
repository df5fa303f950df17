"""The G1: its motors, state and carried loads."""
