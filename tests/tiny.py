"""Settings under which each recipe trains in a few seconds, and learns enough to tell galaxies apart."""

TINY = {
    "convnet": {
        "size": 16,
        "crop": 0.4,
        "width": 8,
        "dropout": 0.0,
        "epochs": 25,
        "batch_size": 12,
        "learning_rate": 1e-3,
        "schedule": "linear",
        "validation_split": 0.25,
    },
    "densenet": {"size": 16, "crop": 0.5, "width": 4, "depth": 10, "epochs": 2, "l2": 0.01},
    "galaxy10": {"size": 16, "crop": 0.5, "width": 4, "epochs": 15, "batch_size": 8, "learning_rate": 0.01},
    "equivariant": {"size": 32, "crop": 0.5, "width": 8, "epochs": 6, "batch_size": 8, "validation_split": 0.25},
}
