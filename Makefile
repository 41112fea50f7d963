PYTHON ?= python3
BIN := .venv/bin
LOWEST := .venv-lowest/bin
PEERS := .venv-peers/bin

.PHONY: demo test test-lowest test-arm lint docs bench

demo: .venv/installed
	$(BIN)/somkit demo

test: .venv/installed
	$(BIN)/pytest -q -n 2

# With the lowest version of each dependency that pyproject.toml allows. TESTS=tests runs all that needs no extra.
TESTS ?= tests/tables/test_layout.py tests/cli/test_train.py
test-lowest: .venv-lowest/installed
	$(LOWEST)/pytest -q $(TESTS)

# The kernels on an emulated ARM processor. It needs micromamba, and Debian's qemu-user and libc6-arm64-cross.
test-arm: .venv-arm/installed
	PYTHONPATH=src:tests:.venv-arm/packages qemu-aarch64 -cpu neoverse-n1 -L /usr/aarch64-linux-gnu \
		.venv-arm/bin/python tests/engine/every_kernel.py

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
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --constraint constraints.txt --editable ".[dev]"
	touch $@

.venv-lowest/installed: .venv/installed
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv-lowest
	$(BIN)/uv pip install --quiet --python $(LOWEST)/python --resolution lowest-direct --editable . "pytest>=9" "hypothesis>=6.150"
	touch $@

.venv-arm/installed: .venv/installed
	micromamba create --quiet --yes --no-pyc --prefix $(CURDIR)/.venv-arm --channel conda-forge \
		--platform linux-aarch64 python=$$(cat .python-version) libstdcxx
	$(BIN)/uv pip install --quiet --python $(BIN)/python --python-platform aarch64-manylinux_2_28 \
		--target .venv-arm/packages --constraint constraints.txt --requirements pyproject.toml
	touch $@

.venv-peers/installed: pyproject.toml benchmarks/peers.txt
	$(PYTHON) -m venv .venv-peers
	$(PEERS)/python -m pip install --quiet --editable . --requirement benchmarks/peers.txt
	touch $@
