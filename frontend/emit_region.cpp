// The expressions, variables and calls of a target region.
#include "frontend/emit_region.h"

#include <algorithm>
#include <utility>

#include "ir/text.h"

namespace sparsec::frontend {
namespace {

using ir::Opcode;
using ir::Scalar;
using ir::Val;
using ir::Vals;
using Kind = Term::Kind;

bool is_cheap(const Term* term) { return !term || (!term->on_device && !term->calls); }

} // namespace

Val RegionEmitter::number(const Term& term) {
  done.clear();
  return value(term);
}

Val RegionEmitter::value(const Term& term) {
  if (auto found = done.find(&term); found != done.end()) return found->second;
  Step step(bindings, term.location);
  ir::Location around = std::exchange(b.location, term.location);
  Val computed = compute(term);
  b.location = around;
  if (term.calls) done.clear(); // what was read may have changed
  else done[&term] = computed;
  return computed;
}

/// Evaluates only the side that is taken, unless both are harmless. A side that is null is the condition itself.
Val RegionEmitter::branch(Val condition, const Term* yes, const Term* no) {
  bool eager = is_cheap(yes) && is_cheap(no);
  auto side = [&](const Term* term, bool holds) {
    if (!term) return b.boolean(holds);
    if (eager) return value(*term);
    auto outside = done;
    Val taken = value(*term);
    done = std::move(outside);
    return taken;
  };
  if (!eager)
    return b.choose(condition, [&] { return Vals{side(yes, true)}; }, [&] { return Vals{side(no, false)}; })[0];
  Val first = side(yes, true);
  return b.select(condition, first, side(no, false));
}

Val RegionEmitter::compute(const Term& term) {
  const Terms& x = term.operands;
  switch (term.kind) {
  case Kind::Literal: return emit_literal(b, term);
  case Kind::Variable:
    if (Val bound = bindings.values.at(term.symbol); bound.type().is_number()) return bound.to(term.type.scalar);
    [[fallthrough]];
  case Kind::Read: return load(element(*term.symbol, x)).to(term.type.scalar);
  case Kind::Convert: return value(*x[0]).to(term.target);
  case Kind::Choice: return branch(value(*x[0]), x[1], x[2]);
  case Kind::Query: return query(term.query);
  case Kind::Call: return term.function->is_extern ? call_extern(term) : call_inline(term);
  case Kind::Apply: {
    Vals operands = {value(*x[0])};
    if (term.operation->spelling == "&&") return branch(operands[0], x[1], nullptr);
    if (term.operation->spelling == "||") return branch(operands[0], nullptr, x[1]);
    if (x.size() > 1) operands.push_back(value(*x[1]));
    return term.operation->emit(operands);
  }
  default: return value(*x[0]); // a `Truth`; the other kinds are about presence
  }
}

Val RegionEmitter::query(Query what) {
  constexpr const char* names[] = {"team", "teams", "thread", "threads"};
  return b.create_one(Opcode::Query, {}, Scalar::I32, {{"what", names[static_cast<int>(what)]}});
}

/// Binds the parameters, checks the sizes of the tensors, and gives the arguments.
Vals RegionEmitter::arguments_of(const Term& call) {
  const Function& function = *call.function;
  Vals arguments;
  for (const Symbol* parameter : function.parameters) {
    const Term& argument = *call.operands[arguments.size()];
    arguments.push_back(parameter->on_device ? bindings.values.at(argument.symbol)
                                             : value(argument).to(parameter->scalar));
  }
  for (size_t n = 0; n < arguments.size(); ++n) {
    const Symbol* parameter = function.parameters[n];
    bindings.values[parameter] = arguments[n];
    if (!parameter->sizes.empty()) bindings.sizes[parameter] = bindings.sizes.at(call.operands[n]->symbol);
  }
  for (auto [name, tensor, dimension] : function.size_names)
    bindings.values[name] = bindings.sizes.at(tensor)[dimension];
  for (const Symbol* parameter : function.parameters)
    for (size_t d = 0; d < parameter->sizes.size(); ++d)
      b.if_(number(*parameter->sizes[d].value) != bindings.sizes.at(parameter)[d], [&] {
        fail(concat("dimension ", d + 1, " of '", parameter->name, "' is not ", parameter->sizes[d].spelling,
                    " in this call of '", function.name.text, "'"));
      });
  return arguments;
}

Val RegionEmitter::call_extern(const Term& call) {
  const Function& function = *call.function;
  auto in_c = [](Scalar type) { return is_float(type) ? computed(type) : type; };
  Vals arguments = arguments_of(call);
  for (size_t n = 0; n < arguments.size(); ++n) {
    const Symbol& parameter = *function.parameters[n];
    if (!parameter.on_device) arguments[n] = arguments[n].to(in_c(parameter.scalar));
    else if (!arguments[n].value->is(Opcode::Define)) arguments[n] = pointer_to(arguments[n]);
    else b.on_host([&] { arguments[n] = copy_tensor(arguments[n], bindings.sizes.at(&parameter), parameter.format); });
    if (arguments[n].type().is_tensor()) arguments[n] = pointer_to(arguments[n]);
  }
  ir::Attributes attributes{{"callee", function.name.text}};
  if (function.spmd_amenable) attributes.set("spmd_amenable", 1);
  ir::Types results;
  if (function.result) results.emplace_back(in_c(*function.result));
  Vals returned = b.create(Opcode::Call, arguments, results, attributes);
  return function.result ? returned[0].to(*function.result).to(call.type.scalar) : b.boolean(false);
}

Val RegionEmitter::call_inline(const Term& call) {
  const Function& function = *call.function;
  arguments_of(call);
  Scalar type = function.result.value_or(Scalar::Bool);
  Element returned{b.local(type, 1, ir::Space::Private).named(function.name.text), b.i64(0), b.boolean(true)};
  if (function.result) store(returned, b.zero(type));
  Val outer_result = std::exchange(result, returned.pointer), outer_pending = pending;
  emit_block(function.body);
  result = outer_result;
  pending = outer_pending;
  b.location = call.location;
  return function.result ? load(returned).to(call.type.scalar) : b.boolean(false);
}

/// A tensor statement on the host.
Val RegionEmitter::copy_tensor(Val source, const Vals& sizes, const ir::Format& format) {
  ir::Type type = ir::Type::tensor(source.scalar(), format);
  Vals operands = {b.create_one(Opcode::Blank, sizes, type).named(source.value->name)};
  for (Val size : sizes) operands.insert(operands.end(), {b.i64(0), size});
  auto body = [&](const Vals& indices) {
    Vals found = b.create(Opcode::Read, joined({source, b.boolean(true)}, indices), {Scalar::Bool, source.scalar()});
    if (format.is_dense()) found = {b.boolean(true), ExpressionEmitter::or_zero({found[0], found[1]})};
    return joined(found, indices);
  };
  return b.create(Opcode::Assign, operands, {}, {{types_of(sizes), body}},
                  [&](const ir::Op&) { return ir::Types{type}; })[0];
}

/// The tensor or the local array that holds the symbol. A `let` is stored for the region: as a sparse tensor if its
/// presence matters, or if a dense one could be far larger.
Val RegionEmitter::storage(const Symbol& symbol, bool needs_presence) {
  Val bound = bindings.values.at(&symbol);
  if (!bound.value->is(Opcode::Define)) return bound;
  const ir::Op& define = *bound.value->op;
  int rank = symbol.format.rank;
  bool full = b.wrap(define.region().yielded()[0]).is(1);
  for (int d = 0; d < rank; ++d) full &= b.wrap(define.operands[2 * d]).is(0);
  bool sparse = !full && (needs_presence || rank > 1);
  Val& stored = stored_lets[{bound.value, sparse}];
  if (stored.exists()) return stored;
  ir::Format format = sparse ? *ir::named_format("sparse", rank) : ir::dense_format(rank);
  if (rank > 1) format.levels[0].kind = ir::LevelKind::Dense;
  b.on_host([&] { stored = copy_tensor(bound, bindings.sizes.at(&symbol), format); });
  return stored;
}

Val RegionEmitter::pointer_to(Val storage) {
  if (!storage.type().is_tensor()) return storage;
  if (storage.scalar() == Scalar::Pattern) return {};
  return b.create_one(Opcode::Elements, {storage}, ir::Type::pointer(storage.scalar()));
}

/// Constant true where the subscript is a loop's variable plus a constant, and the loop's bounds prove it.
Val RegionEmitter::in_range(Val subscript, Val size) {
  auto [base, offset] = split_offset(subscript);
  if (auto span = spans.find(base.value); span != spans.end() && !base.known()) {
    auto [end, past] = split_offset(span->second.high);
    auto [limit, slack] = split_offset(size);
    bool above = span->second.low.known() && __int128{*span->second.low.known()} + offset >= 0;
    if (above && end.same(limit) && __int128{past} + offset <= slack) return b.boolean(true);
  }
  Val natural = subscript.to(Scalar::U64);
  return natural < size.to(Scalar::U64);
}

/// Fails the call unless the subscripts that exist are in range, and says whether they are.
Val RegionEmitter::check_subscripts(const Symbol& tensor, const Vals& subscripts) {
  Val valid = b.boolean(true);
  for (size_t d = 0; checks_bounds && d < subscripts.size(); ++d)
    if (subscripts[d].exists()) valid = valid & in_range(subscripts[d], bindings.sizes.at(&tensor)[d]);
  b.if_(!valid, [&] { fail(concat("a subscript of '", tensor.name, "' is out of range")); });
  return valid;
}

RegionEmitter::Element RegionEmitter::locate(const Symbol& tensor, const Vals& subscripts, Val valid) {
  Val home = storage(tensor);
  Element element{pointer_to(home), b.i64(0), valid, home.type().is_tensor() && !written.contains(home.value)};
  if (home.type().is_tensor() && !subscripts.empty()) {
    Vals found = b.create(Opcode::Locate, joined({home, valid}, subscripts), {Scalar::Bool, Scalar::I64});
    if (!home.type().format->is_dense()) element.exists = found[0];
    element.position = found[1];
  } else {
    for (size_t d = 0; d < subscripts.size(); ++d)
      element.position = element.position * bindings.sizes.at(&tensor)[d] + subscripts[d];
  }
  return element;
}

RegionEmitter::Element RegionEmitter::element(const Symbol& tensor, const Terms& subscripts) {
  Vals values;
  for (const Term* subscript : subscripts) values.push_back(value(*subscript));
  return locate(tensor, values, check_subscripts(tensor, values));
}

Val RegionEmitter::load(const Element& element) {
  if (!element.pointer.exists()) return element.exists; // of a pattern
  Val loaded = b.load(element.pointer, element.position, {.mask = element.exists, .constant = element.constant});
  return ExpressionEmitter::or_zero({element.exists, loaded});
}

void RegionEmitter::store(const Element& element, Val value) {
  b.store(element.pointer, element.position, value.to(element.pointer.scalar()), {.mask = element.exists});
}

void RegionEmitter::each_element(const Symbol& array, const std::function<void(const Vals&)>& body, const Vals& outer) {
  if (outer.size() == array.sizes.size()) return body(outer);
  b.for_(b.i64(0), bindings.sizes.at(&array)[outer.size()], b.i64(1),
         [&](Val index) { each_element(array, body, joined(outer, {index})); });
}

void RegionEmitter::fill(const Symbol& array, Val value) {
  each_element(array, [&](const Vals& at) { store(locate(array, at, b.boolean(true)), value); });
}

void RegionEmitter::allocate(const Symbol& variable) {
  Vals& sizes = bindings.sizes[&variable] = {};
  Val count = b.i64(1);
  for (const Size& size : variable.sizes) count = count * sizes.emplace_back(b.i64(*size.known));
  bindings.values[&variable] =
      b.local(variable.scalar, *max(count, 1).known(), ir::Space::Private).named(variable.name);
}

RegionEmitter::Loop RegionEmitter::loop_of(const Statement& statement) {
  if (const auto* loop = std::get_if<statements::For>(&statement.form)) {
    Span span = span_of(*loop);
    return {span, [=, this](Val index) { return enter_round(*loop->variable, index, span); }, &loop->body};
  }
  const auto* visit = &std::get<statements::Visit>(statement.form);
  const Symbol* tensor = visit->tensor;
  Vals subscripts;
  for (const Term* subscript : visit->subscripts) subscripts.push_back(subscript ? number(*subscript) : Val());
  Val valid = check_subscripts(*tensor, subscripts), home = storage(*tensor, true);
  int64_t along = tensor->format.levels.back().dimension;
  subscripts[along] = b.i64(0);
  Span whole{b.i64(0), bindings.sizes.at(tensor)[along], b.i64(1)};
  if (!home.type().is_tensor() || home.type().format->is_dense()) {
    auto enter = [=, this](Val index) mutable {
      subscripts[along] = index;
      bindings.values[visit->value] = load(locate(*tensor, subscripts, b.boolean(true))).named(visit->value->name);
      return enter_round(*visit->coordinate, index, whole);
    };
    return {{whole.low, b.select(valid, whole.high, whole.low), whole.step}, enter, &visit->body};
  }
  ir::Attributes attributes{{"dimension", along}};
  Vals range = b.create(Opcode::Entries, joined({home, valid}, subscripts), {Scalar::I64, Scalar::I64}, attributes);
  auto enter = [=, this](Val number) {
    Vals entry = b.create(Opcode::Entry, joined({home, number}, subscripts), {Scalar::Bool, Scalar::I64, Scalar::I64},
                          attributes);
    if (visit->value)
      bindings.values[visit->value] = load({pointer_to(home), entry[1], entry[0], true}).named(visit->value->name);
    enter_round(*visit->coordinate, entry[2], whole);
    return entry[0];
  };
  return {{range[0], range[1], whole.step}, enter, &visit->body};
}

void RegionEmitter::emit_atomic(const statements::Atomic& atomic) {
  Scalar type = atomic.destination->scalar;
  bindings.values[atomic.operand] = number(*atomic.operand_value);
  Element place = element(*atomic.destination, atomic.subscripts);
  auto updated = [&](const Vals& old) {
    bindings.values[atomic.old] = old[0].named("old");
    return Vals{number(*atomic.update).to(type)};
  };
  auto update = [&] {
    return b.create(Opcode::Update, {place.pointer, place.position}, {}, {{{type}, updated}},
                    [&](const ir::Op&) { return ir::Types{type}; });
  };
  Vals old = b.choose(place.exists, update, [&] { return Vals{b.zero(type)}; });
  bindings.values[atomic.captured] = atomic.captures_old ? old[0] : updated(old)[0];
  emit_block(atomic.then);
}

void RegionEmitter::emit_simple(const Statement& statement) {
  const Statement::Form& form = statement.form;
  if (const auto* let = std::get_if<statements::Let>(&form)) {
    bindings.values[let->symbol] = number(*let->value).named(let->symbol->name);
  } else if (const auto* declare = std::get_if<statements::Declare>(&form)) {
    allocate(*declare->symbol);
    fill(*declare->symbol, b.zero(declare->symbol->scalar));
  } else if (const auto* assign = std::get_if<statements::Assign>(&form)) {
    Val stored = number(*assign->value);
    if (assign->indices.empty()) store(element(*assign->destination, assign->subscripts), stored);
    else fill(*assign->destination, stored); // the initial value of an array
  } else if (const auto* leave = std::get_if<statements::Leave>(&form)) {
    if (leave->value) store({result, b.i64(0), b.boolean(true)}, number(*leave->value));
  } else if (const auto* evaluate = std::get_if<statements::Evaluate>(&form)) {
    number(*evaluate->value);
  } else if (const auto* atomic = std::get_if<statements::Atomic>(&form)) {
    emit_atomic(*atomic);
  } else if (const auto* directive = std::get_if<statements::Directive>(&form)) {
    emit_directive(*directive, false);
  } else {
    Loop loop = loop_of(statement);
    emit_loop(loop.span, *loop.body, loop.enter);
  }
}

} // namespace sparsec::frontend
