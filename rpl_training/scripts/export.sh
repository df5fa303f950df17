#!/usr/bin/env bash
# export.sh [options of rpl-train export]
. "$(dirname "$0")/launch.sh"
rpl_train export --run "$RUN" "$@"
