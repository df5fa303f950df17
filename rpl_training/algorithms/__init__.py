"""Two-actor PPO and two-actor DAgger."""
