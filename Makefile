PYTHON ?= python3
BIN := .venv/bin
UV := .venv-uv/bin/uv
INSTALL := $(UV) pip install --quiet --compile-bytecode --python $(BIN)/python

.PHONY: demo test lint compatibility benchmark model

demo: .venv/.product
	$(BIN)/python -m galaxyvote.demo

test: lint
	$(BIN)/pytest --numprocesses=2 --dist=worksteal

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

# Checkpoints under older versions of Keras, and through its exports.
compatibility: .venv/.dev
	$(BIN)/pytest tests/compatibility

# make benchmark DATA=galaxy-zoo TEST=galaxy-zoo-test
benchmark: .venv/.product
	$(INSTALL) --editable '.[benchmark]'
	$(BIN)/python -m benchmarks.race --data $(DATA) --test $(TEST)

# make model DATA=galaxy-zoo EXTRA=galaxy-zoo-extra FIELDS=not-galaxies/train; docs/model-card.md explains them.
model: .venv/.product
	awk -F, 'NR > 1 && ($$1 <= 115091 || $$1 >= 945981) {print $$1}' $(DATA)/training_solutions_rev1.csv > logs/fair_ids.txt
	$(BIN)/python train_equivariant.py --preset best --data $(DATA) --fair-ids logs/fair_ids.txt --name teacher
	$(BIN)/python -m shipped_model checkpoints/teacher.h5 $(DATA) $(EXTRA) $(FIELDS)

$(UV):
	$(PYTHON) -m venv .venv-uv
	.venv-uv/bin/pip install --quiet --disable-pip-version-check uv

# uv finds the Python that .python-version names, or fetches it.
.venv/pyvenv.cfg: .python-version | $(UV)
	$(UV) venv --quiet --clear --seed .venv

.venv/.product: pyproject.toml .venv/pyvenv.cfg
	$(INSTALL) --editable .
	touch $@

.venv/.dev: pyproject.toml .venv/pyvenv.cfg
	$(INSTALL) --editable '.[dev]'
	touch $@
