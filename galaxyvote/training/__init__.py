"""The one training path: for every recipe, both kinds of task, and fine-tuning."""
