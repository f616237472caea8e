#!/bin/bash
# slurm/experiment.sh SHARDS NAME [options of galaxyvote experiment]
# For example: slurm/experiment.sh 12 head --data data --cache-dir /scratch/$USER
set -euo pipefail
here=$(dirname "$0") shards=$1
shift
array=$(sbatch --parsable --array="1-$shards" "$here/train.sbatch" experiment "$@")
sbatch --dependency="afterany:${array%%;*}" "$here/train.sbatch" experiment "$@"  # does what is left, and the table
