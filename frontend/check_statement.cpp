// Checks blocks and control flow.
#include "frontend/check_statement.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "frontend/limits.h"
#include "frontend/settle.h"
#include "ir/text.h"

namespace sparsec::frontend {

using syntax::Stmt;

ExpressionChecker StatementChecker::expressions() const {
  ExpressionChecker checker(env, scope);
  checker.in_region = in_region;
  return checker;
}

Block StatementChecker::check_body(const Stmt& body) { return nested(body); }

Block StatementChecker::nested(const Stmt& stmt, Scope names) {
  names.outer = scope;
  Scope* outer = std::exchange(scope, &names);
  int outer_depth = depth++;
  Block block;
  check(stmt, block);
  depth = outer_depth;
  scope = outer;
  return block;
}

/// What the calls in the expressions just checked write; it also checks where they put their directives.
Effects StatementChecker::effects_of_calls() {
  Effects effects;
  for (const Term* call : std::exchange(env.calls, {})) {
    const Function& callee = *call->function;
    for (size_t n = 0; n < callee.parameters.size(); ++n)
      if (callee.parameters[n]->is_writable()) effects.assigns(call->operands[n]->symbol);
    for (auto [construct, location] : callee.orphans) check_nesting(construct, location, call);
  }
  return effects;
}

void StatementChecker::check(const Stmt& stmt, Block& out) {
  env.reported_names.clear();
  env.calls.clear();
  switch (stmt.kind) {
  case Stmt::Kind::Invalid:
    if (!stmt.name.empty()) scope->names[stmt.name.text] = {.term = env.invalid};
    return;
  case Stmt::Kind::Block: return check_block(stmt, out);
  case Stmt::Kind::Let: return check_let(stmt, out);
  case Stmt::Kind::Var: return check_var(stmt, out);
  case Stmt::Kind::Assign: return check_assignment(stmt, out);
  case Stmt::Kind::For: return check_for(stmt, out);
  case Stmt::Kind::Visit: return check_visit(stmt, out);
  case Stmt::Kind::While: return check_while(stmt, out);
  case Stmt::Kind::If: return check_if(stmt, out);
  case Stmt::Kind::Break: return check_jump(stmt, Break, out);
  case Stmt::Kind::Continue: return check_jump(stmt, Continue, out);
  case Stmt::Kind::Return: return check_jump(stmt, Return, out);
  case Stmt::Kind::Directive: return check_directive(stmt, out);
  case Stmt::Kind::Call: {
    ExpressionChecker checker = expressions();
    bool is_call = stmt.value->kind == syntax::Expr::Kind::Call;
    const Term* value = settle(env, is_call ? checker.call(*stmt.value) : checker.check(*stmt.value));
    if (value->calls) out.push_back({stmt.location, statements::Evaluate{value}, effects_of_calls()});
    else if (value->is_valid()) env.diagnostics.warning(stmt.location, "this value is not used");
  }
  }
}

void StatementChecker::check_block(const Stmt& stmt, Block& out) {
  Scope names{scope};
  Scope* outer = std::exchange(scope, &names);
  for (const Stmt& inner : stmt.body) {
    if (depth > 2 * limits::nesting) {
      env.error(inner.location, concat("too many 'break's, 'continue's and 'return's come before this statement"));
      break;
    }
    size_t before = out.size();
    check(inner, out);
    depth += inner.kind != Stmt::Kind::Block && out.size() > before && out.back().effects.jumps;
  }
  scope = outer;
}

Block StatementChecker::loop_body(const Stmt& loop, Scope names, Effects& effects) {
  effects = effects_of_calls();
  bool is_shared = shared_loops > 0;
  shared_loops -= is_shared;
  frames.push_back(
      {is_shared ? frames.back().constructs : 0, true, is_shared ? frames.back().location : loop.location});
  Block body = nested(loop.body[0], std::move(names));
  frames.pop_back();
  effects.include(effects_of(body));
  effects.jumps &= Return;
  return body;
}

void StatementChecker::check_for(const Stmt& stmt, Block& out) {
  ExpressionChecker checker = expressions();
  const syntax::Expr& range = stmt.subscripts[0];
  Symbol* variable = env.make(Symbol{Symbol::Role::Number, range.name.text, range.name.location});
  statements::For loop{variable, checker.integer(range.operands[0], "a bound")};
  loop.high = checker.integer(range.operands[1], "a bound");
  loop.step = stmt.value ? positive(*stmt.value, "a step") : settle(env, TermMaker(env, stmt.location).integer(1));
  Effects effects;
  loop.body = loop_body(stmt, {.names = {{variable->name, {variable}}}}, effects);
  out.push_back({stmt.location, std::move(loop), std::move(effects)});
}

void StatementChecker::check_visit(const Stmt& stmt, Block& out) {
  ExpressionChecker checker = expressions();
  auto is_every = [](const syntax::Expr& expr) { return expr.kind == syntax::Expr::Kind::Every; };
  statements::Visit visit{checker.symbol(stmt.name)};
  const Symbol* tensor = visit.tensor;
  if (!in_region) {
    env.error(stmt.location, "a loop over stored entries belongs in a target region")
        .fix("write a tensor statement, or put it under '#pragma omp target'");
  } else if (std::ranges::count_if(stmt.subscripts, is_every) != 1) {
    env.error(stmt.location, "exactly one subscript must be ':'");
  } else if (tensor && checker.require_rank(*tensor, stmt.subscripts.size(), stmt.name.location)) {
    for (const syntax::Expr& subscript : stmt.subscripts)
      visit.subscripts.push_back(is_every(subscript) ? nullptr : checker.integer(subscript, "a subscript"));
    if (visit.subscripts[tensor->format.levels.back().dimension])
      env.error(std::ranges::find_if(stmt.subscripts, is_every)->location,
                concat("'", tensor->name, "' does not store this dimension innermost"))
          .fix("copy it to a 'var' in a format that does");
  }
  Symbol* coordinate = env.make(Symbol{Symbol::Role::Number, stmt.names[0].text, stmt.names[0].location});
  Scope names{.names = {{coordinate->name, {coordinate}}}};
  Binding& value = names.names[stmt.names[1].text] = {.term = env.invalid};
  if (tensor && tensor->scalar == ir::Scalar::Pattern) value.term = TermMaker(env, stmt.names[1].location).integer(1);
  else if (tensor)
    value = {env.make(Symbol{Symbol::Role::Number, stmt.names[1].text, stmt.names[1].location, tensor->scalar})};
  visit.coordinate = coordinate;
  visit.value = value.symbol;
  Effects effects;
  visit.body = loop_body(stmt, std::move(names), effects);
  out.push_back({stmt.location, std::move(visit), std::move(effects)});
}

void StatementChecker::check_while(const Stmt& stmt, Block& out) {
  statements::While loop{expressions().condition(*stmt.value)};
  Effects effects;
  loop.body = loop_body(stmt, {}, effects);
  out.push_back({stmt.location, std::move(loop), std::move(effects)});
}

void StatementChecker::check_if(const Stmt& stmt, Block& out) {
  statements::If branch{expressions().condition(*stmt.value)};
  Effects effects = effects_of_calls();
  branch.yes = nested(stmt.body[0]);
  if (stmt.body.size() > 1) branch.no = nested(stmt.body[1]);
  effects.include(effects_of(branch.yes));
  effects.include(effects_of(branch.no));
  out.push_back({stmt.location, std::move(branch), std::move(effects)});
}

void StatementChecker::check_jump(const Stmt& stmt, Jump jump, Block& out) {
  const char* word = jump == Break ? "break" : jump == Continue ? "continue" : "return";
  auto stops = [&](const Frame& frame) { return frame.constructs || (frame.is_loop && jump != Return); };
  auto frame = std::find_if(frames.rbegin(), frames.rend(), stops);
  if (frame == frames.rend() && jump != Return) {
    env.error(stmt.location, concat("'", word, "' is outside a loop"));
    return;
  }
  if (frame != frames.rend() && frame->constructs && !(frame->is_loop && jump == Continue)) {
    env.error(stmt.location, concat("'", word, "' cannot leave '", spelling(innermost(frame->constructs)), "'"))
        .note(frame->location, "the directive is here");
    return;
  }
  statements::Leave leave{jump};
  if (stmt.value && !function.result)
    env.error(stmt.value->location, concat("'", function.name.text, "' returns no value"))
        .fix(is_kernel ? "assign to its results" : "give it a result type with '->'");
  else if (stmt.value) leave.value = settle_stored(env, expressions().check(*stmt.value), *function.result);
  else if (jump == Return && function.result)
    env.error(stmt.location, concat("'", function.name.text, "' must return a value"));
  Effects effects = effects_of_calls();
  effects.jumps = jump;
  out.push_back({stmt.location, leave, std::move(effects)});
}

} // namespace sparsec::frontend
