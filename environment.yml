# A GPU environment on Linux. From this folder: micromamba create -f environment.yml (or conda env create).
# The packages come from pyproject.toml, through pip, because conda-forge's TensorFlow lags PyPI's.
name: galaxyvote
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - pip
  - pip:
      - --editable .[gpu]
