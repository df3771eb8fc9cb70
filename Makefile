PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

PIP := $(BIN)/pip install --quiet --disable-pip-version-check $(PIP_OPTIONS) --constraint .ci/constraints.txt
# Every core runs tests already, so a library's idle threads must not spin.
SHARING := OPENBLAS_NUM_THREADS=1 OMP_WAIT_POLICY=PASSIVE
PYTEST := $(SHARING) $(BIN)/pytest --numprocesses auto --dist worksteal

ONNX_SAMPLE := $(addprefix onnx:,Gelu MatMul MaxPool Softmax TopK Where)

.PHONY: run test test-quick lint libraries mxnet gpu-rehearsal

# Check and benchmark the core operators on numba, and write reports/index.html.
run: $(VENV)/.installed
	$(BIN)/opconform run $(ARGS)

test: $(VENV)/.installed-test
	$(PYTEST) $(ARGS)

# Every package's logic, in this process.
test-quick: $(VENV)/.installed-test
	$(PYTEST) --quick $(ARGS)

lint: $(VENV)/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# What needs the optional libraries: their tests, a quick check of each, and the programs of the findings.
# There is time for only a sample of ONNX's operators. '[!o]*' names all the operators that are not ONNX's.
libraries: $(addprefix $(VENV)/.installed-,test scipy torch sparse dask jax triton onnxruntime) mxnet
	$(PYTEST) -ra -k "libraries or test_arrays or torch or dask or other_kernels"
	$(SHARING) $(BIN)/opconform check '[!o]*' -b scipy -b torch -b sparse -b mxnet --profile quick --seed 1 \
		--dtype float32 --timeout 60 --out reports/libraries.json
	$(SHARING) $(BIN)/opconform check $(ONNX_SAMPLE) -b onnxruntime -b torch --profile quick --seed 1 \
		--dtype float32 --timeout 60 --out reports/onnx.json
	$(BIN)/python scripts/findings.py --check

# The script for a GPU machine, on the emulator, in an interpreter that has only NumPy and the prepared packages.
gpu-rehearsal: | $(BIN)/python
	$(BIN)/python scripts/gpu_packages.py
	$(PYTHON) -m venv --without-pip .venv-bare
	$(BIN)/pip --python .venv-bare/bin/python install --quiet --disable-pip-version-check $(PIP_OPTIONS) numpy
	.venv-bare/bin/python scripts/gpu.py retain --emulate --packages dist/gpu-packages --jobs 1 \
		--step smoke --step core-check --step core-bench

# MXNet needs an old NumPy, so it gets an interpreter of its own. That NumPy needs Python 3.10 or 3.11.
mxnet: .venv-mxnet/.installed

.venv-mxnet/.installed:
	$(PYTHON) -m venv .venv-mxnet
	.venv-mxnet/bin/pip install --quiet --disable-pip-version-check $(PIP_OPTIONS) mxnet==1.9.1 numpy==1.23.5
	@touch $@

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "opconform needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(PIP) --editable .
	@touch $@

$(VENV)/.installed-%: pyproject.toml | $(BIN)/python
	$(PIP) --editable ".[$*]"
	@touch $@ $(VENV)/.installed
