// Checks top-level items, in order, into a program.
#pragma once
#include "frontend/environment.h"

namespace sparsec::frontend {

class ItemChecker {
public:
  ItemChecker(Program& program, ir::Diagnostics& diagnostics) : env(program, diagnostics) {}

  /// Any item but an import. It must outlive the checker.
  void check(const syntax::Item& item);
  /// Later items may hide the ones so far.
  void end_prelude() { prelude_size = env.declared; }

private:
  template <class T> void declare(Declarations<T>& table, const syntax::Name& name, T value);
  const Formula* check_formula(const syntax::Formula& source);
  const Semiring* check_semiring(const syntax::Item& item);
  const Function* check_function(const syntax::Item& item);
  bool check_signature(const syntax::Item& item, Function& function, Scope& scope);
  void check_kernel(const syntax::Item& item);

  Environment env;
  int prelude_size = INT_MAX;
  Declarations<const Function*> kernels;
  std::deque<Formula> formulas;
  std::deque<Semiring> semirings;
};

} // namespace sparsec::frontend
