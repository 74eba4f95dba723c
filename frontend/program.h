// The checked program: names are resolved to symbols, and every expression has a type.
#pragma once
#include <deque>
#include <variant>

#include "frontend/openmp.h"
#include "frontend/operations.h"
#include "frontend/syntax.h"
#include "frontend/value_type.h"

namespace sparsec::frontend {

struct Term;
struct Function;
struct Formula;
struct Semiring;
using Terms = std::vector<const Term*>;

struct Size {
  const Term* value = nullptr;
  std::string spelling; // two sizes are the same if this is
  std::optional<int64_t> known;
};

struct Symbol {
  enum class Role {
    Input,
    InOut,
    Result,
    Variable,
    Definition, // a `let` with indices
    Number,     // a scalar `let`, a size, or the variable of a loop
    Index,
  };

  Role role = Role::Number;
  std::string name;
  ir::Location location;
  ir::Scalar scalar = ir::Scalar::I64;
  std::vector<Size> sizes;
  ir::Format format;
  bool on_device = false; // the host cannot read it for free

  // An index has a stated range, or runs over a dimension of a tensor.
  const Term *low = nullptr, *high = nullptr;
  const Symbol* tensor = nullptr;
  size_t dimension = 0;
  bool used = false;

  bool is_writable() const { return role == Role::InOut || role == Role::Result || role == Role::Variable; }
  bool is_sparse() const { return !format.is_dense(); }
};

/// Whether a target region can hold a copy of it.
bool fits_in_region(const Symbol& variable);

using Symbols = std::vector<const Symbol*>;

/// How two partial results become one: `value` is an expression of the two symbols.
struct Combiner {
  const Symbol *left = nullptr, *right = nullptr;
  const Term* value = nullptr;
};

/// A typed expression. Terms are immutable and shared: the argument of a `fn` is one term, however often it is used.
struct Term {
  enum class Kind {
    Invalid,  // its error has been reported
    Literal,  // `name` is its text
    Variable, // symbol; as the argument of a call, it may be a tensor
    Read,     // symbol[operands]
    Apply,    // operation(operands)
    Convert,  // to `target`
    Choice,   // an always present bool, yes, no
    Coalesce, // a ?? b
    Present,  // whether its operand is
    Truth,    // whether its operand is present and not zero
    Given,    // its operand, in a place that is reached only where that is present
    Semiring, // a, b, the body of the operator `name`, and then the `Given`s of a and b that the body uses
    Reduce,   // the fold `name` of its operand over `indices`
    Argument, // the one of `indices` where its operand is best by `operation`, which is < or >
    Call,     // function(operands)
    Query,
  };

  Kind kind = Kind::Invalid;
  ValueType type = ir::Scalar::I64;
  ir::Location location;
  Terms operands;

  std::string name;
  syntax::Literal literal;
  const Symbol* symbol = nullptr;
  const Operation* operation = nullptr; // of a fold too, unless it is by `formula` or `semiring`
  const Formula* formula = nullptr;
  const Semiring* semiring = nullptr;
  const Function* function = nullptr;
  ir::Scalar target = ir::Scalar::I64;
  Query query = Query::TeamNumber;
  Symbols indices;
  Combiner combiner; // once settled

  bool constant = false;       // in the sense of the presence rules
  bool always_present = false; // by its form
  bool named = false;          // it is the use of a constant, where errors within it are shown
  bool settled = false;        // it and its operands have scalar types, which match
  bool on_device = false;      // it reads a tensor, or folds
  bool calls = false;          // evaluating it may have effects
  int depth = 1;
  const syntax::Expr* quotient = nullptr; // the source, if it is a quotient of integers

  bool is_valid() const { return kind != Kind::Invalid; }
};

/// Whether the term's value depends on one of the symbols.
bool mentions(const Term* term, std::span<const Symbol* const> symbols);

enum Jump : unsigned { Continue = 1, Break = 2, Return = 4 };

/// What a statement does to the world outside it.
struct Effects {
  Symbols assigned;
  unsigned jumps = 0;

  void assigns(const Symbol* symbol);
  void include(const Effects& inner);
};

struct Statement;
using Block = std::vector<Statement>;

namespace statements {

struct Let {
  const Symbol* symbol;
  Symbols indices;
  const Term* value;
};

/// A `var` becomes zero or empty.
struct Declare {
  const Symbol* symbol;
};

struct Assign {
  const Symbol* destination;
  Symbols indices;
  Terms subscripts;
  const Term* value;
  Combiner scatter; // if it is one
};

struct For {
  const Symbol* variable;
  const Term *low, *high, *step;
  Block body;
};

/// The entries of the dimension whose subscript is null.
struct Visit {
  const Symbol *tensor, *coordinate, *value;
  Terms subscripts;
  Block body;
};

struct While {
  const Term* condition;
  Block body;
};

struct If {
  const Term* condition;
  Block yes, no;
};

struct Leave {
  Jump jump;
  const Term* value; // that a function returns
};

struct Evaluate {
  const Term* value;
};

/// A variable of which a construct has its own copies.
struct Copy {
  const Symbol* symbol;
  bool initialized;           // `firstprivate`
  const Operation* reduction; // or none
};

struct Directive {
  unsigned constructs = 0;
  const Term *num_teams = nullptr, *thread_limit = nullptr, *num_threads = nullptr;
  const Term *chunk = nullptr, *team_chunk = nullptr; // -1 for one even share each
  int collapse = 1;                                   // loops that are perfectly nested and form a rectangle
  bool nowait = false;
  std::vector<Copy> copies;
  Block body; // one loop, for a loop construct
};

/// destination[subscripts] becomes `update`, an expression of `old` and `operand`, in one step.
struct Atomic {
  const Symbol* destination;
  Terms subscripts;
  const Symbol *old, *operand;
  const Term *operand_value, *update;
  const Symbol* captured; // the old or the new value, for `then`
  bool captures_old;
  Block then;
};

} // namespace statements

struct Statement {
  using Form = std::variant<statements::Let, statements::Declare, statements::Assign, statements::For,
                            statements::Visit, statements::While, statements::If, statements::Leave,
                            statements::Evaluate, statements::Directive, statements::Atomic>;

  ir::Location location;
  Form form;
  Effects effects;
};

Effects effects_of(std::span<const Statement> block);

/// A kernel, a `fn` with a block, or an `extern fn`.
struct Function {
  /// A name that stands for a dimension of a parameter.
  struct SizeName {
    const Symbol *name, *tensor;
    size_t dimension;
  };

  /// A directive that no other directive of the function encloses, so that its callers must.
  struct Orphan {
    Construct construct;
    ir::Location location;
  };

  syntax::Name name;
  Symbols parameters; // a kernel's results come last
  std::vector<SizeName> size_names;
  std::optional<ir::Scalar> result;
  bool is_extern = false, spmd_amenable = false;
  std::vector<Orphan> orphans;
  Block body;
};

struct Program {
  std::vector<const Function*> kernels;

  // The owners of all that is pointed to.
  std::deque<Term> terms;
  std::deque<Symbol> symbols;
  std::deque<Function> functions;
};

} // namespace sparsec::frontend
