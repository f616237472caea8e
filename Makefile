PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python

.PHONY: demo test lint compatibility oldest benchmark model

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

# The tests, with the oldest release of each dependency that pyproject.toml allows.
oldest: $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv-oldest
	$(BIN)/uv pip install --quiet --python .venv-oldest/bin/python --resolution lowest-direct --editable '.[dev]'
	.venv-oldest/bin/pytest --numprocesses=2 --dist=worksteal

# make benchmark DATA=galaxy-zoo TEST=galaxy-zoo-test
benchmark: .venv/.product
	$(BIN)/pip install --quiet --editable '.[benchmark]'
	$(BIN)/python -m benchmarks.race --data $(DATA) --test $(TEST)

# Rebuilds the model that ships in the package: make model DATA=galaxy-zoo. docs/model-card.md explains the ids.
model: .venv/.product
	awk -F, 'NR > 1 && ($$1 <= 115091 || $$1 >= 945981) {print $$1}' $(DATA)/training_solutions_rev1.csv > logs/fair_ids.txt
	$(BIN)/python train_equivariant.py --preset best --data $(DATA) --fair-ids logs/fair_ids.txt --name shipped
	$(BIN)/python -c "from galaxyvote.checkpoint import *; compact(Path('checkpoints/shipped.h5'), SHIPPED)"

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv

.venv/.product: pyproject.toml | $(BIN)/uv
	$(INSTALL) --editable .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/uv
	$(INSTALL) --editable '.[dev]'
	touch $@
