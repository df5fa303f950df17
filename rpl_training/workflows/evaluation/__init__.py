"""Success of a teacher or student per terrain, level and direction, and its report."""
