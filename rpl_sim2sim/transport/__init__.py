"""What connects the two processes: Unitree DDS and shared memory."""
