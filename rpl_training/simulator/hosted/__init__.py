"""The task on Holosoma's own simulators: IsaacGym, and its stock MuJoCo."""
