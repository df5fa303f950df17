import os

os.environ.update(WANDB_MODE="offline", WANDB_ERROR_REPORTING="false")
# Tests run side by side, one on each core. Torch and NumPy read this as they are imported, in child processes too.
os.environ["OMP_NUM_THREADS"] = "1"
