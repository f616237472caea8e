#!/bin/bash
# slurm/predict-survey.sh TABLE SHARDS IMAGES... [options of galaxyvote predict]
# For example: slurm/predict-survey.sh votes.parquet 50 survey.csv --catalogue
set -euo pipefail
here=$(dirname "$0")
array=$(sbatch --parsable --array="1-$2" "$here/predict.sbatch" "$@")
sbatch --dependency="afterany:${array%%;*}" "$here/merge.sbatch" "$1"
