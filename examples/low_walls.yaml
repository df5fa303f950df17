# Adds a course to the terrain of `fast`. See "Your own course" in docs/training.md.
terrain:
  courses: {low_walls: examples/low_walls.toml}
  shares: {low_walls: 0.3}
