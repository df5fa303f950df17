"""What the commands do: training runs, evaluations, studies and pictures."""
