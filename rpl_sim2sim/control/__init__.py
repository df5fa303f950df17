"""The controller, which decides when the policy may move the robot, and the process that runs it on a channel."""
