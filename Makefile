PYTHON ?= python3
# The newest Python for which our dependencies have wheels. .ci/run installs the same one.
NEWEST_PYTHON ?= python3.15
BIN := .venv/bin
OLDEST := .venv-oldest
NEWEST := .venv-newest
OLDEST_EXTRAS := .venv-oldest-extras

.PHONY: demo test test-oldest test-oldest-extras test-newest lint bench

demo: .venv/.core
	mkdir -p build
	$(BIN)/nnstd encode notebooks/data/penguins.csv --target species -o build/penguins.parquet
	$(BIN)/python -c "import pandas as pd; print(pd.read_parquet('build/penguins.parquet').round(2).to_string(max_rows=8), end='\n\n')"
	$(BIN)/nnstd describe build/penguins.parquet

test: .venv/.test
	$(BIN)/python -m pytest -q -n 2

test-oldest: $(OLDEST)/.ready
	$(OLDEST)/bin/python -m pytest -q -n 2 -m "not extras" tests

test-oldest-extras: $(OLDEST_EXTRAS)/.ready
	$(OLDEST_EXTRAS)/bin/python -m pytest -q -n 2 tests/explore/test_plots.py tests/files/test_libraries.py \
		tests/files/test_remote.py tests/adapters/test_dask.py tests/adapters/test_sklearn.py tests/adapters/test_onnx*.py \
		tests/contract/test_routes.py::test_onnxruntime_gives_the_frames_numbers

test-newest: $(NEWEST)/.ready
	$(NEWEST)/bin/python -m pytest -q -n 2 -m "not extras" tests

lint: .venv/.test .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.bench
	$(BIN)/python -m benchmarks.speed

.venv/.core: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/.%: .venv/.core
	$(BIN)/python -m pip install -q -e ".[$*]"
	touch $@

$(OLDEST)/.ready: pyproject.toml
	$(PYTHON) -m venv $(OLDEST)
	$(OLDEST)/bin/python -m pip install -q -e . "pandas==2.2.*" "pyarrow==22.*" "numpy==1.26.*" hypothesis pytest pytest-xdist
	touch $@

$(OLDEST_EXTRAS)/.ready: pyproject.toml .ci/oldest-extras.txt
	$(PYTHON) -m venv $(OLDEST_EXTRAS)
	$(OLDEST_EXTRAS)/bin/python -m pip install -q -e . -r .ci/oldest-extras.txt
	touch $@

$(NEWEST)/.ready: pyproject.toml
	$(NEWEST_PYTHON) -m venv --clear $(NEWEST)
	$(NEWEST)/bin/python -m pip install -q --only-binary :all: -e . hypothesis pytest pytest-xdist
	touch $@
