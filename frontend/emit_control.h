// Translates blocks, branches, loops and jumps to structured IR, on the host and in target regions alike.
#pragma once
#include "frontend/emit_expression.h"

namespace sparsec::frontend {

/// The value as `base + offset`.
std::pair<ir::Val, int64_t> split_offset(ir::Val value);

/// The IR has no jumps. A pending `Jump` is an i32 that branches and loops carry, and that guards what follows.
class ControlEmitter {
public:
  ControlEmitter(ir::Builder& builder, Bindings& bindings) : b(builder), bindings(bindings), pending(builder.i32(0)) {}
  ControlEmitter(const ControlEmitter&) = delete;
  virtual ~ControlEmitter() = default;

  void emit_block(std::span<const Statement> block);

protected:
  /// The term's value, or 0 where it is absent, as a number that control flow can use.
  virtual ir::Val number(const Term& term) = 0;
  /// A statement that is not a `for`, `while` or `if`. A jump is recorded after this.
  virtual void emit_simple(const Statement& statement) = 0;
  /// The symbols whose bindings change, which a branch or loop with these effects must carry.
  virtual Symbols carried(const Effects& effects) const = 0;

  /// low, low + step, ... below high.
  struct Span {
    ir::Val low, high, step;
  };

  Span span_of(const statements::For& loop);
  /// `enter` binds the loop's names for a number of the span, and says whether the body runs for it.
  void emit_loop(const Span& span, const Block& body, const std::function<ir::Val(ir::Val)>& enter);
  ir::Val enter_round(const Symbol& variable, ir::Val index, const Span& span);
  void emit_round(ir::Val exists, const Block& body);
  /// Fails the call, naming the source line.
  void fail(const std::string& why);

  ir::Builder& b;
  Bindings& bindings;
  ir::Val pending;
  std::unordered_map<const ir::Value*, Span> spans; // that the variables of loops stay in

private:
  struct State {
    Symbols symbols;
    bool jumps;
  };

  void emit(const Statement& statement);
  void emit_branches(ir::Val condition, const Effects& effects, std::span<const Statement> yes,
                     std::span<const Statement> no);
  void emit_while(const Effects& effects, const ir::Vals& counters,
                  const std::function<ir::Val(const ir::Vals&)>& goes_on,
                  const std::function<ir::Vals(const ir::Vals&)>& round);
  ir::Vals save(const State& state) const;
  void restore(const State& state, const ir::Vals& values);
};

} // namespace sparsec::frontend
