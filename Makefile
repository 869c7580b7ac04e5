PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PYTEST ?= -n 2 --dist worksteal
EXTRAS := gymnasium mabwiser river view

.PHONY: demo test test-versions test-lowest test-newest test-bounds lint docs benchmark

demo: $(VENV)/.product
	$(BIN)/abm run three_arms --out results/demo-$$(date +%Y%m%d-%H%M%S)

test: $(VENV)/.dev
	$(BIN)/pytest $(PYTEST) $(ARGS)

# The tests on the oldest Python with the lowest versions that pyproject.toml allows, and on the
# newest Python with the newest versions. This needs uv.
OLDEST_PYTHON ?= 3.11
NEWEST_PYTHON ?= 3.13

test-versions: test-lowest test-newest

test-lowest:
	uv venv --quiet --clear --python $(OLDEST_PYTHON) .venv-lowest
	uv pip compile --quiet --python .venv-lowest --resolution lowest-direct \
		$(addprefix --extra ,$(EXTRAS)) pyproject.toml > .venv-lowest/versions.txt
	uv pip install --quiet --python .venv-lowest -c .venv-lowest/versions.txt --editable '.[dev]'
	.venv-lowest/bin/pytest $(PYTEST) $(ARGS)

test-newest:
	uv venv --quiet --clear --python $(NEWEST_PYTHON) .venv-newest
	uv pip install --quiet --python .venv-newest --upgrade --editable '.[dev]'
	.venv-newest/bin/pytest $(PYTEST) $(ARGS)

# The tests with every index in the compiled code checked. numba's cache does not tell the two apart.
test-bounds: $(VENV)/.dev
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(CURDIR)/build/bounds $(BIN)/pytest $(PYTEST) $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: $(VENV)/.product
	$(BIN)/abm list --markdown > docs/reference.md
	$(BIN)/abm schema > docs/scenario.schema.json

benchmark: $(VENV)/.benchmark
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.product: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.dev $(VENV)/.benchmark: $(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@
