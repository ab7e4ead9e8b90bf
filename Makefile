# Each target first installs what it needs into .venv and .tools.
PYTHON ?= python3
INSTALL := $(PYTHON) .ci/install.py
VENV := .venv/bin
# Last on PATH, so that the pinned CLIs of the tests never hide the user's own.
WITH_TOOLS := PATH="$$PATH:$(CURDIR)/.tools/bin"
# With it, every process would compile all that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help demo demo-cluster run test lint pytest programs venv bench chaos chaos-cluster soak review-eval dist live-check reference pins

help:
	@echo "make demo    one round trip against stand-ins for GitHub and the agent"
	@echo "make demo-cluster   the same with a hub and three runners"
	@echo "make run     the real service"
	@echo "make test    lint, type checks and tests"
	@echo "make bench   the figures of docs/performance.md; WRITE=1 puts them there"
	@echo "make chaos   2,000 commands amid kills and GitHub's faults; SEED=2 for other ones"
	@echo "make chaos-cluster   three runners amid cuts and kills; it takes SEED too"
	@echo "make soak    100,000 messages and 10,000 tasks, which must leave no wear"
	@echo "make review-eval AGENT=claude-code   score the reviewer with your own CLI"
	@echo "make dist    the sdist and the wheel, in dist/"
	@echo "make live-check REPO=you/scratch   the main job against GitHub itself, with your App"
	@echo "make reference   write the generated parts of the docs again"
	@echo "make pins    bring constraints.txt in line with pyproject.toml"

# Reads DEMO_DIR, TRANSPORT, AGENT and CREWLINE. With exec, the SIGTERM that make passes on
# reaches the program and not a shell.
demo:
	@$(INSTALL) demo
	@$(WITH_TOOLS) exec $(VENV)/python -m tests.demo

demo-cluster:
	@$(INSTALL) demo
	@$(WITH_TOOLS) exec $(VENV)/python -m tests.demo --cluster

run:
	@$(INSTALL) run
	@$(WITH_TOOLS) exec $(VENV)/crewline start

# The checks use one core, and so does installing the programs, so they go side by side.
test:
	@$(MAKE) --no-print-directory -j2 lint pytest

lint: venv
	$(VENV)/ruff check
	$(VENV)/ruff format --check
	$(VENV)/lint-imports
	$(VENV)/mypy
	$(VENV)/mypy .ci/install.py .ci/programs.py

pytest: programs
	MAKEFLAGS= $(VENV)/pytest -n auto --maxschedchunk 4

programs: venv
	@$(INSTALL) test

venv:
	@$(INSTALL) test --python-only

bench:
	@$(INSTALL) test
	@$(WITH_TOOLS) exec $(VENV)/python -m tests.bench $(if $(WRITE),--write)

chaos:
	@$(INSTALL) demo
	@$(WITH_TOOLS) exec $(VENV)/python -m tests.chaos $(if $(SEED),--seed $(SEED))

chaos-cluster:
	@$(INSTALL) demo
	@$(WITH_TOOLS) exec $(VENV)/python -m tests.chaos --cluster $(if $(SEED),--seed $(SEED))

soak:
	@$(INSTALL) demo
	@$(WITH_TOOLS) exec $(VENV)/python -m tests.soak

# Reads AGENT, CASES and CREWLINE.
review-eval:
	@$(INSTALL) demo
	@$(WITH_TOOLS) exec $(VENV)/python -m tests.review_eval

# The wheel is built from the sdist. setuptools would add every file that an old SOURCES.txt names.
dist:
	@$(INSTALL) run --python-only
	rm -f crewline.egg-info/SOURCES.txt
	$(VENV)/uv build -q --clear --no-create-gitignore --python $(VENV)/python
	@ls dist/*

# Reads REPO, LIVE_CHECK_TOKEN, CREWLINE_HOME and MINUTES.
live-check:
	$(if $(findstring command,$(origin LIVE_CHECK_TOKEN)),$(error Other users can read arguments: export LIVE_CHECK_TOKEN, or leave it out to be asked))
	@$(INSTALL) run --python-only
	@exec $(VENV)/python -m tests.live_check

reference: venv
	@$(VENV)/python -m tests.reference

# Keeps the versions that still fit. To move one on, delete its line first.
pins:
	$(VENV)/uv pip compile -q pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate -o constraints.txt
