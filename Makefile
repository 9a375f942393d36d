PYTHON ?= python3
BIN := .venv/bin
EXTRAS := dev,deep,h5ad,medical,mrf,paint,scale

.PHONY: demo test lint lowest bench browser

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

# Every lower bound in pyproject.toml, installed exactly. It needs Python 3.11.
# Old releases use what their own dependencies have deprecated since, so those warnings pass.
lowest:
	$(PYTHON) -m venv --clear .venv-lowest
	grep -oE '[][a-z0-9-]+>=[0-9.]+' pyproject.toml | sed 's/>=/==/' > .venv-lowest/bounds.txt
	.venv-lowest/bin/pip install -q -r .venv-lowest/bounds.txt -e ".[$(EXTRAS)]"
	.venv-lowest/bin/pytest -W ignore::DeprecationWarning \
	  tests/test_cli.py tests/test_*files*.py tests/test_described_images.py tests/test_placed_hints.py tests/test_measures.py \
	  tests/test_backbones.py tests/test_device.py

bench: .venv/dev browser
	$(BIN)/pip install -q -e ".[bench]"
	-$(BIN)/pip install -q "scikit-sparse<0.5"
	-$(BIN)/pip install -q primme
	$(BIN)/python benchmarks/run.py $(if $(DATA),--data $(DATA)) $(ONLY)

# The paint page is tested in Chromium: the system's, which root installs, or else Playwright's own.
# It is tested in Firefox too, where that is there or root can install it.
browser: .venv/dev
	@command -v chromium || command -v chromium-browser || command -v google-chrome || \
	  { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq chromium >/dev/null; } || \
	  $(BIN)/playwright install chromium
	@command -v firefox-esr || command -v firefox || [ "$$(id -u)" != 0 ] || \
	  { apt-get update -qq && apt-get install -y -qq firefox-esr >/dev/null; }

.venv/base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

# PyTorch is pinned for the tests alone, so that they do not change with its releases.
# The last scikit-image that ships its tests is put aside, for tests/test_peer_suites.py.
.venv/dev: .venv/base
	$(BIN)/pip install -q torch==2.13.0 -e ".[$(EXTRAS)]"
	$(BIN)/pip install -q --no-deps --upgrade --target .venv/peer-suites scikit-image==0.25.2
	touch $@
