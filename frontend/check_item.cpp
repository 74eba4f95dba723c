// Checks top-level items, and the signatures of kernels and functions.
#include "frontend/check_item.h"

#include <algorithm>

#include "frontend/check_statement.h"
#include "frontend/check_type.h"
#include "ir/text.h"

namespace sparsec::frontend {
namespace {

using syntax::Item;
using Role = Symbol::Role;

bool require_distinct(Environment& env, const std::vector<syntax::Name>& names) {
  std::map<std::string, ir::Location> seen;
  for (const auto& [name, location] : names)
    if (auto [first, is_new] = seen.emplace(name, location); !is_new)
      env.error(location, concat("'", name, "' is declared twice")).note(first->second, "the first is here");
  return seen.size() == names.size();
}

bool require_ascii(Environment& env, const syntax::Name& name) {
  if (std::ranges::all_of(name.text, [](unsigned char c) { return c < 0x80; })) return true;
  env.error(name.location, concat("'", name.text, "' becomes a symbol, so it must be ASCII"));
  return false;
}

bool always_returns(const Block& block) {
  return std::ranges::any_of(block, [](const Statement& statement) {
    if (const auto* branch = std::get_if<statements::If>(&statement.form))
      return always_returns(branch->yes) && always_returns(branch->no);
    const auto* loop = std::get_if<statements::While>(&statement.form);
    return loop ? loop->condition->constant : std::holds_alternative<statements::Leave>(statement.form);
  });
}

} // namespace

template <class T> void ItemChecker::declare(Declarations<T>& table, const syntax::Name& name, T value) {
  const auto* earlier = table.find(name.text);
  if (earlier && earlier->sequence >= prelude_size)
    env.error(name.location, concat("'", name.text, "' is declared twice"))
        .note(earlier->location, "the first is here");
  else table.add(name.text, {env.declared++, name.location, std::move(value)});
}

/// The body is checked with parameters of no known type, which finds all but its type errors.
const Formula* ItemChecker::check_formula(const syntax::Formula& source) {
  size_t reported = env.diagnostics.all().size();
  require_distinct(env, source.parameters);
  Scope parameters;
  for (const syntax::Name& name : source.parameters) parameters.names[name.text] = {.term = env.invalid};
  ExpressionChecker checker(env, &parameters);
  checker.calls_anything = true;
  checker.check(source.body);
  const auto& all = env.diagnostics.all();
  if (std::ranges::count(all.begin() + reported, all.end(), ir::Severity::Error, &ir::Diagnostic::severity))
    return nullptr;
  return &formulas.emplace_back(Formula{&source, env.declared, prelude_size == INT_MAX});
}

const Semiring* ItemChecker::check_semiring(const Item& item) {
  std::map<std::string, const Formula*> parts;
  for (const syntax::Formula& part : item.formulas) {
    const auto& [name, location] = part.name;
    bool fits =
        name == "zero" ? part.parameters.empty() : (name == "add" || name == "mul") && part.parameters.size() == 2;
    if (!fits) env.error(location, "a semiring has 'add(a, b)', 'mul(a, b)' and 'zero'");
    else if (!parts.emplace(name, check_formula(part)).second)
      env.error(location, concat("'", name, "' is given twice"));
    else continue;
    return nullptr;
  }
  for (const char* name : {"add", "mul", "zero"}) {
    if (!parts.contains(name)) env.error(item.name.location, concat("this semiring has no '", name, "'"));
    if (!parts[name]) return nullptr;
  }
  ir::Location at = parts["zero"]->source->body.location;
  const Term* zero = expand(env, *parts["zero"], {}, at);
  if (zero->constant)
    return &semirings.emplace_back(Semiring{item.name.text, parts["add"], parts["mul"], parts["zero"]});
  if (zero->is_valid()) env.error(at, "a semiring's 'zero' must be a constant");
  return nullptr;
}

/// Sizes and scalars are declared before tensors, so that any dimension can use them.
bool ItemChecker::check_signature(const Item& item, Function& function, Scope& scope) {
  std::vector<syntax::Parameter> all = item.parameters;
  all.insert(all.end(), item.results.begin(), item.results.end());
  std::vector<syntax::Name> names;
  for (const syntax::Parameter& parameter : all) names.push_back(parameter.name);
  bool valid = require_distinct(env, names);
  for (const syntax::Parameter& result : item.results)
    if (result.inout) env.error(result.name.location, "a result cannot be 'inout'").fix("make it a parameter");

  ExpressionChecker checker(env, &scope);
  std::vector<size_t> sources; // the parameter of each size name
  for (size_t n = 0; n < item.parameters.size(); ++n)
    for (size_t d = 0; d < all[n].type->sizes.size(); ++d) {
      const syntax::Expr& size = all[n].type->sizes[d];
      const std::string& name = size.name.text;
      if (size.kind != syntax::Expr::Kind::Name || checker.find(name) ||
          std::ranges::count(names, name, &syntax::Name::text))
        continue;
      Symbol* symbol = env.make(Symbol{Role::Number, name, size.location});
      scope.names[name] = {symbol};
      function.size_names.push_back({symbol, nullptr, d});
      sources.push_back(n);
    }

  function.parameters.resize(all.size());
  for (bool scalars : {true, false})
    for (size_t n = 0; n < all.size(); ++n) {
      bool is_input = n < item.parameters.size();
      if (scalars != (is_input && all[n].type->sizes.empty())) continue;
      Role role = !is_input ? Role::Result : all[n].inout ? Role::InOut : Role::Input;
      Symbol* symbol = check_declaration(checker, all[n].name, *all[n].type, role);
      scope.names[all[n].name.text] = {symbol, symbol ? nullptr : env.invalid};
      function.parameters[n] = symbol;
      valid &= symbol != nullptr;
    }
  for (size_t n = 0; n < sources.size(); ++n) function.size_names[n].tensor = function.parameters[sources[n]];
  return valid;
}

const Function* ItemChecker::check_function(const Item& item) {
  Function& function = env.program.functions.emplace_back(Function{item.name});
  function.is_extern = item.kind == Item::Kind::Extern;
  function.spmd_amenable = item.spmd_amenable;
  Scope scope;
  bool valid = check_signature(item, function, scope);
  if (!item.scalar.empty()) {
    function.result = check_scalar(ExpressionChecker(env, nullptr), item.scalar);
    if (function.result == ir::Scalar::Pattern) env.error(item.scalar.location, "a function cannot return a 'pattern'");
    if (function.result.value_or(ir::Scalar::Pattern) == ir::Scalar::Pattern) return nullptr;
  }
  if (function.is_extern) {
    for (const Symbol* parameter : function.parameters)
      if (parameter && (parameter->is_sparse() || (!parameter->on_device && is_complex(parameter->scalar))))
        env.error(parameter->location, "an 'extern fn' takes real scalars, 'inout' scalars and dense tensors");
    if (function.result && is_complex(*function.result))
      env.error(item.scalar.location, "an 'extern fn' cannot return a complex number").fix("use an 'inout' parameter");
    return valid && require_ascii(env, item.name) ? &function : nullptr;
  }
  function.body = StatementChecker(env, function, item.kind == Item::Kind::Kernel, scope).check_body(item.body);
  if (function.result && !always_returns(function.body) && !env.diagnostics.has_errors())
    env.diagnostics.warning(item.name.location, concat("'", item.name.text, "' may reach its end, and then returns 0"))
        .fix("end it with a 'return'");
  return valid ? &function : nullptr;
}

void ItemChecker::check_kernel(const Item& item) {
  const Function* kernel = item.valid ? check_function(item) : nullptr;
  declare(kernels, item.name, kernel);
  if (require_ascii(env, item.name) && kernel) env.program.kernels.push_back(kernel);
}

void ItemChecker::check(const Item& item) {
  env.reported_names.clear();
  bool is_callable = item.kind == Item::Kind::Formula || item.kind == Item::Kind::Function;
  env.declaring = is_callable ? item.name.text : "";
  ExpressionChecker checker(env, nullptr);
  switch (item.kind) {
  case Item::Kind::Import: return;
  case Item::Kind::Const: {
    const Term* value = item.valid ? checker.check(*item.value) : env.invalid;
    return declare(env.constants, item.name, TermMaker(env, item.name.location).use_of(value));
  }
  case Item::Kind::Type:
    return declare(env.types, item.name, item.valid ? check_scalar(checker, item.scalar) : std::nullopt);
  case Item::Kind::Format:
    return declare(env.formats, item.name, item.valid ? check_format(checker, *item.format) : std::nullopt);
  case Item::Kind::Semiring: return declare(env.semirings, item.name, item.valid ? check_semiring(item) : nullptr);
  case Item::Kind::Formula:
    return declare(env.callables, item.name, {.formula = item.valid ? check_formula(item.formulas[0]) : nullptr});
  case Item::Kind::Function:
  case Item::Kind::Extern:
    return declare(env.callables, item.name, {.function = item.valid ? check_function(item) : nullptr});
  case Item::Kind::Kernel: return check_kernel(item);
  }
}

} // namespace sparsec::frontend
