#!/usr/bin/env bash
# [POLICY=FILE] evaluate.sh [options of rpl-train eval]; by default, the run's student
. "$(dirname "$0")/launch.sh"
rpl_train eval "${POLICY:-$RUN/student/checkpoint.pt}" ${PRESET:+--preset "$PRESET"} "$@"
