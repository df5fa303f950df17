import os

os.environ.update(WANDB_MODE="offline", WANDB_ERROR_REPORTING="false")
