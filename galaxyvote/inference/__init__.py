"""Using a checkpoint: views and averaging, streaming prediction, evaluation."""
