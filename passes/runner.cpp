// Runs passes over a module, with verification, timing and printing between them.
#include "passes/runner.h"

#include <algorithm>
#include <chrono>

#include "ir/printer.h"
#include "ir/text.h"
#include "ir/verifier.h"

namespace sparsec::passes {
namespace {

template <class Work> double seconds_taken(const Work& work) {
  auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Verifies what a pass left, and names the pass in the error.
void verify_after(const Pass& pass, const ir::Module& module, ir::Diagnostics& diagnostics) {
  ir::Diagnostics found;
  if (ir::verify(module, found)) return;
  for (const ir::Diagnostic& error : found.all())
    diagnostics.error(error.location, concat("pass '", pass.name, "' left invalid IR: ", error.message));
}

} // namespace

std::optional<std::vector<Pass>> select_passes(std::span<const Pass> available, std::span<const std::string> names,
                                               ir::Diagnostics& diagnostics) {
  std::vector<Pass> selected;
  for (const std::string& name : names) {
    auto pass = std::ranges::find(available, name, &Pass::name);
    if (pass == available.end()) {
      std::string known = join(available, ", ", [](const Pass& other) { return other.name; });
      diagnostics.error({}, concat("there is no pass '", name, "'; the passes are ", known));
      return std::nullopt;
    }
    selected.push_back(*pass);
  }
  return selected;
}

RunResult run_passes(std::span<const Pass> passes, ir::Module& module, Context& context, const RunOptions& options) {
  ir::Diagnostics& diagnostics = context.diagnostics;
  if (!module.target.empty() && module.target != context.target.name) {
    diagnostics.error({}, concat("this IR was lowered for ", module.target, ", not for ", context.target.name))
        .fix(concat("use --target ", module.target));
    return {};
  }

  RunResult result;
  double verifying = seconds_taken([&] { ir::verify(module, diagnostics); });
  for (const Pass& pass : passes) {
    if (diagnostics.has_errors()) break;
    result.times.push_back({pass.name, seconds_taken([&] { pass.run(module, context); })});
    if (diagnostics.has_errors()) break;
    // Printing comes first, so that invalid IR can be seen.
    if (options.print && (options.print_after == pass.name || options.print_after == "all"))
      options.print(concat("// after ", pass.name, "\n", ir::print(module)));
    if (options.verify_each) verifying += seconds_taken([&] { verify_after(pass, module, diagnostics); });
  }
  result.times.push_back({"verify", verifying});
  result.ok = !diagnostics.has_errors();
  return result;
}

} // namespace sparsec::passes
