#!/usr/bin/env bash
# [TEACHERS=FOLDER] distill.sh [options of rpl-train student]
. "$(dirname "$0")/launch.sh"
rpl_train_on_gpus student ${TEACHERS:+--teachers "$TEACHERS"} "$@"
