// Checks the body of a kernel or of a `fn`.
#pragma once
#include "frontend/check_expression.h"

namespace sparsec::frontend {

/// Statements are appended to a block. One with an error is left out.
class StatementChecker {
public:
  StatementChecker(Environment& env, Function& function, bool is_kernel, Scope& parameters)
      : env(env), function(function), is_kernel(is_kernel), scope(&parameters), in_region(!is_kernel) {}

  Block check_body(const syntax::Stmt& body);

private:
  /// What encloses the statement at hand: a loop, a directive, or a loop with its directive.
  struct Frame {
    unsigned constructs = 0;
    bool is_loop = false;
    ir::Location location;
    statements::Directive* directive = nullptr;
    const Scope* scope = nullptr; // around it
  };

  /// The left side of an assignment.
  struct Place {
    const Symbol* destination = nullptr;
    Symbols indices;
    Terms subscripts;
    bool scatters = false;
  };

  // check_statement.cpp
  ExpressionChecker expressions() const;
  Block nested(const syntax::Stmt& stmt, Scope names = {});
  void check(const syntax::Stmt& stmt, Block& out);
  void check_block(const syntax::Stmt& stmt, Block& out);
  void check_for(const syntax::Stmt& stmt, Block& out);
  void check_visit(const syntax::Stmt& stmt, Block& out);
  void check_while(const syntax::Stmt& stmt, Block& out);
  void check_if(const syntax::Stmt& stmt, Block& out);
  void check_jump(const syntax::Stmt& stmt, Jump jump, Block& out);
  Block loop_body(const syntax::Stmt& loop, Scope names, Effects& effects);
  Effects effects_of_calls();

  // check_assignment.cpp
  void check_let(const syntax::Stmt& stmt, Block& out);
  void check_var(const syntax::Stmt& stmt, Block& out);
  void check_assignment(const syntax::Stmt& stmt, Block& out);
  bool enter_semiring(const syntax::Stmt& stmt, ExpressionChecker& checker);
  bool size_definition(const syntax::Stmt& stmt, const Symbols& indices, const ExpressionChecker& checker,
                       Symbol& tensor);
  const Symbol* writable(const syntax::Name& name, const ExpressionChecker& checker);
  std::optional<Place> check_place(const syntax::Stmt& stmt, ExpressionChecker& checker, Scope& names);
  void store(const Place& place, const Term* value, const ExpressionChecker& checker, ir::Location location,
             Block& out);

  // check_directive.cpp
  void check_directive(const syntax::Stmt& stmt, Block& out);
  unsigned check_constructs(const syntax::Stmt& stmt);
  void check_nesting(Construct construct, ir::Location location, const Term* call);
  void check_clause(const syntax::Clause& clause, statements::Directive& directive);
  void check_copies(const syntax::Clause& clause, statements::Directive& directive);
  const Term* positive(const syntax::Expr& expr, std::string_view what);
  void check_loop_nest(const syntax::Stmt& stmt, statements::Directive& directive);
  void reduce_across_teams(const statements::Directive& directive);
  void check_atomic(const syntax::Stmt& stmt, Block& out);

  Environment& env;
  Function& function;
  bool is_kernel;
  Scope* scope;
  bool in_region;
  std::vector<Frame> frames;
  const syntax::Stmt* whole_of_target = nullptr; // the body of the innermost directive, if that is a plain `target`
  int shared_loops = 0;                          // how many of the next loops a directive shares out
  int depth = 0;                                 // of blocks; what follows a jump in its block counts as nested
};

} // namespace sparsec::frontend
