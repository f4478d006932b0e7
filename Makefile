PYTHON ?= python3
BIN := .venv/bin
# A domain of the demo's own, so that it meets no other ROS system on this machine.
DEMO_DOMAIN ?= 87
SCENARIO ?= harbour
# Packages are installed uncompiled, and what is used is compiled once, on its first import.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test bench trials reference

demo: .venv/demo.ready
	ROS_DOMAIN_ID=$(DEMO_DOMAIN) $(BIN)/seadet run --sim $(SCENARIO) --console -o results/demo --replace

test: .venv/test.ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -rs -n 3 --dist loadfile

bench: .venv/bench.ready
	$(BIN)/python -m benchmarks

trials: .venv/demo.ready
	$(BIN)/python -m benchmarks.trials results/trials 20

reference: .venv/demo.ready
	$(BIN)/python docs/write_reference.py > docs/reference.md

.venv/demo.ready: EXTRAS := standalone
.venv/test.ready: EXTRAS := standalone,gadf,train,test
.venv/bench.ready: EXTRAS := standalone,gadf,train,bench
.venv/demo.ready .venv/test.ready .venv/bench.ready: setup.py requirements.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile --editable '.[$(EXTRAS)]'
	$(BIN)/python -c 'import seadet_ros.trials.running, seadet_ros.ros.nodes.cueing'
	touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --upgrade pip
