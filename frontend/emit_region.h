// Translates a target region. Its variables are memory, its `fn`s are inlined, and every value is present.
#pragma once
#include <set>

#include "frontend/emit_control.h"

namespace sparsec::frontend {

class RegionEmitter final : ControlEmitter {
public:
  RegionEmitter(ir::Builder& builder, Bindings& bindings, bool checks_bounds)
      : ControlEmitter(builder, bindings), checks_bounds(checks_bounds) {}

  /// Emits the `omp.target`, and binds what it assigns to its results. `on_host` evaluates a term before it.
  void emit_target(const Statement& statement, const std::function<ir::Val(const Term&)>& on_host);

private:
  /// Where an element is; nowhere, unless it `exists`.
  struct Element {
    ir::Val pointer, position, exists;
    bool constant = false;
  };

  /// The trips of a loop, and what binds its names for one of them.
  struct Loop {
    Span span;
    std::function<ir::Val(ir::Val)> enter;
    const Block* body;
  };

  // emit_region.cpp
  ir::Val number(const Term& term) override;
  void emit_simple(const Statement& statement) override;
  Symbols carried(const Effects&) const override { return {}; }

  ir::Val value(const Term& term);
  ir::Val compute(const Term& term);
  ir::Val branch(ir::Val condition, const Term* yes, const Term* no);
  ir::Vals arguments_of(const Term& call);
  ir::Val call_extern(const Term& call);
  ir::Val call_inline(const Term& call);
  ir::Val query(Query what);

  ir::Val copy_tensor(ir::Val source, const ir::Vals& sizes, const ir::Format& format);
  ir::Val storage(const Symbol& symbol, bool needs_presence = false);
  ir::Val pointer_to(ir::Val storage);
  ir::Val in_range(ir::Val subscript, ir::Val size);
  ir::Val check_subscripts(const Symbol& tensor, const ir::Vals& subscripts);
  Element locate(const Symbol& tensor, const ir::Vals& subscripts, ir::Val valid);
  Element element(const Symbol& tensor, const Terms& subscripts);
  ir::Val load(const Element& element);
  void store(const Element& element, ir::Val value);
  void each_element(const Symbol& array, const std::function<void(const ir::Vals&)>& body, const ir::Vals& outer = {});
  void fill(const Symbol& array, ir::Val value);
  void allocate(const Symbol& variable);
  Loop loop_of(const Statement& statement);
  void emit_atomic(const statements::Atomic& atomic);

  // emit_directive.cpp
  void emit_directive(const statements::Directive& directive, bool alone);
  void emit_governed(const statements::Directive& directive);
  Loop collapsed(const statements::Directive& directive);
  void with_copies(const std::vector<statements::Copy>& copies, const ir::Attributes& reduction,
                   const std::function<void()>& body);
  unsigned bound_constructs(unsigned constructs) const;

  bool checks_bounds;
  std::unordered_map<const Term*, ir::Val> done; // within one expression
  std::set<const ir::Value*> written;            // tensors
  std::map<std::pair<const ir::Value*, bool>, ir::Val> stored_lets;
  ir::Val result; // the variable that the innermost `fn` returns in
  Construct innermost_construct = OmpTarget;
};

} // namespace sparsec::frontend
