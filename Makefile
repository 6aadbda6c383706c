# `make demo` and `make test` each do all of their own set-up.

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready
DEMO_READY := $(VENV)/.demo-ready
C_FILES = $(shell find include src modules tools cli python/binding tests/c tests/fuzz examples bench -name '*.[ch]' -o -name '*.cu')
FOREIGN_KERNELS := %_$(if $(filter aarch64,$(shell uname -m)),avx2,neon).c

configure = cmake -S . -B $(@D) -G Ninja -DSTOKER_TESTS=ON --log-level=WARNING
install_package = cmake --install build/release --component python --prefix python > /dev/null
ctest = ctest --output-on-failure -j "$$(nproc)" --test-dir
pytest = $(BIN)/python -m pytest -q -n auto --maxprocesses 4 --dist loadfile
export PYTHONPATH := $(CURDIR)/python
export STOKER_CACHE := $(CURDIR)/build/cache

.PHONY: build demo test docs snapshot bench wheel gpu-check lint format sanitize cross-test coverage fuzz soak clean

build: build/release/build.ninja $(READY)
	@cmake --build build/release
	@$(install_package)

# Only the package: no tests, fuzzers, benchmarks or linters.
demo: build/release/build.ninja $(DEMO_READY)
	@cmake --build build/release --target stoker_python stoker_program stoker_media stoker_remote
	@$(install_package)
	@$(BIN)/python examples/demo.py $(if $(DATA),"$(DATA)")

test: build
	@scripts/need.sh ffmpeg
	$(ctest) build/release
	$(pytest)

# The generated pages. The table of DALI's operators needs DALI_PYTHON.
docs: build
	$(BIN)/python scripts/write_docs.py docs

# Records what is public; see docs/compatibility.md.
snapshot: build
	$(BIN)/python tests/compatibility/snapshots.py $(if $(BREAKING),--breaking)

bench: build
	$(BIN)/python -m bench.compare.side_by_side $(if $(DATA),--data "$(DATA)")

wheel:
	@PYTHON=$(PYTHON) scripts/wheel.sh

# `STEPS="torch jax"` runs only those steps, and `SIMULATED=1` is a dry run with no GPU.
gpu-check:
	@$(PYTHON) scripts/gpu_check.py $(STEPS) --wheel $(if $(SIMULATED),--simulated) $(if $(DATA),--data "$(DATA)")

# `make lint C_FILES="..."` checks only some of the C files.
lint: build
	@scripts/need.sh clang-format clang-tidy shellcheck
	clang-format --dry-run --Werror $(C_FILES)
	printf '%s\n' $(filter-out $(FOREIGN_KERNELS),$(filter %.c %.cu,$(C_FILES))) \
	  | xargs -r -n 4 -P "$$(nproc)" clang-tidy --quiet -p build/release
	shellcheck .ci/run $$(find bench scripts tests -name '*.sh')
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/python scripts/check_layers.py

format: $(READY)
	clang-format -i $(C_FILES)
	$(BIN)/ruff format
	$(BIN)/ruff check --fix

# With ALL_FAULTS=1, every call fails in turn under ASan, and not only the first ones of each kind.
sanitize: build/asan/build.ninja build/tsan/build.ninja
	cmake --build build/asan && $(if $(ALL_FAULTS),STOKER_TEST_ALL_FAULTS=1) $(ctest) build/asan
	cmake --build build/tsan && setarch -R $(ctest) build/tsan

# The kernel tests for the processor that this machine is not, under QEMU.
cross-test:
	@scripts/cross_test.sh

# How much of the C sources `make test` runs. The details go to build/coverage/index.html.
coverage: build
	@BIN=$(BIN) scripts/coverage.sh

# `make fuzz TARGET=jpeg SECONDS=1200` runs tests/fuzz/fuzz_jpeg.c. Findings go to build/fuzz.
fuzz: build/fuzz/build.ninja
	cmake --build build/fuzz --target fuzz_$(TARGET)
	mkdir -p build/fuzz/corpus/$(TARGET)
	build/fuzz/tests/fuzz/fuzz_$(TARGET) -max_total_time=$(or $(SECONDS),300) -timeout=20 \
	  $(addprefix -dict=,$(wildcard tests/fuzz/$(TARGET).dict)) \
	  -artifact_prefix=build/fuzz/$(TARGET)- build/fuzz/corpus/$(TARGET) tests/fuzz/cases/$(TARGET)

# `make soak SCALE=0.1` is a tenth as long. DATA may name a folder of photos.
soak: SCALE = 1
soak: build build/tsan/build.ninja
	$(BIN)/python tests/soak/soak.py --scale $(SCALE) $(if $(DATA),--data "$(DATA)")
	cmake --build build/tsan --target test_crowds
	setarch -R build/tsan/tests/c/test_crowds $$(awk 'BEGIN { print int(99 * $(SCALE)) + 1 }')

clean:
	rm -rf build python/stoker/*.so* $(addprefix python/stoker/,bin cmake include pkgconfig)

$(BIN)/pip:
	@PYTHON=$(PYTHON) scripts/need.sh build
	$(PYTHON) -m venv $(VENV)
	@echo "$(CURDIR)/python" > "$$($(BIN)/python -c 'import site; print(site.getsitepackages()[0])')/stoker.pth"

$(DEMO_READY): | $(BIN)/pip
	$(BIN)/pip install -q numpy pillow tqdm
	@touch $@

$(READY): $(if $(filter .venv,$(VENV)),requirements-dev.txt requirements-test.txt) | $(BIN)/pip
	$(BIN)/pip install -q -r requirements-dev.txt
	@touch $@

build/release/build.ninja: | $(BIN)/pip
	$(configure) -DSTOKER_PYTHON=ON -DPython_EXECUTABLE="$(abspath $(BIN))/python" -DSTOKER_WERROR=$(if $(CI),ON,OFF)

# These two also show that the project builds and passes without nvcc.
sanitized = -DCMAKE_BUILD_TYPE=RelWithDebInfo -DCMAKE_C_FLAGS_RELWITHDEBINFO="-O1 -g1 -DNDEBUG" -DSTOKER_CUDA=OFF
build/asan/build.ninja: | $(BIN)/pip
	$(configure) $(sanitized) -DSTOKER_SANITIZE=address,undefined,float-cast-overflow

build/tsan/build.ninja: | $(BIN)/pip
	$(configure) $(sanitized) -DSTOKER_SANITIZE=thread

build/fuzz/build.ninja: | $(BIN)/pip
	@scripts/need.sh clang
	$(configure) -DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=RelWithDebInfo -DSTOKER_CUDA=OFF -DSTOKER_SANITIZE=fuzzer-no-link,address,undefined
