// What the runtime's tests share: contexts on every device, and hand-written stand-ins for generated functions.
#pragma once
#include <doctest/doctest.h>

#include <functional>
#include <string>
#include <vector>

#include "sparsec_abi.h"
#include "sparsec_sim.h"
#include "tests/runtime/stand_in.h"

using Ints = std::vector<int32_t>;

extern const sparsec_abi_type vector_type, csr_type, coo_type, two_four_type; // of i32
extern const sparsec_abi_module all_targets;

/// An argument, with the parameter that takes it.
struct Argument {
  const char* name;
  sparsec_abi_role role;
  const sparsec_abi_type& type;
  sparsec_tensor* handle;
};

/// Owns a context. On the stand-in drivers it also checks that nothing was misused or leaked.
class Session {
public:
  explicit Session(sparsec_device device, sparsec_sim_options options = {}, StandIn driver = {});
  Session(const Session&) = delete;
  ~Session();
  operator sparsec_context*() const { return context_; }

  /// Runs `body` as generated code would, and gives the error, or "" if there is none.
  std::string call(const std::vector<Argument>& arguments, const std::function<void()>& body,
                   const sparsec_abi_module& module = all_targets) const;
  std::string error(sparsec_status status) const { return status == SPARSEC_OK ? "" : sparsec_error(context_); }
  bool failed() const { return *reinterpret_cast<int32_t*>(context_) != 0; }

  // In a body.
  void launch_scale(void* to, const void* from, int64_t factor, int64_t count) const;
  void launch_fault(const char* message) const;
  void* scratch(const Ints& contents) const;

  /// y = 2 * x, for tensors of this type.
  std::string twice(sparsec_tensor* x, sparsec_tensor* y, const sparsec_abi_type& type = vector_type) const;

  sparsec_tensor* empty() const;
  sparsec_tensor* vector(void* values, int64_t size) const;
  sparsec_tensor* vector(Ints& values) const { return vector(values.data(), static_cast<int64_t>(values.size())); }
  /// With three columns.
  sparsec_tensor* csr(const Ints& positions, const Ints& coordinates, Ints& values) const;
  int32_t* upload(const Ints& contents) const;
  Ints download(const void* pointer, size_t count) const;
  Ints values(const sparsec_tensor* tensor) const;
  Ints positions(const sparsec_tensor* tensor, int level) const;
  Ints coordinates(const sparsec_tensor* tensor, int level) const;

private:
  sparsec_context* context_ = nullptr;
};

void on_every_device(const std::function<void(Session&)>& test);
void on_both_gpus(const std::function<void(Session&)>& test);
