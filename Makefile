# Every target makes the virtual environment that it needs. ARGS goes to the command:
#   make train ARGS="--players 6"
# TORCH_INDEX names a package index to take torch from, such as PyTorch's own for CPU builds.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
WEB := agents/scc_play/web

.PHONY: train play test lint lint-page page bench examples

train: $(VENV)/.installed
	$(BIN)/python training/train_ppo.py $(ARGS)

play: $(VENV)/.installed
	$(BIN)/scc-play $(ARGS)

test: $(VENV)/.installed-dev
	OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/python -m pytest -q -rfEs -n 2 --dist worksteal $(ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

lint-page: $(WEB)/node_modules/.package-lock.json
	npm --prefix $(WEB) run --silent lint

page: $(VENV)/.installed
	$(BIN)/scc-play --html docs/play.html

bench: $(VENV)/.installed
	$(BIN)/python -m benchmarks $(ARGS)

examples:
	TORCH_INDEX="$(TORCH_INDEX)" $(PYTHON) examples/run.py $(ARGS)

$(WEB)/node_modules/.package-lock.json: $(WEB)/package-lock.json
	npm --prefix $(WEB) ci --silent

$(VENV)/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "scc-env needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(if $(TORCH_INDEX),$(BIN)/python -m pip install -q -c constraints.txt torch --index-url $(TORCH_INDEX))
	$(BIN)/python -m pip install -q -c constraints.txt -e .
	@touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(BIN)/python -m pip install -q -c constraints.txt -e ".[dev]"
	@touch $@
