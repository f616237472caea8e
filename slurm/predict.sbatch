#!/bin/bash
# One shard of a survey. predict-survey.sh submits these as an array, and then their merge.
#SBATCH --job-name=galaxyvote-predict
#SBATCH --cpus-per-task=8
#SBATCH --mem=8G
#SBATCH --time=04:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append

table=$1 shards=$2
shift 2
galaxyvote predict "$@" --shard "$SLURM_ARRAY_TASK_ID/$shards" -o "$table.shards/$SLURM_ARRAY_TASK_ID.${table##*.}" &
work=$!
# One task of an array has the array's own id, which by itself would name them all.
this=${SLURM_ARRAY_JOB_ID:+${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID}
trap 'kill -TERM $work; wait $work || scontrol requeue "${this:-$SLURM_JOB_ID}"; exit' USR1  # the time limit is near
wait $work
