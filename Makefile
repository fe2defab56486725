# Every target sets up what it needs in .venv. It takes Python 3.14+ and Rust 1.100+.
PYTHON ?= python3
# A folder of .npz sets for `make quality` and `make paper`; see benches/datasets.py.
DATA ?=

VENV := .venv
BIN := $(VENV)/bin
DATA_OPTION := $(if $(DATA),--data $(DATA))
export VIRTUAL_ENV := $(abspath $(VENV))
export PYO3_PYTHON := $(VIRTUAL_ENV)/bin/python

.PHONY: demo docs docs-renew test test-minimum lint bench bench-scale bench-kernels paper quality wheel develop
.PRECIOUS: $(VENV)/has-%

demo: develop
	$(BIN)/python examples/profile_table.py
	mkdir -p demo
	$(BIN)/python examples/customers.py demo/customers.csv
	$(BIN)/vsfcm fit demo/customers.csv --ignore id --out demo/labelled.csv --report demo/segments.html

test: develop $(VENV)/has-test
	cargo test --quiet
	$(BIN)/python -m pytest -q

# uv installs each direct dependency at the lowest version that pyproject.toml allows.
test-minimum: $(VENV)/has-minimum
	$(BIN)/uv venv --quiet --clear $(VENV)/minimum
	$(BIN)/uv pip install --quiet --python $(VENV)/minimum --resolution lowest-direct \
		--requirements pyproject.toml --all-extras --group test .
	$(VENV)/minimum/bin/python -m pytest -q

# `cargo fmt` does not see the modules that `methods!` declares.
lint: develop $(VENV)/has-lint $(VENV)/has-test
	cargo fmt --check
	rustfmt --check --edition 2024 src/methods/*.rs
	cargo clippy --quiet --all-targets --all-features -- -D warnings
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

docs: develop $(VENV)/has-docs
	$(BIN)/sphinx-build --quiet --fresh-env --fail-on-warning --doctree-dir build/doctrees docs build/site

# Rewrites the output and the pictures that the pages show.
docs-renew: develop $(VENV)/has-test
	$(BIN)/python tests/pages.py

# fuzzy-c-means pins an old NumPy that it does not need.
bench: develop $(VENV)/has-bench
	$(BIN)/pip install --quiet --no-deps fuzzy-c-means
	$(BIN)/python benches/speed.py
	$(BIN)/python benches/speed_default.py
	$(BIN)/python benches/speed_inputs.py
	$(BIN)/python benches/speed_density.py
	$(BIN)/python benches/speed_interfaces.py
	$(BIN)/python benches/speed_metrics.py
	$(BIN)/python benches/speed_segment.py
	$(BIN)/python benches/speed_trust.py
	$(BIN)/python benches/memory.py
	$(BIN)/python benches/speed_command.py

bench-scale: develop $(VENV)/has-scale
	$(BIN)/python benches/scale.py

bench-kernels:
	cargo bench

paper: develop $(VENV)/has-paper
	$(BIN)/python benches/paper.py $(DATA_OPTION)
	$(BIN)/python benches/paper_multiview.py $(DATA_OPTION)

quality: develop $(VENV)/has-quality
	$(BIN)/python benches/quality.py $(DATA_OPTION)
	$(if $(DATA),$(BIN)/python benches/quality_inputs.py $(DATA_OPTION))
	$(BIN)/python benches/trust.py $(DATA_OPTION)

# Linking with Zig makes the wheel run on any Linux from manylinux2014 on.
wheel: $(VENV)/has-wheel
	PATH="$(VIRTUAL_ENV)/bin:$$PATH" maturin build --release --sdist --out dist \
		$(if $(filter Linux,$(shell uname)),--zig --compatibility manylinux2014)

develop: $(VENV)/has-build
	$(BIN)/maturin develop --release --quiet --extras cli

$(VENV)/has-%: pyproject.toml | $(VENV)
	$(BIN)/pip install --quiet --group $*
	touch $@

$(VENV):
	$(PYTHON) -m venv $@
