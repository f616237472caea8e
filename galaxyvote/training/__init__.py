"""The one training path: for every recipe and kind of task, and for fine-tuning. Start at train.py."""
