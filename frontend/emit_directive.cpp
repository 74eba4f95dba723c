// Translates directives. A combined one becomes its constructs, one inside the other; `distribute parallel for` is a
// `parallel` around a loop that teams and threads share. Private copies are plain variables.
#include <algorithm>
#include <limits>
#include <utility>

#include "frontend/emit_region.h"

namespace sparsec::frontend {
namespace {

using ir::Opcode;
using ir::Scalar;
using ir::Val;
using ir::Vals;
using statements::Copy;
using statements::Directive;

const Directive* lone_directive(const Block& block) {
  return block.size() == 1 ? std::get_if<Directive>(&block[0].form) : nullptr;
}

Val identity(ir::Builder& b, const Operation& operation, Scalar type) {
  std::string_view name = operation.spelling;
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (name == "min" || (name == "max" && type != Scalar::Bool))
    return b.real(type, name == "min" ? infinity : -infinity);
  return b.integer(type, name == "&" ? -1 : name == "*" || name == "&&");
}

Val combined(const Operation& operation, const Vals& sides) {
  Scalar type = sides[0].scalar(), wide = type == Scalar::Bool ? Scalar::I32 : computed(type);
  if (operation.takes == Operation::Takes::Truths) wide = Scalar::Bool;
  return operation.emit({sides[0].to(wide), sides[1].to(wide)}).to(type);
}

ir::Attributes flags(std::initializer_list<std::pair<std::string_view, bool>> all) {
  ir::Attributes attributes;
  for (auto [name, holds] : all)
    if (holds) attributes.set(name, 1);
  return attributes;
}

ir::RegionSpec region_of(const std::function<void()>& body) {
  return {{}, [body](const Vals&) {
            body();
            return Vals{};
          }};
}

} // namespace

void RegionEmitter::emit_target(const Statement& statement, const std::function<Val(const Term&)>& on_host) {
  const Directive& target = std::get<Directive>(statement.form);
  const Directive* nested = target.constructs == OmpTarget ? lone_directive(target.body) : nullptr;
  const Directive& teams = nested && (nested->constructs & OmpTeams) ? *nested : target;
  auto clause = [&](const Term* term) { return term ? max(on_host(*term), 1) : b.i64(0); };
  Vals sizes = {clause(teams.num_teams), clause(teams.thread_limit ? teams.thread_limit : target.thread_limit)};
  if (&teams != &target && teams.thread_limit && target.thread_limit)
    sizes[1] = min(sizes[1], clause(target.thread_limit));

  // The copies of a `target` around a `teams` are shared by all teams, and so are tensors.
  std::map<const Symbol*, Val> originals;
  for (const Copy& copy : &teams != &target ? target.copies : std::span<const Copy>()) {
    Val& bound = bindings.values.at(copy.symbol);
    originals[copy.symbol] =
        std::exchange(bound, copy_tensor(bound, bindings.sizes.at(copy.symbol), copy.symbol->format));
  }
  Vals tensors;
  for (const Symbol* symbol : statement.effects.assigned)
    written.insert(tensors.emplace_back(bindings.values.at(symbol)).value);
  Vals results =
      b.create(Opcode::Offload, joined(tensors, sizes), flags({{"teams", teams.constructs & OmpTeams}}),
               {region_of([&] { emit_directive(teams, true); })}, [&](const ir::Op&) { return types_of(tensors); });
  for (size_t n = 0; n < results.size(); ++n)
    bindings.values[statement.effects.assigned[n]] = results[n].named(statement.effects.assigned[n]->name);
  for (auto [symbol, original] : originals) bindings.values[symbol] = original;
}

/// The constructs, with `loop` replaced by what it means where it stands.
unsigned RegionEmitter::bound_constructs(unsigned constructs) const {
  if (!(constructs & OmpLoop)) return constructs;
  unsigned outer = constructs & ~OmpLoop;
  Construct binding = outer ? innermost(outer) : innermost_construct;
  if (binding == OmpTeams) return outer | OmpDistribute | OmpParallel | OmpFor;
  return outer | (binding == OmpParallel ? OmpFor : OmpSimd);
}

void RegionEmitter::with_copies(const std::vector<Copy>& copies, const ir::Attributes& reduction,
                                const std::function<void()>& body) {
  Vals originals;
  for (const auto& [symbol, initialized, operation] : copies) {
    Val original = originals.emplace_back(bindings.values.at(symbol));
    allocate(*symbol);
    Val own = bindings.values.at(symbol);
    each_element(*symbol, [&, symbol = symbol, initialized = initialized, operation = operation](const Vals& at) {
      Val initial = operation ? identity(b, *operation, symbol->scalar) : b.zero(symbol->scalar);
      bindings.values[symbol] = original;
      if (initialized) initial = load(locate(*symbol, at, b.boolean(true)));
      bindings.values[symbol] = own;
      store(locate(*symbol, at, b.boolean(true)), initial);
    });
  }
  ir::Location location = b.location;
  body();
  b.location = location;
  for (size_t n = 0; n < copies.size(); ++n) {
    const Copy& copy = copies[n];
    Val own = std::exchange(bindings.values.at(copy.symbol), originals[n]);
    if (!copy.reduction) continue;
    Scalar type = copy.symbol->scalar;
    b.create(Opcode::Combine, {pointer_to(originals[n]), b.load(own, b.i64(0)), identity(b, *copy.reduction, type)},
             reduction, {{{type, type}, [&](const Vals& sides) { return Vals{combined(*copy.reduction, sides)}; }}});
  }
}

/// The loops of the directive as one that runs from 0 by 1.
RegionEmitter::Loop RegionEmitter::collapsed(const Directive& directive) {
  std::vector<Loop> loops;
  Vals counts;
  Val total = b.i64(1);
  for (int n = 0; n < directive.collapse; ++n) {
    auto [low, high, step] = loops.emplace_back(loop_of((n == 0 ? directive.body : *loops.back().body)[0])).span;
    Val length = max(high, low) - low;
    total = total * counts.emplace_back(ceil_div(length, step));
  }
  auto enter = [loops, counts](Val trip) {
    Val exists;
    for (size_t n = loops.size(); n-- > 0;) {
      Val outer = n == 0 ? trip.builder->i64(0) : quotient(trip, counts[n]), digit = trip - outer * counts[n];
      exists = loops[n].enter(loops[n].span.low + digit * loops[n].span.step);
      trip = outer;
    }
    return exists;
  };
  return {{b.i64(0), total, b.i64(1)}, enter, loops.back().body};
}

void RegionEmitter::emit_governed(const Directive& directive) {
  const Directive* inner = lone_directive(directive.body);
  if (!inner || !(innermost(directive.constructs) & (OmpTarget | OmpTeams | OmpParallel)))
    return emit_block(directive.body);
  b.location = directive.body[0].location;
  emit_directive(*inner, true);
}

void RegionEmitter::emit_directive(const Directive& directive, bool alone) {
  unsigned constructs = bound_constructs(directive.constructs);
  auto has = [&](unsigned some) { return (constructs & some) != 0; };
  if (has(OmpBarrier)) {
    b.create(Opcode::TeamBarrier, {}, ir::Types{});
    return;
  }
  // Bounds and clauses see the variables outside, not the construct's copies.
  std::optional<Loop> loop = has(loop_constructs) ? std::optional(collapsed(directive)) : std::nullopt;
  auto clause = [&](const Term* term) {
    return !term ? b.i64(0) : term->constant ? number(*term) : max(number(*term), 1);
  };
  Vals chunks = {clause(directive.team_chunk), clause(directive.chunk)};
  Val threads = clause(directive.num_threads);

  auto work = [&] {
    if (!loop) return emit_governed(directive);
    // `parallel loop` is not among the shapes that make a region SPMD.
    bool shapes = (alone || has(OmpParallel)) && (has(OmpDistribute) || (directive.constructs & OmpFor));
    auto round = [&](const Vals& trip) {
      emit_round(loop->enter(trip[0]), *loop->body);
      return Vals{};
    };
    b.create(Opcode::Trips, joined({loop->span.high}, chunks),
             flags({{"teams", has(OmpDistribute)}, {"threads", has(OmpFor)}, {"alone", shapes}}),
             {{{Scalar::I64}, round}});
  };
  std::vector<Copy> of_teams, inner;
  for (const Copy& copy : directive.copies) {
    if (copy.reduction && has(OmpTeams)) of_teams.push_back(copy);
    if (!copy.reduction || has(OmpParallel | OmpFor)) inner.push_back(copy);
  }
  auto of_threads = [&] {
    if (has(OmpMasked)) with_copies(inner, {}, [&] { b.if_(query(Query::ThreadNumber) == 0, work); });
    else if (has(OmpSingle)) b.if_(query(Query::ThreadNumber) == 0, [&] { with_copies(inner, {}, work); });
    else with_copies(inner, {}, work);
  };
  Construct outer = std::exchange(innermost_construct, innermost(constructs));
  with_copies(of_teams, flags({{"teams", true}}), [&] {
    if (has(OmpParallel)) b.create(Opcode::Parallel, {threads}, flags({{"alone", alone}}), {region_of(of_threads)});
    else of_threads();
  });
  if (has(OmpFor | OmpSingle) && !has(OmpParallel) && !directive.nowait) b.create(Opcode::TeamBarrier, {}, ir::Types{});
  innermost_construct = outer;
  pending = b.i32(0);
}

} // namespace sparsec::frontend
