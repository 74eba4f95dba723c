// Translates source text in process, for the front end's tests.
#pragma once
#include <doctest/doctest.h>

#include "frontend/frontend.h"
#include "ir/printer.h"
#include "ir/text.h"
#include "ir/verifier.h"

namespace sparsec::frontend::testing {

struct Translation {
  std::optional<ir::Module> module; // verified
  std::string messages;
};

inline Translation run(std::string text, const Options& options = {}, std::string path = "test.sk") {
  ir::Diagnostics diagnostics;
  auto file = std::make_shared<ir::SourceFile>(ir::SourceFile{std::move(path), std::move(text)});
  Translation result{translate(file, options, diagnostics)};
  CHECK(result.module.has_value() != diagnostics.has_errors());
  if (result.module) CHECK(ir::verify(*result.module, diagnostics));
  for (const ir::Diagnostic& diagnostic : diagnostics.all()) result.messages += render(diagnostic);
  return result;
}

inline std::string ir_of(std::string text, const Options& options = {}) {
  Translation result = run(std::move(text), options);
  REQUIRE_MESSAGE(result.module.has_value(), result.messages);
  return ir::print(*result.module);
}

} // namespace sparsec::frontend::testing
