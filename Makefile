PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint bytecode pins

run: .venv/.compiled
	@$(BIN)/threadcrew run --or-chat

# pytest compiles anew every installed package that offers a plugin, so only those in use are loaded.
PLUGINS := --disable-plugin-autoload -p asyncio -p hypothesispytest -p pytest_socket -p timeout -p xdist
# Many tests mostly wait, so there are more workers than cores.
WORKERS ?= $(shell expr $$(getconf _NPROCESSORS_ONLN) + 2)

# With no bytecode cache, each of the hundreds of processes would compile the source again.
test: lint
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest $(PLUGINS) -n $(WORKERS) --dist worksteal

lint: .venv/.tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# uv compiles nothing as it installs, so each test worker would compile the same modules.
# A test file that cannot be collected is left for `make test` to report.
LATE_IMPORTS := langchain_anthropic, langchain_ollama, langchain_openai, langchain_openrouter, matplotlib.pyplot, pandas
bytecode: .venv/.tests
	-PYTHONDONTWRITEBYTECODE= $(BIN)/pytest $(PLUGINS) --collect-only >/dev/null
	PYTHONDONTWRITEBYTECODE= $(BIN)/python -c 'import tests.rig.warm_up, $(LATE_IMPORTS)'

# Needs uv. Pins that still fit pyproject.toml stay as they are.
PIN := uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header --no-annotate
pins:
	$(PIN) -o requirements.txt
	$(PIN) --extra dev -c requirements.txt -o requirements-dev.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
		echo "threadcrew needs Python 3.11 or newer, and $(PYTHON) is: $$($(PYTHON) -V 2>&1)" >&2; \
		echo "Install one and name it, as in: make $(MAKECMDGOALS) PYTHON=python3.12" >&2; exit 1; }
	$(PYTHON) -m venv .venv

# uv, where it is installed, takes seconds for what takes pip minutes. It does not read pip's settings.
INSTALL ?= $(if $(shell command -v uv),uv pip install --python $(BIN)/python,$(BIN)/python -m pip install)

.venv/.runs: pyproject.toml requirements.txt | $(BIN)/pip
	@echo "Installing into .venv. This can take a few minutes, once." >&2
	$(INSTALL) --quiet -r requirements.txt -e .
	@touch $@

.venv/.tests: requirements-dev.txt .venv/.runs
	$(INSTALL) --quiet -r requirements-dev.txt
	@touch $@

# A sandbox cannot write bytecode, so without this every command would compile what it imports.
SANDBOX_IMPORTS := PIL dateutil matplotlib mpl_toolkits numpy openpyxl pandas pip pyparsing pypdf
.venv/.compiled: .venv/.runs
	@$(BIN)/python -m compileall -q -j0 -x /tests/ $(addprefix .venv/lib/*/site-packages/,$(SANDBOX_IMPORTS))
	@touch $@
