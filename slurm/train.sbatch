#!/bin/bash
# Any training command, continued over as many time limits as it needs:
#     sbatch slurm/train.sbatch train equivariant --preset best --data data --cache-dir /scratch/$USER
#SBATCH --job-name=galaxyvote-train
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=8
#SBATCH --mem=16G
#SBATCH --time=04:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append

if [[ $1 == experiment && -n $SLURM_ARRAY_TASK_ID ]]; then  # one task of experiment.sh's array
    set -- "$@" --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_MAX"
fi
galaxyvote "$@" &
work=$!
# One task of an array has the array's own id, which by itself would name them all.
this=${SLURM_ARRAY_JOB_ID:+${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID}
trap 'kill -TERM $work; wait $work || scontrol requeue "${this:-$SLURM_JOB_ID}"; exit' USR1  # the time limit is near
wait $work
