"""Courses: sections of terrain, and the boxes that they are made of."""
