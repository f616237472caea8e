#!/bin/bash
# Joins the shards of TABLE. It fails if one is missing, or came from another model or other settings.
#SBATCH --job-name=galaxyvote-merge
#SBATCH --mem=8G
#SBATCH --time=01:00:00

table=$1
shift
galaxyvote merge "$table.shards"/*."${table##*.}" -o "$table" "$@"
