# Adds a course to the terrain of `fast`. See "Fine-tuning" in docs/training.md.
terrain:
  courses: {low_walls: examples/low_walls.toml}
  shares: {low_walls: 0.5}
