// The syntax tree: what the source says, before names and types mean anything.
#pragma once
#include <optional>
#include <string>
#include <vector>

#include "ir/location.h"

namespace sparsec::frontend::syntax {

struct Name {
  std::string text;
  ir::Location location;

  bool empty() const { return text.empty(); }
};

struct Literal {
  enum class Kind { None, Bool, Integer, Real };

  Kind kind = Kind::None;
  __int128 integer = 0; // saturates, far outside every integer type
  double real = 0;      // of an integer too
};

struct Expr {
  enum class Kind {
    Literal, // `name` is its text
    Name,
    Read,   // name[operands]
    Call,   // name(operands)
    Reduce, // name[all operands but the last](the last)
    Unary,  // `name` is the operator
    Binary, // likewise; `where`, `unless` and `??` are among them
    If,     // condition, yes, no
    Match,  // the subjects, then a value for each row of `patterns`
    Range,  // name in low..high
    Every,  // `:`
  };

  Kind kind = Kind::Literal;
  ir::Location location; // all of it, or as much as is on its first line
  Name name;
  std::vector<Expr> operands;
  std::vector<std::vector<Name>> patterns;
  Literal literal;
  int depth = 1;
};

/// The expression in one spelling, whatever its spacing and redundant parentheses.
std::string spell(const Expr& expr);
/// How tightly a binary operator binds, from 1 for `where`; 0 if it is none.
int precedence(std::string_view binary_operator);
constexpr int if_precedence = 2, comparison_precedence = 6, unary_precedence = 13;

struct Level {
  Name dimension, split, kind; // `split` is "/", "%" or empty
  std::optional<Expr> block;
};

struct Format {
  ir::Location location;
  Name name; // empty if the levels are written out
  std::vector<Expr> arguments;
  std::vector<Name> dimensions;
  std::vector<Level> levels;
  Name index;
};

struct Type {
  Name scalar;
  std::vector<Expr> sizes;
  std::optional<Format> format;
};

struct Clause {
  Name name;
  Name modifier; // the operator of a `reduction`, or the kind of a schedule
  std::vector<Expr> arguments;
};

struct Stmt {
  enum class Kind {
    Invalid, // could not be parsed; `name` is what it would have declared
    Block,
    Let,    // name[subscripts] = value over semiring
    Var,    // name: type = value over semiring
    Assign, // name[subscripts] mark value over semiring
    For,    // subscripts[0] is the range, and `value` the step
    Visit,  // for (names) in name[subscripts]
    While,  // value
    If,     // value; the body is one or two statements
    Break,
    Continue,
    Return,    // value
    Call,      // value
    Directive, // names, clauses; the body is at most one statement
  };

  Kind kind = Kind::Invalid;
  ir::Location location;
  Name name, mark, semiring;
  std::vector<Name> names;
  std::vector<Expr> subscripts;
  std::optional<Expr> value;
  std::optional<Type> type;
  std::vector<Clause> clauses;
  std::vector<Stmt> body;
};

struct Parameter {
  Name name;
  std::optional<Type> type;
  bool inout = false;
};

/// `fn name(parameters) = body`, or a part of a semiring.
struct Formula {
  Name name;
  std::vector<Name> parameters;
  Expr body;
};

struct Item {
  enum class Kind { Import, Const, Type, Format, Semiring, Formula, Function, Extern, Kernel };

  Kind kind = Kind::Import;
  bool valid = true; // if not, only the kind and perhaps the name are known
  Name name;         // an import's path
  std::optional<Expr> value;
  Name scalar; // of a `type`, or the result of a function
  std::optional<Format> format;
  std::vector<Formula> formulas;
  std::vector<Parameter> parameters, results;
  bool spmd_amenable = false;
  Stmt body;
};

} // namespace sparsec::frontend::syntax
