ifeq ($(OS),Windows_NT)
$(error Riskfold needs Linux or macOS. On Windows, run this inside WSL 2 (wsl --install), or use Docker Compose)
endif

VENV := .venv
BIN := $(VENV)/bin
# `stale` if the environment is missing, was moved, or is of an unsupported Python or not of PYTHON.
STALE := $(shell PYTHON="$(PYTHON)" sh scripts/venv.sh check $(VENV) || echo stale)
# Tests generate a client with this. It needs an older typer than ours, so it is installed apart.
GENERATOR := openapi-python-client==0.29.1
export UV_COMPILE_BYTECODE = 1

.PHONY: install demo test test-slow test-briefly lint lock stale

install: $(VENV)/runtime

demo: $(VENV)/runtime
	$(BIN)/riskfold demo

# Tests start hundreds of processes, which would each compile the source where Python writes no bytecode.
# Three run at once on two cores, since those of leases and timeouts mostly wait.
test: MARKS = not slow
test-slow: MARKS = slow
test test-slow: $(VENV)/dev
	$(BIN)/python -m compileall -q migrations models riskfold service workers
	$(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder -m "$(MARKS)"

# Each compiled dependency and each way of starting a process, for trying another Python.
test-briefly: $(VENV)/dev
	$(BIN)/pytest -n 2 --dist loadfile tests/auto/test_default_job.py tests/compatibility \
		tests/discovery/test_sparse_classifiers.py tests/formats/test_binary.py \
		tests/lab/test_prediction.py tests/operation/test_installations.py

lint: $(VENV)/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock: $(BIN)/uv
	$(BIN)/uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate \
		pyproject.toml -o requirements.lock
	$(BIN)/uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate \
		pyproject.toml --group dev -c requirements.lock -o requirements-dev.lock

$(BIN)/uv: $(STALE)
	@PYTHON="$(PYTHON)" sh scripts/venv.sh make $(VENV)

$(VENV)/runtime: requirements.lock pyproject.toml $(STALE) | $(BIN)/uv
	$(BIN)/uv pip install -q --python $(BIN)/python -r requirements.lock -e .
	touch $@

$(VENV)/dev: requirements-dev.lock $(VENV)/runtime
	$(BIN)/uv pip install -q --python $(BIN)/python -r requirements-dev.lock
	UV_TOOL_DIR=$(abspath $(VENV))/tools UV_TOOL_BIN_DIR=$(abspath $(BIN)) \
		$(BIN)/uv tool install -q --force --python $(BIN)/python $(GENERATOR)
	touch $@
