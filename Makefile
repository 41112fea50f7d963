PYTHON ?= python3
BIN := .venv/bin
LOWEST := .venv-lowest/bin
PEERS := .venv-peers/bin

.PHONY: demo test test-lowest lint docs bench

demo: .venv/installed
	$(BIN)/somkit demo

test: .venv/installed
	$(BIN)/pytest -q -n 2

# With the lowest version of each dependency that pyproject.toml allows. TESTS=tests runs all that needs no extra.
TESTS ?= tests/tables/test_layout.py tests/cli/test_train.py
test-lowest: .venv-lowest/installed
	$(LOWEST)/pytest -q $(TESTS)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed
	$(BIN)/sphinx-build --quiet --fail-on-warning docs docs/_build

bench: .venv-peers/installed
	$(PEERS)/python benchmarks/speed.py $(ARGS)

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

.venv-lowest/installed: .venv/installed
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv-lowest
	$(BIN)/uv pip install --quiet --python $(LOWEST)/python --resolution lowest-direct --editable . "pytest>=9" "hypothesis>=6.150"
	touch $@

# pyFlowSOM asks for NumPy 1, which would slow every other peer; it runs on NumPy 2.
.venv-peers/installed: pyproject.toml benchmarks/peers.txt
	$(PYTHON) -m venv .venv-peers
	$(PEERS)/python -m pip install --quiet --editable . --requirement benchmarks/peers.txt
	$(PEERS)/python -m pip install --quiet --no-deps pyFlowSOM==0.1.16
	touch $@
