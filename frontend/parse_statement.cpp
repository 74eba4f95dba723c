// Parses statements and OpenMP directives.
#include <algorithm>
#include <utility>

#include "frontend/openmp.h"
#include "frontend/parser.h"
#include "ir/text.h"

namespace sparsec::frontend {
namespace {

using syntax::Stmt;
using Kind = Stmt::Kind;

Stmt parse_statement(TokenStream& in);

bool sees_assignment(const TokenStream& in, size_t ahead) {
  constexpr std::string_view marks[] = {"=", "+=", "-=", "*=", "/="};
  return std::ranges::count(marks, in.peek(ahead).text) != 0;
}

/// Takes the next word if it is this keyword and not the name of something that is assigned.
bool accept_keyword(TokenStream& in, std::string_view word) {
  return !sees_assignment(in, 1) && !in.sees("[", 1) && in.accept(word);
}

void parse_subscripts(TokenStream& in, Stmt& stmt) {
  if (in.sees("[")) in.list("[", "]", [&] { stmt.subscripts.push_back(parse_subscript(in)); });
}

void parse_right_side(TokenStream& in, Stmt& stmt) {
  stmt.value = parse_expression(in);
  if (in.accept("over")) stmt.semiring = in.name("a semiring");
}

void parse_let(TokenStream& in, Stmt& stmt) {
  stmt.kind = Kind::Let;
  stmt.name = in.new_name("a name");
  parse_subscripts(in, stmt);
  if (in.sees(":")) in.fail(in.peek().location, "a 'let' has the type of its value", "write 'var', or cast the value");
  in.expect("=");
  parse_right_side(in, stmt);
}

void parse_var(TokenStream& in, Stmt& stmt) {
  stmt.kind = Kind::Var;
  stmt.name = in.new_name("a name");
  if (!in.accept(":")) in.fail_expecting("':' and a type", concat("write 'var ", stmt.name.text, ": f32'"));
  stmt.type = parse_type(in);
  if (in.accept("=")) parse_right_side(in, stmt);
}

void parse_assignment(TokenStream& in, Stmt& stmt) {
  stmt.kind = Kind::Assign;
  stmt.name = in.name("a statement");
  parse_subscripts(in, stmt);
  if (!sees_assignment(in, 0)) in.fail_expecting("'=', '+=', '-=', '*=' or '/='");
  stmt.mark = in.take();
  parse_right_side(in, stmt);
}

/// The statements that end in a semicolon.
void parse_simple(TokenStream& in, Stmt& stmt) {
  if (accept_keyword(in, "let")) parse_let(in, stmt);
  else if (accept_keyword(in, "var")) parse_var(in, stmt);
  else if (accept_keyword(in, "break")) stmt.kind = Kind::Break;
  else if (accept_keyword(in, "continue")) stmt.kind = Kind::Continue;
  else if (accept_keyword(in, "return")) {
    stmt.kind = Kind::Return;
    if (!in.sees(";") && !in.sees("}")) stmt.value = parse_expression(in);
  } else if (in.sees(Token::Kind::Name) && in.sees("(", 1)) {
    stmt.kind = Kind::Call;
    stmt.value = parse_expression(in);
    if (sees_assignment(in, 0)) in.fail(stmt.value->location, "subscripts go in square brackets");
  } else parse_assignment(in, stmt);
  stmt.location = in.since(stmt.location);
  in.expect_semicolon();
}

void parse_for(TokenStream& in, Stmt& stmt) {
  if (in.sees("(")) {
    stmt.kind = Kind::Visit;
    ir::Location open = in.peek().location;
    in.list("(", ")", [&] { stmt.names.push_back(in.new_name("a name")); });
    if (stmt.names.size() != 2) in.fail(in.since(open), "expected two names: a coordinate and a value");
    in.expect("in");
    stmt.name = in.name("a tensor");
    parse_subscripts(in, stmt);
  } else {
    stmt.kind = Kind::For;
    if (!in.sees("in", 1)) in.fail_expecting("'NAME in LOW..HIGH'");
    stmt.subscripts.push_back(parse_subscript(in));
    if (stmt.subscripts[0].kind != syntax::Expr::Kind::Range) in.fail(stmt.subscripts[0].location, "expected a name");
    if (in.accept("step")) stmt.value = parse_expression(in);
  }
  stmt.location = in.since(stmt.location);
  stmt.body.push_back(parse_block(in));
}

void parse_conditional(TokenStream& in, Stmt& stmt, Kind kind) {
  stmt.kind = kind;
  stmt.value = parse_expression(in);
  if (in.sees("=")) in.fail_expecting("'{'", "write '==' to compare");
  stmt.location = in.since(stmt.location);
  stmt.body.push_back(parse_block(in));
  if (kind == Kind::If && accept_keyword(in, "else"))
    stmt.body.push_back(in.sees("if") ? parse_statement(in) : parse_block(in));
}

void skip_parentheses(TokenStream& in) {
  for (int open = 0; open > 0 || in.sees("(");) {
    if (in.sees(Token::Kind::PragmaEnd)) in.fail_expecting("')'");
    open += in.sees("(") - in.sees(")");
    in.take();
  }
}

syntax::Clause parse_clause(TokenStream& in) {
  syntax::Clause clause{in.name("a directive or a clause")};
  const ClauseRule* rule = find_clause(clause.name.text);
  ClauseForm form = rule ? rule->form : ClauseForm::Ignored;
  if (form == ClauseForm::Ignored) skip_parentheses(in);
  if (form == ClauseForm::Ignored || form == ClauseForm::Flag) return clause;
  in.expect("(");
  if (form == ClauseForm::Schedule) {
    clause.modifier = in.name("'static'");
    if (!in.sees(")")) in.expect(",");
  } else if (form == ClauseForm::Reduction) {
    if (in.sees(Token::Kind::PragmaEnd) || !in.sees(":", 1)) in.fail_expecting("an operator and ':'");
    clause.modifier = in.take();
    in.take();
  }
  while (!in.accept(")")) {
    clause.arguments.push_back(parse_expression(in));
    if (!in.sees(")") && !in.accept(",")) in.fail_expecting("',' or ')'");
  }
  return clause;
}

void parse_directive_line(TokenStream& in, Stmt& stmt) {
  in.expect("omp");
  stmt.names.push_back(in.name("a directive"));
  while (find_construct(in.peek().text)) stmt.names.push_back(in.take());
  skip_parentheses(in); // of an unknown directive, which the checker refuses by name
  while (!in.sees(Token::Kind::PragmaEnd)) {
    stmt.clauses.push_back(parse_clause(in));
    in.accept(",");
  }
}

/// A directive whose line is broken has no names, and keeps its statement.
void parse_directive(TokenStream& in, Stmt& stmt) {
  stmt.kind = Kind::Directive;
  in.take();
  try {
    parse_directive_line(in, stmt);
  } catch (const SyntaxError&) {
    stmt.names.clear();
  }
  stmt.location = in.since(stmt.location);
  while (!in.sees(Token::Kind::PragmaEnd)) in.take();
  in.take();
  bool stands_alone = !stmt.names.empty() && stmt.names[0].text == "barrier";
  if (!stands_alone && !in.sees("}")) stmt.body.push_back(parse_statement(in));
}

bool sees_item(const TokenStream& in) {
  return in.starts_line() && (in.sees("kernel") || in.sees("fn")) && in.sees(Token::Kind::Name, 1) && in.sees("(", 2);
}

/// Skips the statement that starts here: to its `;`, or to the end of its last block.
void skip_statement(TokenStream& in) {
  for (int open = 0; !in.sees(Token::Kind::End) && !sees_item(in);) {
    if (open == 0 && in.sees("}")) return;
    open += in.sees("{") - in.sees("}");
    std::string taken = in.take().text;
    if (open > 0) continue;
    bool goes_on = in.sees("else") || (in.sees(Token::Kind::Mark) && !in.sees("{")) || in.sees("over") ||
                   syntax::precedence(in.peek().text) > 0;
    if (taken == ";" || (taken == "}" && !goes_on)) return;
  }
}

Stmt parse_statement(TokenStream& in) {
  size_t start = in.position();
  Stmt stmt{.location = in.peek().location};
  try {
    TokenStream::Nested nested(in);
    if (in.sees("{")) return parse_block(in);
    if (in.sees(Token::Kind::Pragma)) parse_directive(in, stmt);
    else if (accept_keyword(in, "for")) parse_for(in, stmt);
    else if (accept_keyword(in, "while")) parse_conditional(in, stmt, Kind::While);
    else if (accept_keyword(in, "if")) parse_conditional(in, stmt, Kind::If);
    else parse_simple(in, stmt);
    return stmt;
  } catch (const SyntaxError&) {
    in.rewind(start);
    skip_statement(in);
    bool declares = stmt.kind == Kind::Let || stmt.kind == Kind::Var;
    return {.location = stmt.location, .name = declares ? stmt.name : syntax::Name{}};
  }
}

} // namespace

Stmt parse_block(TokenStream& in) {
  Stmt block{Kind::Block, in.peek().location};
  in.expect("{");
  while (!in.accept("}")) {
    if (in.sees(Token::Kind::End) || sees_item(in)) {
      bool swallowed = !block.body.empty() && block.body.back().kind == Kind::Invalid;
      bool reported = std::exchange(in.unclosed_at, in.position()) == in.position();
      if (!swallowed && !reported) in.diagnostics.error(block.location, "this '{' is never closed").fix("add '}'");
      break;
    }
    block.body.push_back(parse_statement(in));
  }
  return block;
}

} // namespace sparsec::frontend
