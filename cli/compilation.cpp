// Reads the source, and lowers it for each target on a thread of its own.
#include "cli/compilation.h"

#include <algorithm>
#include <future>
#include <iomanip>
#include <set>
#include <sstream>

#include "cli/outputs.h"
#include "cli/report.h"
#include "ir/parser.h"
#include "ir/rewriter.h"
#include "ir/text.h"
#include "passes/pipeline.h"
#include "passes/runner.h"

namespace sparsec::cli {
namespace {

struct Lowering {
  ir::Module module;
  ir::Diagnostics diagnostics;
  passes::RunResult result;
  std::ostringstream printed;
};

template <class Message> auto identity(const Message& message) {
  return std::tuple(message.location.file, message.location.line, message.location.column, message.message);
}

/// Calls `add` for each of the messages that is not yet `known`.
template <class Messages, class Add>
void for_each_new(const Messages& messages, const Messages& known, const Add& add) {
  std::set<decltype(identity(known.front()))> seen;
  for (const auto& message : known) seen.insert(identity(message));
  for (const auto& message : messages)
    if (seen.insert(identity(message)).second) add(message);
}

} // namespace

bool Compilation::read_source() {
  data::Array<char> text = data::read_file(options.source);
  file = std::make_shared<ir::SourceFile>(ir::SourceFile{options.source, {text.begin(), text.end()}});
  bool is_ir = options.source.ends_with(".skir");
  translated = timed("front end", [&] {
    return is_ir ? ir::parse_module(file, source_diagnostics)
                 : frontend::translate(file, options.frontend, source_diagnostics);
  });
  collect(source_diagnostics);
  if (translated && !is_ir)
    for (const auto& imported : translated->files) check_destinations(options, imported->path);
  return translated && !diagnostics.has_errors();
}

void Compilation::keep_only(const ir::Op& function) {
  std::erase_if(translated->body->ops,
                [&](const auto& op) { return op->code == ir::Opcode::Func && op.get() != &function; });
}

bool Compilation::lower() {
  std::vector<passes::Pass> list = options.passes;
  std::ranges::copy(passes::pipeline(), std::back_inserter(list));
  if (!run_passes(list)) return false;
  for (size_t n = 0; n < targets.size(); ++n) results[n].target = targets[n]->name;
  return true;
}

bool Compilation::run_passes(std::span<const passes::Pass> list) {
  std::vector<Lowering> lowerings(targets.size());
  auto lower_for = [&](size_t n) {
    Lowering& lowering = lowerings[n];
    std::ostream& dump = n == 0 ? err : lowering.printed; // at once if possible, in case a later pass crashes
    passes::Context context{*targets[n], options.lowering, lowering.diagnostics};
    lowering.module = ir::clone(*translated);
    lowering.result =
        passes::run_passes(list, lowering.module, context,
                           {options.verify_each, options.print_after, [&](const std::string& text) { dump << text; }});
  };
  std::vector<std::future<void>> others;
  for (size_t n = 1; n < targets.size(); ++n) others.push_back(std::async(std::launch::async, lower_for, n));
  lower_for(0);
  for (std::future<void>& other : others) other.get();

  for (size_t n = 0; n < targets.size(); ++n) {
    err << lowerings[n].printed.view();
    collect(lowerings[n].diagnostics);
    for (const passes::PassTime& time : lowerings[n].result.times)
      times.emplace_back(targets.size() > 1 ? concat(time.name, " (", targets[n]->name, ")") : concat(time.name),
                         time.seconds);
  }
  print_messages();
  if (diagnostics.has_errors()) return false;
  for (Lowering& lowering : lowerings) results.push_back(std::move(lowering.module));
  return true;
}

void Compilation::collect(const ir::Diagnostics& found) {
  for_each_new(found.all(), diagnostics.all(), [&](const ir::Diagnostic& diagnostic) {
    ir::Diagnostic& added = diagnostics.error({}, {}) = diagnostic;
    if (added.severity != ir::Severity::Warning || !options.warnings_are_errors) return;
    added.severity = ir::Severity::Error;
    added.message += " [-Werror]";
  });
  for_each_new(found.remarks(), diagnostics.remarks(),
               [&](const ir::Remark& remark) { diagnostics.remark(remark.pass, remark.location, remark.message); });
}

void Compilation::print_messages() {
  auto print = [&](const auto& messages, size_t& printed) {
    for (; printed < messages.size(); ++printed)
      err << (options.json_diagnostics ? json_line(messages[printed]) : ir::render(messages[printed]));
  };
  if (options.explain) print(diagnostics.remarks(), printed_remarks);
  print(diagnostics.all(), printed_diagnostics);
}

void Compilation::print_times() const {
  std::ostringstream table;
  table << std::fixed << std::setprecision(2);
  auto add_row = [&](std::string_view stage, double seconds) {
    table << std::setw(9) << seconds * 1e3 << " ms  " << stage << '\n';
  };
  for (const auto& [stage, seconds] : times) add_row(stage, seconds);
  add_row("total", total.seconds());
  err << table.view();
}

} // namespace sparsec::cli
