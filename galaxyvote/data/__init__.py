"""From files to arrays: pictures, sources, label tables, splits and augmentation. Importable without Keras."""
