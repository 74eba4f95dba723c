// Checks OpenMP directives: their clauses, their nesting, and the statements that they govern.
#include <algorithm>
#include <utility>

#include "frontend/check_statement.h"
#include "frontend/emit_expression.h"
#include "frontend/settle.h"
#include "frontend/suggest.h"
#include "ir/text.h"

namespace sparsec::frontend {
namespace {

using statements::Directive;
using syntax::Expr;
using syntax::Stmt;

/// The statement itself, or the only one in its braces.
const Stmt& unwrapped(const Stmt& stmt) {
  const Stmt* inner = &stmt;
  while (inner->kind == Stmt::Kind::Block && inner->body.size() == 1) inner = inner->body.data();
  return *inner;
}

bool is_loop(const Stmt& stmt) { return stmt.kind == Stmt::Kind::For || stmt.kind == Stmt::Kind::Visit; }

int loop_depth(const Stmt& stmt) {
  if (is_loop(stmt)) return 1 + loop_depth(stmt.body[0]);
  int deepest = 0;
  if (stmt.kind == Stmt::Kind::Block)
    for (const Stmt& inner : stmt.body) deepest = std::max(deepest, loop_depth(inner));
  return deepest;
}

int perfect_loop_depth(const Stmt& stmt) { return is_loop(stmt) ? 1 + perfect_loop_depth(unwrapped(stmt.body[0])) : 0; }

/// How many of the first `wanted` loops are perfectly nested, with bounds that do not depend on the outer ones.
int rectangular_depth(const Block& block, int wanted) {
  Symbols outer;
  for (const Block* body = &block; static_cast<int>(outer.size()) < wanted && body->size() == 1;) {
    const auto* loop = std::get_if<statements::For>(&body->front().form);
    auto varies = [&](const Term* bound) { return !outer.empty() && (bound->calls || mentions(bound, outer)); };
    if (!loop || varies(loop->low) || varies(loop->high) || varies(loop->step)) break;
    outer.push_back(loop->variable);
    body = &loop->body;
  }
  return std::max(1, static_cast<int>(outer.size()));
}

const syntax::Clause* find_written(const Stmt& stmt, std::string_view name) {
  for (const syntax::Clause& clause : stmt.clauses)
    if (clause.name.text == name) return &clause;
  return nullptr;
}

std::string spell_destination(const Stmt& assignment) {
  Expr::Kind kind = assignment.subscripts.empty() ? Expr::Kind::Name : Expr::Kind::Read;
  return spell(Expr{kind, {}, assignment.name, assignment.subscripts});
}

/// `x = x OP operand`, or with `reversed`, `x = operand OP x`. With no operation, `x = operand`.
struct Update {
  const Operation* operation;
  const Expr* operand;
  bool reversed = false;
};

Update as_update(const Stmt& assignment) {
  const Expr& value = *assignment.value;
  if (assignment.mark.text != "=") return {find_operation(assignment.mark.text.substr(0, 1), 2), &value};
  bool is_extreme = value.kind == Expr::Kind::Call && (value.name.text == "min" || value.name.text == "max");
  if ((value.kind == Expr::Kind::Binary || is_extreme) && value.operands.size() == 2)
    for (size_t side : {0, 1})
      if (spell(value.operands[side]) == spell_destination(assignment))
        return {find_operation(value.name.text, 2), &value.operands[1 - side], side == 1};
  return {nullptr, &value};
}

const Term* even_shares(Environment& env) { return settle(env, TermMaker(env, {}).integer(-1)); }

bool copies_from(const Stmt& copy, const Stmt& update) {
  return copy.kind == Stmt::Kind::Assign && update.kind == Stmt::Kind::Assign && copy.mark.text == "=" &&
         spell(*copy.value) == spell_destination(update);
}

} // namespace

unsigned StatementChecker::check_constructs(const Stmt& stmt) {
  if (stmt.names.empty()) return 0;
  std::string written = join(stmt.names, " ", [](const syntax::Name& word) { return word.text; });
  if (!std::ranges::count(all_directives(), written)) {
    ir::Location words = stmt.names[0].location;
    words.length = stmt.names.back().location.line == words.line ? static_cast<int>(written.size()) : words.length;
    env.error(words, concat("the directive '", written, "' is not supported")).fix(suggest(written, all_directives()));
    return 0;
  }
  unsigned constructs = 0;
  for (const syntax::Name& word : stmt.names) constructs |= *find_construct(word.text);
  return constructs;
}

void StatementChecker::check_nesting(Construct construct, ir::Location location, const Term* call) {
  auto frame = std::find_if(frames.rbegin(), frames.rend(), [](const Frame& outer) { return outer.constructs; });
  std::string problem;
  if (frame != frames.rend()) problem = nesting_problem(construct, innermost(frame->constructs));
  else if (is_kernel && construct != OmpTarget)
    problem = concat("'", spelling(construct), "' is outside a target region");
  else if (!is_kernel && construct <= OmpTeams) problem = concat("'", spelling(construct), "' cannot be in a 'fn'");
  else if (!is_kernel && !std::ranges::count(function.orphans, construct, &Function::Orphan::construct))
    function.orphans.push_back({construct, location});
  if (problem.empty()) return;
  ir::Diagnostic& error = env.error(location, std::move(problem));
  if (call) error.note(call->location, "it is reached through this call");
  if (frame != frames.rend()) error.note(frame->location, "the enclosing directive is here");
  else if (is_kernel) error.fix("put it under '#pragma omp target'");
}

const Term* StatementChecker::positive(const Expr& expr, std::string_view what) {
  const Term* value = expressions().integer(expr, what);
  if (value->constant && evaluate(*value).value_or(1) <= 0)
    return env.refuse(expr.location, concat(what, " must be positive"));
  return value;
}

void StatementChecker::check_copies(const syntax::Clause& clause, Directive& directive) {
  const std::string& kind = clause.name.text;
  const Operation* reduction = nullptr;
  if (kind == "reduction") {
    constexpr std::string_view operators[] = {"+", "*", "min", "max", "&&", "||", "&", "|", "^"};
    if (!std::ranges::count(operators, clause.modifier.text)) {
      env.error(clause.modifier.location, concat("a reduction by '", clause.modifier.text, "' is not supported"))
          .fix(concat("write one of ", join(operators, " ")));
      return;
    }
    reduction = find_operation(clause.modifier.text, 2);
  }
  ExpressionChecker checker = expressions();
  for (const Expr& item : clause.arguments) {
    if (item.kind != Expr::Kind::Name) {
      env.error(item.location, concat("'", kind, "' takes names"));
      continue;
    }
    std::optional<Binding> binding = checker.find(item.name.text);
    if (binding && !binding->symbol && !reduction) continue; // a constant is the same in every copy
    const Symbol* symbol = reduction ? writable(item.name, checker) : checker.symbol(item.name);
    if (!symbol || kind == "shared" || !symbol->is_writable()) continue;
    auto refuse = [&](std::string_view why) { env.error(item.location, concat("'", symbol->name, "' ", why)); };
    if (std::ranges::count(directive.copies, symbol, &statements::Copy::symbol)) refuse("is in two clauses");
    else if (reduction && !symbol->sizes.empty()) refuse("is not a scalar, so it cannot be reduced");
    else if (reduction && !accepts(*reduction, kind_of(symbol->scalar)))
      refuse(concat("is ", spelling(symbol->scalar), ", to which '", reduction->spelling, "' does not apply"));
    else if (!fits_in_region(*symbol))
      refuse("cannot be private: only a scalar or a small dense array of constant size can");
    else directive.copies.push_back({symbol, kind == "firstprivate", reduction});
  }
}

void StatementChecker::check_clause(const syntax::Clause& clause, Directive& directive) {
  const auto& [name, location] = clause.name;
  const ClauseRule* rule = find_clause(name);
  if (!rule) {
    env.error(location, concat("'", name, "' is not supported")).fix(suggest(name, all_clauses()));
  } else if (!(rule->constructs & directive.constructs)) {
    env.error(location, concat("'", name, "' is a clause of '", spelling(outermost(rule->constructs)),
                               "', and not of this directive"));
  } else if (rule->form == ClauseForm::Names || rule->form == ClauseForm::Reduction) {
    check_copies(clause, directive);
  } else if (rule->form == ClauseForm::Schedule && clause.modifier.text != "static") {
    env.error(clause.modifier.location, concat("the schedule '", clause.modifier.text, "' is not supported"))
        .fix("write 'static'");
  } else if (clause.arguments.size() > 1 || (rule->form == ClauseForm::Number && clause.arguments.empty())) {
    env.error(location, concat("'", name, "' takes one number"));
  } else if (!clause.arguments.empty()) {
    bool sizes_grid = name == "num_teams" || name == "thread_limit"; // and so is evaluated before the region
    bool was_in_region = std::exchange(in_region, in_region && !sizes_grid);
    const Term* number = positive(clause.arguments[0], concat("the number in '", name, "'"));
    in_region = was_in_region;
    if (name == "num_teams") directive.num_teams = number;
    else if (name == "thread_limit") directive.thread_limit = number;
    else if (name == "num_threads") directive.num_threads = number;
    else if (name == "schedule") directive.chunk = number;
    else if (name == "dist_schedule") directive.team_chunk = number;
    else if (number->is_valid())
      directive.collapse = static_cast<int>(
          std::min<int64_t>(expressions().constant_integer(clause.arguments[0], "'collapse'").value_or(1), INT_MAX));
  }
  if (name == "schedule" && clause.arguments.empty()) directive.chunk = even_shares(env);
  if (name == "dist_schedule" && clause.arguments.empty()) directive.team_chunk = even_shares(env);
  directive.nowait |= name == "nowait";
}

void StatementChecker::check_loop_nest(const Stmt& stmt, Directive& directive) {
  const Stmt& loop = unwrapped(stmt.body[0]);
  if (!is_loop(loop) && loop.kind != Stmt::Kind::Invalid)
    env.error(stmt.location,
              concat("'", spelling(innermost(directive.constructs)), "' must be followed by a 'for' loop"));
  else if (int loops = loop_depth(loop); loops > 0 && loops < directive.collapse)
    env.error(find_written(stmt, "collapse")->name.location,
              concat("'collapse' asks for ", directive.collapse, " nested loops, but finds ", loops));
  shared_loops = std::min(perfect_loop_depth(loop), directive.collapse);
}

/// A loop that is shared among teams reduces a variable of the host as if its `teams` had the clause too.
void StatementChecker::reduce_across_teams(const Directive& directive) {
  auto teams = std::find_if(frames.rbegin(), frames.rend(), [](const Frame& outer) { return outer.constructs; });
  if (teams == frames.rend() || innermost(teams->constructs) != OmpTeams) return;
  std::vector<statements::Copy>& copies = teams->directive->copies;
  for (const statements::Copy& copy : directive.copies) {
    std::optional<Binding> outside = ExpressionChecker(env, teams->scope).find(copy.symbol->name);
    if (copy.reduction && outside && outside->symbol == copy.symbol &&
        !std::ranges::count(copies, copy.symbol, &statements::Copy::symbol))
      copies.push_back(copy);
  }
}

void StatementChecker::check_directive(const Stmt& stmt, Block& out) {
  Directive directive{check_constructs(stmt)};
  unsigned constructs = directive.constructs;
  if (constructs) check_nesting(outermost(constructs), stmt.location, nullptr);
  if (constructs && outermost(constructs) == OmpTeams && whole_of_target && whole_of_target != &stmt)
    env.error(stmt.location, "'teams' must be all that its 'target' holds").fix("move the other statements into it");
  for (const syntax::Clause& clause : constructs ? stmt.clauses : std::span<const syntax::Clause>()) {
    check_clause(clause, directive);
    const ClauseRule* rule = find_clause(clause.name.text);
    bool only_once = rule && (rule->form == ClauseForm::Number || rule->form == ClauseForm::Schedule);
    if (only_once && find_written(stmt, clause.name.text) != &clause)
      env.error(clause.name.location, concat("'", clause.name.text, "' is given twice"));
  }
  Effects effects = effects_of_calls();
  if (constructs == OmpBarrier) return out.push_back({stmt.location, std::move(directive)});
  if (stmt.body.empty()) {
    if (constructs) env.error(stmt.location, "this directive must be followed by a statement");
    return;
  }
  if (constructs & (OmpDistribute | OmpLoop)) reduce_across_teams(directive);
  // The body of a refused directive is still checked, as if it were a parallel region.
  bool was_in_region = std::exchange(in_region, true);
  frames.push_back({constructs ? constructs : OmpParallel, false, stmt.location, &directive, scope});
  const Stmt* outer_whole =
      std::exchange(whole_of_target, constructs == OmpTarget ? &unwrapped(stmt.body[0]) : nullptr);
  if (constructs & loop_constructs) check_loop_nest(stmt, directive);
  if (constructs == OmpAtomic) check_atomic(stmt, out);
  else directive.body = nested(stmt.body[0]);
  frames.pop_back();
  in_region = was_in_region;
  whole_of_target = outer_whole;
  if (constructs == OmpAtomic) return;
  directive.collapse = rectangular_depth(directive.body, directive.collapse);
  effects.include(effects_of(directive.body));
  for (const statements::Copy& copy : directive.copies)
    if (copy.reduction) effects.assigns(copy.symbol);
  out.push_back({stmt.location, std::move(directive), std::move(effects)});
}

void StatementChecker::check_atomic(const Stmt& stmt, Block& out) {
  const Stmt& body = unwrapped(stmt.body[0]);
  const Stmt *assignment = &body, *copy = nullptr;
  bool captures = find_written(stmt, "capture") != nullptr;
  if (captures && body.kind == Stmt::Kind::Block && body.body.size() == 2)
    for (size_t n : {1, 0})
      if (copies_from(body.body[n], body.body[1 - n]))
        std::tie(copy, assignment) = std::pair(&body.body[n], &body.body[1 - n]);
  if (body.kind == Stmt::Kind::Invalid) return;
  bool captures_old = copy && copy < assignment;
  Update update = assignment->kind == Stmt::Kind::Assign ? as_update(*assignment) : Update{};
  if (captures != (copy != nullptr) || (!update.operation && !captures_old)) {
    env.error(body.location, captures ? "'atomic capture' takes an update and a copy" : "'atomic' takes an update")
        .fix(captures ? "write '{ old = x; x += e; }' or '{ x += e; new = x; }'" : "write 'x += e' or 'x = min(x, e)'");
    return;
  }
  Scope names{scope};
  ExpressionChecker checker = expressions();
  std::optional<Place> place =
      enter_semiring(*assignment, checker) ? check_place(*assignment, checker, names) : std::nullopt;
  const Term* operand = checker.check(*update.operand);
  if (!place || !operand->is_valid()) return;

  TermMaker make(env, assignment->value->location);
  ir::Scalar element = place->destination->scalar;
  auto number = [&](const char* name, ir::Scalar type) { return env.make(Symbol{.name = name, .scalar = type}); };
  statements::Atomic atomic{place->destination, place->subscripts, number("old", element)};
  // The operand takes its final type before the update, which is then one instruction wherever there is one.
  const Term* old = make.variable(*atomic.old);
  if (update.operation && !make.apply(*update.operation, {old, operand})->is_valid()) return;
  ValueType common = update.operation ? operand_type(*update.operation, {old, operand}) : operand->type;
  atomic.operand_value = settle_to(env, operand, settled_type(common, element));
  atomic.operand = number("operand", atomic.operand_value->type.scalar);
  std::string_view mark = update.operation ? update.operation->spelling : "";
  if (element == ir::Scalar::C128 && (captures || (mark != "+" && (mark != "-" || update.reversed))))
    env.error(body.location, "the only atomic updates of a c128 are '+=' and '-=', with no 'capture'");
  Terms sides = {old, make.variable(*atomic.operand)};
  const Term* value = sides[1];
  if (update.operation) value = make.apply(*update.operation, {sides[update.reversed], sides[!update.reversed]});
  atomic.update = settle_stored(env, value, element);
  atomic.captured = number("captured", element);
  atomic.captures_old = captures_old;
  Effects effects = effects_of_calls();
  if (std::optional<Place> kept = copy ? check_place(*copy, checker, names) : std::nullopt)
    store(*kept, TermMaker(env, copy->value->location).variable(*atomic.captured), checker, copy->location,
          atomic.then);
  effects.assigns(place->destination);
  effects.include(effects_of(atomic.then));
  out.push_back({assignment->location, std::move(atomic), std::move(effects)});
}

} // namespace sparsec::frontend
