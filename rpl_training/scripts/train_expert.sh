#!/usr/bin/env bash
# EXPERT=slopes|stairs|stones train_expert.sh [options of rpl-train expert]
. "$(dirname "$0")/launch.sh"
rpl_train_on_gpus expert "${EXPERT:?set it to slopes, stairs or stones}" "$@"
