# One command for each chore. CMake and Ninja do the building; missing Debian packages are installed first.
#
#   make          build build/sparsec and the runtime libraries
#   make demo     build it, compile an example to PTX, and run the example
#   make test     build and run the tests
#   make format   format the code
#   make lint     check the format, and run clang-tidy

BUILD ?= build
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=

FOLDERS := backends bench cli examples frontend ir passes runtime tests
CODE = $(shell find $(FOLDERS) -name '*.c' -o -name '*.cpp' -o -name '*.cu' -o -name '*.cuh' -o -name '*.h')

.PHONY: all everything configure demo test format lint clean
.NOTPARALLEL:

all: configure
	cmake --build $(BUILD) --parallel $(JOBS) --target sparsec sparsec_runtime_shared

everything: configure
	cmake --build $(BUILD) --parallel $(JOBS)

configure:
	@.ci/install build
	cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING $(CMAKE_FLAGS)

demo: all
	@echo && cat examples/spmv.sk && echo
	$(BUILD)/sparsec examples/spmv.sk -o $(BUILD)/spmv.ptx
	@grep '\.entry' $(BUILD)/spmv.ptx | tr -d '(' && echo
	$(BUILD)/sparsec run examples/spmv.sk -i A=examples/data/roads.mtx -i x=examples/data/x.mtx

test: everything
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure

format:
	@.ci/install lint
	@clang-format-22 -i $(CODE)

# After the build, since some code includes generated headers.
lint: everything
	@.ci/install lint
	@clang-format-22 --dry-run -Werror $(CODE)
	run-clang-tidy-22 -p $(BUILD) -j $(JOBS) -quiet -extra-arg=-Wno-error

clean:
	rm -rf $(BUILD)
