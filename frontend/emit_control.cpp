// Translates blocks, branches, loops and jumps to structured IR.
#include "frontend/emit_control.h"

#include "ir/text.h"

namespace sparsec::frontend {

using ir::Val;
using ir::Vals;

std::pair<Val, int64_t> split_offset(Val value) {
  ir::Builder& b = *value.builder;
  if (value.known()) return {b.i64(0), *value.known()};
  if (!value.value->is(ir::Opcode::Add) || !value.value->op->operands[1]->constant) return {value, 0};
  return {b.wrap(value.value->op->operands[0]), value.value->op->operands[1]->constant->integer};
}

Vals ControlEmitter::save(const State& state) const {
  Vals values;
  for (const Symbol* symbol : state.symbols) values.push_back(bindings.values.at(symbol));
  if (state.jumps) values.push_back(pending);
  return values;
}

void ControlEmitter::restore(const State& state, const Vals& values) {
  for (size_t n = 0; n < state.symbols.size(); ++n)
    bindings.values[state.symbols[n]] = values[n].named(state.symbols[n]->name);
  pending = state.jumps ? values[state.symbols.size()].named("jump") : b.i32(0);
}

void ControlEmitter::emit_block(std::span<const Statement> block) {
  pending = b.i32(0);
  for (size_t n = 0; n < block.size(); ++n) {
    emit(block[n]);
    if (pending.is(0) || n + 1 == block.size()) continue;
    Effects rest = effects_of(block.subspan(n + 1));
    rest.jumps |= block[n].effects.jumps;
    return emit_branches(pending == 0, rest, block.subspan(n + 1), {});
  }
}

void ControlEmitter::emit(const Statement& statement) {
  Step step(bindings, statement.location, Step::statement);
  b.location = statement.location;
  if (const auto* branch = std::get_if<statements::If>(&statement.form)) {
    emit_branches(number(*branch->condition), statement.effects, branch->yes, branch->no);
  } else if (const auto* loop = std::get_if<statements::For>(&statement.form)) {
    Span span = span_of(*loop);
    emit_loop(span, loop->body, [&](Val index) { return enter_round(*loop->variable, index, span); });
  } else if (const auto* repeat = std::get_if<statements::While>(&statement.form)) {
    Effects effects = effects_of(repeat->body);
    emit_while(
        effects, {}, [&](const Vals&) { return number(*repeat->condition); },
        [&](const Vals&) {
          emit_block(repeat->body);
          return Vals{};
        });
  } else {
    emit_simple(statement);
    if (const auto* leave = std::get_if<statements::Leave>(&statement.form)) pending = b.i32(leave->jump);
  }
}

void ControlEmitter::emit_branches(Val condition, const Effects& effects, std::span<const Statement> yes,
                                   std::span<const Statement> no) {
  State state{carried(effects), effects.jumps != 0};
  Vals before = save(state);
  ir::Location location = b.location;
  auto branch = [&](std::span<const Statement> block) {
    restore(state, before);
    if (!block.empty()) emit_block(block);
    b.location = location;
    return save(state);
  };
  restore(state, b.choose(condition, [&] { return branch(yes); }, [&] { return branch(no); }));
}

void ControlEmitter::fail(const std::string& why) {
  b.fail(concat(b.location.file->path, ":", b.location.line, ": ", why));
}

ControlEmitter::Span ControlEmitter::span_of(const statements::For& loop) {
  Span span{number(*loop.low), number(*loop.high), number(*loop.step)};
  if (span.step.known().value_or(0) > 0) return span;
  b.if_(span.step <= 0, [&] { fail("the step of this loop is not positive"); });
  // A step past the end must not overflow the index.
  return {span.low, span.high, max(min(span.step, span.high - span.low), 1)};
}

Val ControlEmitter::enter_round(const Symbol& variable, Val index, const Span& span) {
  bindings.values[&variable] = index.named(variable.name);
  auto [base, offset] = split_offset(index);
  spans[base.value] = {span.low - offset, span.high - offset, span.step};
  return b.boolean(true);
}

void ControlEmitter::emit_round(Val exists, const Block& body) {
  ir::Location location = b.location;
  emit_branches(exists, effects_of(body), body, {});
  b.location = location;
}

void ControlEmitter::emit_loop(const Span& span, const Block& body, const std::function<Val(Val)>& enter) {
  Val low = span.low, high = span.high, step = span.step;
  Effects effects = effects_of(body);
  auto round = [&](Val index) { emit_round(enter(index), body); };
  if (effects.jumps & (Break | Return))
    return emit_while(
        effects, {low}, [&](const Vals& index) { return index[0] < high; },
        [&](const Vals& index) {
          round(index[0]);
          return Vals{index[0] + step};
        });
  State state{carried(effects), false};
  restore(state, b.for_(low, high, step, save(state), [&](Val index, const Vals& values) {
    restore(state, values);
    round(index);
    return save(state);
  }));
}

void ControlEmitter::emit_while(const Effects& effects, const Vals& counters,
                                const std::function<Val(const Vals&)>& goes_on,
                                const std::function<Vals(const Vals&)>& round) {
  State state{carried(effects), (effects.jumps & (Break | Return)) != 0};
  auto with_counters = [&](const Vals& more) {
    Vals values = save(state);
    values.insert(values.end(), more.begin(), more.end());
    return values;
  };
  auto enter = [&](const Vals& values) {
    restore(state, values);
    return Vals(values.end() - std::ssize(counters), values.end());
  };
  auto condition = [&](const Vals& values) {
    Vals now = enter(values);
    return b.choose(pending < Break, [&] { return Vals{goes_on(now)}; }, [&] { return Vals{b.boolean(false)}; })[0];
  };
  auto body = [&](const Vals& values) {
    Vals now = enter(values);
    pending = b.i32(0);
    return with_counters(round(now));
  };
  restore(state, b.while_(with_counters(counters), condition, body));
  pending = effects.jumps & Return ? pending & Return : b.i32(0);
}

} // namespace sparsec::frontend
