// Builds one kernel over the test's own arrays, and runs it.
#pragma once
#include <doctest/doctest.h>

#include <complex>

#include "backends/backends.h"
#include "ir/builder.h"

namespace sparsec::backends::test {

using ir::Builder;
using ir::Opcode;
using ir::Scalar;
using ir::Val;
using ir::Vals;

template <class T> constexpr Scalar scalar_of() {
  if constexpr (std::is_floating_point_v<T>) return sizeof(T) == 4 ? Scalar::F32 : Scalar::F64;
  else if constexpr (std::is_integral_v<T>)
    return Scalar(int(std::is_signed_v<T> ? Scalar::I8 : Scalar::U8) + std::bit_width(sizeof(T)) - 1);
  else return sizeof(T) == 8 ? Scalar::C64 : Scalar::C128;
}

struct Array {
  template <class T>
  Array(std::vector<T>& elements, Scalar element = scalar_of<T>())
      : element(element), data(elements.data()), count(elements.size() * sizeof(T) / ir::byte_size(element)) {}

  Scalar element;
  void* data;
  int64_t count;
};

struct Grid {
  int blocks = 1, threads = 1, slices = 1;
};

/// Takes a pointer to each array.
using KernelBody = std::function<void(Builder&, const Vals&)>;

/// A lowered module with the func `f`, which launches one kernel over its dense vectors.
ir::Module kernel_module(std::string_view target, const std::vector<Scalar>& elements, Grid grid,
                         const KernelBody& body);

/// A GPU's kernel runs in the simulator, and its real code must build too.
void run(std::string_view target, const std::vector<Array>& arrays, Grid grid, const KernelBody& body);

/// One thread calls `body` with each multiple of `step` below the length of the first array.
void run_each(std::string_view target, const std::vector<Array>& arrays, int step,
              const std::function<void(Builder&, const Vals&, Val)>& body);

/// The CPU targets that this machine can run, and a GPU of each vendor.
std::vector<std::string> runnable_targets();

/// Requires success.
std::string emitted(Output output, const ir::Module& module, const Options& options = {});

/// A directory that lasts as long as this object.
class Workspace {
public:
  Workspace();
  ~Workspace();

  void write(const std::string& name, std::string_view contents) const;
  /// Runs a shell command in the directory, requires success, and gives its output.
  std::string shell(const std::string& command) const;

private:
  std::string path;
};

/// What `ptxas -v` says; nothing where it is not installed.
std::string assemble(const std::string& ptx, std::string_view target);

} // namespace sparsec::backends::test
