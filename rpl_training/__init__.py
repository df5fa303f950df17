"""Trains RPL's height-map experts and its depth student, as a Holosoma plugin."""
