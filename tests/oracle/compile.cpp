// Runs the front end and the whole pipeline.
#include "tests/oracle/compile.h"

#include <stdexcept>

#include "frontend/frontend.h"
#include "passes/pipeline.h"
#include "passes/runner.h"

namespace sparsec::oracle {

void require_no_errors(const ir::Diagnostics& diagnostics) {
  for (const ir::Diagnostic& diagnostic : diagnostics.all())
    if (diagnostic.severity == ir::Severity::Error) throw std::runtime_error("refused: " + ir::render(diagnostic));
}

ir::Module lower(const std::string& source, std::string_view target,
                 const std::function<void(const std::string&)>& after_each_pass) {
  ir::Diagnostics diagnostics;
  const auto file = std::make_shared<const ir::SourceFile>(ir::SourceFile{"test.sk", source});
  std::optional<ir::Module> module = frontend::translate(file, {}, diagnostics);
  require_no_errors(diagnostics);
  const passes::Options options;
  passes::Context context{*ir::find_target(target), options, diagnostics};
  passes::run_passes(passes::pipeline(), module.value(), context,
                     {.verify_each = true, .print_after = after_each_pass ? "all" : "", .print = after_each_pass});
  require_no_errors(diagnostics);
  module->target = target;
  return std::move(*module);
}

} // namespace sparsec::oracle
