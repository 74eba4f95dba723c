// Wraps a problem's arrays in handles, and calls the kernel that a case names.
#include "bench/build.h"

#include <dlfcn.h>

#include <sstream>
#include <stdexcept>

#include "sparsec.h"

namespace sparsec::bench {
namespace {

using Handle = std::shared_ptr<sparsec_tensor>;

void check(sparsec_context* context, sparsec_status status) {
  if (status != SPARSEC_OK) throw std::runtime_error(sparsec_error(context));
}

template <class Create, class... Arguments>
Handle make(sparsec_context* context, Create create, Arguments... arguments) {
  sparsec_tensor* tensor = nullptr;
  check(context, create(context, arguments..., &tensor));
  return {tensor, sparsec_tensor_destroy};
}

/// The kernel's parameters in order. The last is its result.
std::vector<Handle> parameters(sparsec_context* context, const Problem& problem) {
  const sparsec_scalar element = problem.f64 ? SPARSEC_F64 : SPARSEC_F32;
  const auto sparse = [&](const CsrView& m) {
    return make(context, sparsec_csr, element, SPARSEC_I32, m.rows, m.columns, m.entries, m.positions, m.coordinates,
                m.values);
  };
  const auto dense = [&](const Buffer& data) {
    const int64_t sizes[] = {int64_t(data.bytes() / problem.value_bytes()) / problem.width, problem.width};
    const int rank = problem.operation == Operation::MaskedSquareSum ? 0 : problem.width == 1 ? 1 : 2;
    return make(context, sparsec_dense, element, rank, +sizes, data.data());
  };
  const auto empty = [&] { return make(context, sparsec_tensor_empty); };
  const Handle a = sparse(problem.a);
  switch (problem.operation) {
  case Operation::SampledProduct: return {a, dense(problem.y), dense(problem.x), empty()};
  case Operation::Sum: return {a, sparse(problem.b), empty()};
  case Operation::Square: return {a, a, empty()};
  case Operation::MaskedSquareSum: return {a, a, a, dense(problem.out)};
  case Operation::Transposition: return {a, empty()};
  default: return {a, dense(problem.x), dense(problem.out)};
  }
}

template <class... Tensors>
sparsec_status call_with(void* kernel, sparsec_context* context, const Tensors&... handles) {
  return reinterpret_cast<sparsec_status (*)(sparsec_context*, decltype(handles.get())...)>(kernel)(context,
                                                                                                    handles.get()...);
}

sparsec_status call(void* kernel, sparsec_context* context, const std::vector<Handle>& h) {
  if (h.size() == 2) return call_with(kernel, context, h[0], h[1]);
  if (h.size() == 3) return call_with(kernel, context, h[0], h[1], h[2]);
  return call_with(kernel, context, h[0], h[1], h[2], h[3]);
}

CsrView view_of(sparsec_context* context, const Handle& handle) {
  sparsec_description d;
  check(context, sparsec_tensor_describe(handle.get(), &d, nullptr));
  const auto indices = [](const void* array) { return static_cast<int*>(const_cast<void*>(array)); };
  const sparsec_level& level = d.levels[1];
  return {int(d.sizes[0]), int(d.sizes[1]), int(level.count), indices(level.positions), indices(level.coordinates),
          d.values};
}

} // namespace

Build::Build(const std::string& paths) : context(machine::create_context()) {
  std::istringstream list(paths);
  for (std::string path; std::getline(list, path, ',');) {
    if (path.find('/') == std::string::npos) path.insert(0, "./"); // or the loader would search for it
    libraries.push_back(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL));
    if (!libraries.back()) throw std::runtime_error(dlerror());
  }
}

void* Build::find(const char* kernel) const {
  for (void* library : libraries)
    if (void* symbol = dlsym(library, kernel)) return symbol;
  return nullptr;
}

Contender Build::contender(const Case& test, const Problem& problem) {
  sparsec_reset_peak(context);
  const std::vector<Handle> handles = parameters(context, problem);
  const auto run = [=, this, kernel = find(test.kernel)] { check(context, call(kernel, context, handles)); };
  const auto result = [=, this, &problem] {
    check(context, sparsec_synchronize(context));
    if (assembles(problem.operation)) return view_of(context, handles.back());
    if (problem.operation == Operation::SampledProduct) {
      const CsrView sampled = view_of(context, handles.back());
      if (sampled.entries != problem.a.entries) throw std::runtime_error("wrong result: its number of entries");
      machine::copy(problem.out.data(), sampled.values, problem.out.bytes());
      machine::fill(sampled.values, 0xff, problem.out.bytes()); // the next run must write them again
    }
    return CsrView{};
  };
  return {run, result};
}

size_t Build::working_bytes() const {
  const sparsec_memory_usage usage = sparsec_memory(context);
  return usage.peak_scratch + usage.memos;
}

void Build::release_cached_memory() { check(context, sparsec_trim(context)); }

} // namespace sparsec::bench
