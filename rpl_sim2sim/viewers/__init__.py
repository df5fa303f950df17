"""Ways to look at a run: a window, a video and plots."""
