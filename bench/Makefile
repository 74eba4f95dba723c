# `make -C bench cpu` and `make -C bench gpu` build the compiler and a benchmark, compile the kernels, and run.
#   ARGS="--cases spmv --families rmat"   options of the benchmark (ARGS=--help lists them)
#   FLAGS="--tune NAME=VALUE"             options of the compiler
ROOT := $(abspath ..)
BUILD := $(ROOT)/build
BIN := $(BUILD)/bench/bin

cpu_option := SPARSEC_BENCH_CPU
cpu_program := bench_cpu
cpu_target := x86-64-v4,cpu
gpu_option := SPARSEC_BENCH_CUDA
gpu_program := bench_cuda
gpu_target = sm_$(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader | head -n 1 | tr -d .)

.PHONY: cpu gpu openmp cpu-peers compiler

cpu gpu: compiler
	cmake -S $(ROOT) -B $(BUILD) -D$($@_option)=ON
	cmake --build $(BUILD) --target $($@_program)
	$(BUILD)/sparsec kernels.sk -o $(BIN)/$@.so --target $($@_target) $(FLAGS)
	$(BUILD)/sparsec assembly.sk -o $(BIN)/$@_assembly.so --target $($@_target) $(FLAGS)
	$(BIN)/$($@_program) $(BIN)/$@.so,$(BIN)/$@_assembly.so --csv $(BIN)/$@.csv $(ARGS)

openmp: compiler
	mkdir -p $(BIN)
	nvcc -std=c++17 -O2 -arch=$(gpu_target) -I$(ROOT)/runtime/include openmp/main.cu -o $(BIN)/bench_openmp \
	  -L$(BUILD) -lsparsec_runtime -Xlinker -rpath,$(BUILD)
	$(BUILD)/sparsec openmp/kernels.sk -o $(BIN)/promoted.so --target $(gpu_target) $(FLAGS)
	$(BUILD)/sparsec openmp/kernels.sk -o $(BIN)/unpromoted.so --target $(gpu_target) --no-spmdize $(FLAGS)
	$(BIN)/bench_openmp $(BIN)/promoted.so $(BIN)/unpromoted.so

cpu: cpu-peers

cpu-peers:
	@$(ROOT)/.ci/install bench

compiler:
	$(MAKE) -C $(ROOT)
