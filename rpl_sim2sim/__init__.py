"""Runs an exported RPL policy against MuJoCo, through the same two processes as on the robot."""
