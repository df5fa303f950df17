"""The simulator process: native MuJoCo standing in for the robot and its cameras."""
