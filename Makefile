PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench browser

demo: .venv/base
	$(BIN)/popout demo -o demo
	$(BIN)/popout figure demo/photo.png --marks demo/marks.png -o demo/mask.png --overlay demo/look.png
	$(BIN)/popout groups demo/points.csv -k 3 -o demo/groups.csv --overlay demo/groups.png
	$(BIN)/popout embed demo/photo.png -n 6 -o demo/vectors.npy -o demo/vectors.png
	@echo "Open demo/index.html, demo/look.png, demo/groups.png and demo/vectors.png"

test: .venv/dev browser
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/dev browser
	$(BIN)/pip install -q -e ".[bench]"
	-$(BIN)/pip install -q "scikit-sparse<0.5"
	$(BIN)/python benchmarks/run.py $(if $(DATA),--data $(DATA)) $(ONLY)

# The paint page is tested in Chromium: the system's, which root installs, or else Playwright's own.
browser: .venv/dev
	@command -v chromium || command -v chromium-browser || command -v google-chrome || \
	  { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq chromium >/dev/null; } || \
	  $(BIN)/playwright install chromium

.venv/base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

# PyTorch is pinned for the tests alone, so that they do not change with its releases.
.venv/dev: .venv/base
	$(BIN)/pip install -q torch==2.13.0 -e ".[dev,deep,h5ad,medical,mrf,paint,scale]"
	touch $@
