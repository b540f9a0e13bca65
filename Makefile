PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin

# The tests start hundreds of processes, and each would compile Warre anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-servers lint benchmark wheel check-install clean

run: $(VENV)/installed
	"$(BIN)/warre" demo

test: $(VENV)/installed-test
	"$(BIN)/pytest" -n auto $(ARGS)

# Installs each server on first use: see tests/README.md.
test-servers: $(VENV)/installed-test
	"$(BIN)/pytest" --servers $(or $(ARGS),-k "servers or other_store")

# mypy and import-linter cannot see through the editable install's renamed folders,
# so they check the wheel.
lint: wheel
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check
	"$(BIN)/python" -m zipfile -e dist/*.whl dist/unpacked
	cd dist/unpacked && "$(BIN)/mypy" --config-file ../../pyproject.toml -p warre
	cd dist/unpacked && "$(BIN)/lint-imports" --no-cache ../../pyproject.toml

benchmark: $(VENV)/installed-benchmark
	"$(BIN)/python" -m benchmarks $(ARGS)

wheel: $(VENV)/installed-lint
	rm -rf dist
	"$(BIN)/python" -m build --quiet

check-install: wheel
	PYTHON="$(PYTHON)" .ci/check-install

clean:
	rm -rf "$(VENV)" build dist *.egg-info

$(VENV)/installed: pyproject.toml
	$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Warre needs Python 3.11+")'
	$(PYTHON) -m venv "$(VENV)"
	"$(BIN)/pip" install --quiet --disable-pip-version-check --editable .
	touch $@

$(VENV)/installed-%: $(VENV)/installed
	"$(BIN)/pip" install --quiet --disable-pip-version-check --editable '.[$*]'
	touch $@
