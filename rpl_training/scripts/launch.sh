# Sourced by the launchers. RUN is the run's folder, PRESET the preset, GPUS the number of processes and
# PYTHON the interpreter that has RPL.
set -euo pipefail
RUN=${RUN:-runs/default} PYTHON=${PYTHON:-python3}

rpl_train() {
  exec "$PYTHON" -m rpl_training.cli "$@"
}

rpl_train_on_gpus() {
  local options=(${PRESET:+--preset "$PRESET"} --run "$RUN" "${@:2}")
  [[ ${GPUS:-1} == 1 ]] && rpl_train "$1" "${options[@]}"
  exec "$PYTHON" -m torch.distributed.run --nproc_per_node "$GPUS" -m -- rpl_training.cli "$1" "${options[@]}"
}
