// Runs a command, and turns whatever goes wrong into a message and an exit status.
#include "cli/driver.h"

#include <ostream>

#include "cli/commands.h"
#include "cli/report.h"
#include "ir/text.h"

namespace sparsec::cli {
namespace {

template <class Action> ExitStatus attempt(ir::Diagnostics& diagnostics, const Action& action) {
  try {
    action();
  } catch (const UsageError& error) {
    diagnostics.error({}, error.what());
    return BadCommandLine;
  } catch (const data::Error& error) {
    diagnostics.error({}, error.what());
  } catch (const std::bad_alloc&) {
    diagnostics.error({}, "out of memory");
  } catch (const std::exception& error) {
    diagnostics.error({}, concat("internal error: ", error.what()))
        .fix("this is a bug in sparsec " SPARSEC_VERSION "; please report it with the source and the command line");
    return InternalError;
  }
  return diagnostics.has_errors() ? BadInput : Done;
}

ExitStatus execute(const Options& options, std::ostream& out, std::ostream& err) {
  Compilation compilation(options, err);
  auto finish = [&](Outputs& outputs) {
    std::string_view target = compilation.targets.empty() ? "" : compilation.targets.front()->name;
    if (!options.report.empty())
      outputs.add(options.report, report_json(target, compilation.modules(), compilation.diagnostics));
    outputs.commit();
  };
  ExitStatus status = attempt(compilation.diagnostics, [&] {
    check_destinations(options, options.source);
    Outputs outputs(out);
    (options.command == Command::Compile ? compile_command : run_command)(options, compilation, outputs);
    if (!compilation.diagnostics.has_errors()) finish(outputs);
  });
  if (status == BadInput || status == InternalError) {
    ir::Diagnostics unreported; // the first failure is the one to show, and may be that of this very file
    attempt(unreported, [&] {
      Outputs report_alone(out);
      finish(report_alone);
    });
  }
  compilation.print_messages();
  if (options.time_passes) compilation.print_times();
  return status;
}

} // namespace

int run_command_line(const std::vector<std::string>& arguments, std::ostream& out, std::ostream& err) {
  std::optional<Options> options;
  ir::Diagnostics diagnostics;
  ExitStatus status = attempt(diagnostics, [&] { options = parse_options(arguments, out); });
  for (const ir::Diagnostic& diagnostic : diagnostics.all()) err << ir::render(diagnostic);
  return options ? execute(*options, out, err) : status;
}

} // namespace sparsec::cli
