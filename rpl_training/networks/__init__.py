"""The experts' and the student's networks."""
