// The rule of each op: what its operands, results, attributes and regions must be.
#pragma once
#include "ir/ir.h"

namespace sparsec::ir {

/// Where an op stands.
enum class Place : uint8_t { Module, DeviceModule, Host, Statement, Device };

/// Thrown at an op that breaks a rule. The message continues the name of the op.
struct Violation {
  const Op* op;
  std::string message;
};

/// The op's operands are in scope, and its regions are verified, as are the module's kernels.
void check_rule(const Module& module, const Op& op, Place place);

} // namespace sparsec::ir
