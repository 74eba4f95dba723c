// Random valid programs. All values of one program compute in one type, and only exact ones are ever compared, so the
// freedom that the compiler has in rounding never changes which entries are present.
// Operands are listed in braces, which fixes their order of evaluation, so a seed gives one program everywhere.
#include <algorithm>
#include <functional>
#include <numeric>

#include "tests/oracle/generate.h"

namespace sparsec::oracle {
namespace {

using Indices = std::vector<int>;
using Maker = std::function<Expr()>;

Indices joined(Indices indices, int index) {
  indices.push_back(index);
  return indices;
}

class Generator {
public:
  Generator(Group group, Random& random) : group(group), random(random) {
    using enum Type;
    element = random.percent(40) ? random.pick({F32, F32, F64}) : Type(1 + random.below(int(C128)));
    type = computed_as(element);
    const bool takes_semiring = ordered() && !is_unsigned(element) && (!is_integer(element) || element == type);
    if (takes_semiring && group != Group::Conversion && group != Group::Lets && random.percent(25))
      semiring = Semiring(1 + random.below(int(Semiring::Own)));
  }

  Program generate() {
    switch (group) {
    case Group::DenseResult: dense_result(); break;
    case Group::SharedPattern: shared_pattern(); break;
    case Group::Conversion: conversion(); break;
    case Group::Scatter: scatter(); break;
    case Group::Products: product(); break;
    default: any_statement();
    }
    settle_dimensions();
    return program;
  }

private:
  // Statements.

  void assign(const Indices& indices, Declaration target, Expr value, bool accumulates = false) {
    target.dimensions = dimensions_of(indices);
    program.statements.push_back({indices, access(declare(target), indices), std::move(value), accumulates, semiring});
  }

  void assign_dense(const Indices& indices, Expr value) {
    const bool accumulates = random.percent(15);
    assign(indices, {accumulates ? Declaration::Inout : Declaration::Result, element, {}, dense_format(indices.size())},
           std::move(value), accumulates);
  }

  void dense_result() {
    const Indices scope = new_indices(random.pick({0, 1, 1, 1, 2, 2, 2, 3}));
    Expr value = random.percent(10) ? dense(scope, 2) : walk_one_operand(scope);
    if (random.percent(15)) value = combine(Op::Add, {value, walk_one_operand(scope)});
    else if (random.percent(25)) value = combine(random.pick({Op::Add, Op::Multiply}), {value, dense(scope, 1)});
    else if (random.percent(10)) value = {Op::Otherwise, type, {value, literal()}};
    assign_dense(scope, value);
  }

  /// Reduces up to two indices of a sparse operand that also has some of the result's.
  Expr walk_one_operand(const Indices& scope) {
    const Indices reduced = new_indices(scope.empty() ? random.pick({1, 2, 2}) : random.pick({0, 1, 1, 1, 1, 1, 2}));
    Indices walked = some_of(scope, std::min<size_t>(random.pick({1, 1, 1, 2}), 3 - reduced.size())), inner = scope;
    walked.insert(walked.end(), reduced.begin(), reduced.end());
    inner.insert(inner.end(), reduced.begin(), reduced.end());
    if (random.percent(30)) random.shuffle(walked);
    const Expr driver = sparse_read(walked, random.percent(12));
    if (reduced.size() == 1 && plain() && random.percent(12)) return locate_or_count(reduced[0], driver);
    Expr value = confined(driver, inner, 2, true);
    const Op op = fold();
    for (auto index = reduced.rbegin(); index != reduced.rend(); ++index) value = {op, type, {value}, *index, !plain()};
    return value;
  }

  void shared_pattern() {
    const Indices scope = new_indices(random.pick({1, 2, 2, 2, 2, 3}));
    const bool in_place = plain() && random.percent(20);
    const Expr driver = sparse_read(scope, !in_place && random.percent(15));
    const Expr value = confined(driver, scope, 2, false);
    if (!in_place) return assign(scope, {Declaration::Result, element, {}, program.tensors[driver.id].format}, value);
    program.tensors[driver.id].role = Declaration::Inout;
    program.statements.push_back({scope, driver, {Op::Where, type, {value, driver}}, random.percent(50)});
  }

  void conversion() {
    Indices scope = new_indices(random.pick({1, 2, 2, 2, 3}));
    Expr value = random.percent(80) ? sparse_read(scope) : read(scope, element, dense_format(scope.size()));
    if (random.percent(30)) value = {Op::Nonzero, type, {value}};
    if (random.percent(40)) random.shuffle(scope);
    assign(scope, {Declaration::Result, element, {}, result_format(scope.size())}, value);
  }

  void scatter() {
    const Indices scope = new_indices(random.pick({1, 2, 2}));
    const Expr value = random.percent(50) ? sparse_read(scope) : read(scope, element, dense_format(scope.size()));
    Declaration target{Declaration::Result, element};
    std::vector<Expr> subscripts;
    for (const int index : scope) {
      const bool gathers = subscripts.empty() || random.percent(50);
      target.dimensions.push_back(gathers ? new_dimension() : program.index_dimensions[index]);
      subscripts.push_back(gathers ? gathered(index, target.dimensions.back(), true) : index_value(index));
    }
    target.format = random.percent(50) ? dense_format(scope.size()) : result_format(scope.size());
    if (target.format.is_dense()) target.role = Declaration::Inout;
    program.statements.push_back({scope, {Op::Read, type, subscripts, declare(target)}, value, true, semiring});
  }

  /// Of two sparse matrices, perhaps masked, and perhaps reduced further.
  void product() {
    Indices scope = new_indices(2);
    const int k = new_indices(1)[0], i = scope[0], j = scope[1];
    const Indices left = {i, k}, right = random.percent(75) ? Indices{k, j} : Indices{j, k};
    const auto factor = [&](const Indices& indices) {
      return random.percent(80) ? sparse_read(indices) : confined(sparse_read(indices), indices, 1, true);
    };
    Expr value{fold(), type, {combine(Op::Multiply, {factor(left), factor(right)})}, k, !plain()};
    if (random.percent(45))
      value = {random.pick({Op::Where, Op::Where, Op::Unless}), type, {value, sparse_read(scope, random.percent(30))}};
    else if (random.percent(30)) value = combine(random.pick({Op::Add, Op::Multiply}), {value, sparse_read(scope)});
    if (random.percent(65)) return assign(scope, {Declaration::Result, element, {}, result_format(2)}, value);
    for (int folds = random.pick({0, 1, 2}); folds > 0; --folds, scope.pop_back())
      value = {Op::Sum, type, {value}, scope.back(), !plain()};
    assign_dense(scope, value);
  }

  void any_statement() {
    const bool sparse = group == Group::SparseResult || (group != Group::Coiteration && random.percent(50));
    const Indices scope = new_indices(random.pick({sparse ? 1 : 0, 1, 2, 2, 2, 2, 3}));
    for (int lets = group == Group::Lets ? random.pick({1, 2}) : 0; lets > 0; --lets) {
      Indices own;
      for (const int index : some_of(scope, 2)) own.push_back(new_index(program.index_dimensions[index]));
      if (own.empty()) own = new_indices(1);
      assign(own, {Declaration::Let, type, {}, named_format("sparse", int(own.size()))}, general(own, 2));
    }
    if (!sparse) return assign_dense(scope, general(scope, 3));
    const Format format = result_format(scope.size());
    if (plain() && !format.pads() && random.percent(10))
      return assign(scope, {Declaration::Result, Type::Pattern, {}, format}, mask(scope, 2));
    assign(scope, {Declaration::Result, element, {}, format}, general(scope, 3));
  }

  /// Some sizes become constants. The others must each be named by an input.
  void settle_dimensions() {
    for (int d = 0; d < int(program.dimensions.size()); ++d) {
      const bool named = std::ranges::any_of(program.tensors, [&](const Declaration& t) {
        return t.role <= Declaration::Inout && std::ranges::count(t.dimensions, d) > 0;
      });
      if (named && !random.percent(12)) continue;
      Dimension& dimension = program.dimensions[d];
      const int size = d < 2 ? random.pick({1, 3, 4, 8, 16, 33, 64}) : random.pick({1, 2, 3, 4, 8});
      dimension.constant = (size + dimension.multiple - 1) / dimension.multiple * dimension.multiple;
    }
  }

  // Expressions.

  bool ordered() const { return !is_complex(type); }
  bool plain() const { return semiring == Semiring::None; }
  bool real() const { return ordered() && !is_integer(type); }

  Expr one_of(const std::vector<Maker>& makers) { return random.pick(makers)(); }
  Expr combine(Op op, std::vector<Expr> operands) const { return {op, type, std::move(operands), 0, !plain()}; }
  Expr literal() { return {Op::Literal, type, {}, int(1 + random.below(3))}; }
  static Expr integer(int n) { return {Op::Literal, Type::I64, {}, n}; }
  static Expr index_value(int index) { return {Op::Index, Type::I64, {}, index}; }

  Op fold() {
    if (!plain() || !ordered() || random.percent(65)) return Op::Sum;
    return random.pick({Op::Least, Op::Greatest, Op::OwnFold, is_integer(type) ? Op::Product : Op::Greatest});
  }

  Expr locate_or_count(int index, const Expr& term) {
    const Op op = ordered() && term.type == type ? random.pick({Op::Count, Op::Argmin, Op::Argmax}) : Op::Count;
    return {Op::Cast, type, {{op, Type::I64, {term}, index}}};
  }

  /// A function that is zero at zero.
  Expr keeping_zero(const Expr& e) {
    if (!ordered()) return {random.pick({Op::Negate, Op::Conj}), type, {e}};
    if (real()) return {random.pick({Op::Negate, Op::Abs, Op::Sin, Op::Tanh}), type, {e}};
    if (is_unsigned(type)) return {Op::Min, type, {e, literal()}};
    return {random.pick({Op::Negate, Op::Abs}), type, {e}};
  }

  Expr quotient(const Expr& e, const Expr& leaf) {
    if (is_integer(type)) return {random.pick({Op::Divide, Op::Remainder}), type, {e, leaf}};
    return {Op::Divide, type, {e, real() && random.percent(50) ? Expr{Op::Exp, type, {leaf}} : literal()}};
  }

  Expr compare(std::vector<Expr> operands) {
    const bool by_order = !is_complex(operands[0].type) && random.percent(70);
    return {by_order ? random.pick({Op::Less, Op::AtLeast}) : random.pick({Op::Equal, Op::Unequal}), Type::Bool,
            std::move(operands)};
  }

  Expr compare_indices(const Indices& scope) {
    const Indices two = some_of(scope, 2);
    return compare({index_value(two[0]), two.size() > 1 ? index_value(two[1]) : integer(int(random.below(9)))});
  }

  Expr dense_read(const Indices& scope) {
    const Indices indices = some_of(scope, random.percent(8) ? 0 : random.pick({1, 1, 2, 2, 3}));
    return read(indices, element, dense_format(indices.size()));
  }

  /// Reads only dense tensors.
  Expr dense(const Indices& scope, int depth) {
    if (depth <= 0 || random.percent(50)) return dense_read(scope);
    const auto operand = [&] { return dense(scope, depth - 1); };
    std::vector<Maker> makers = {
        [&] { return combine(random.pick({Op::Add, Op::Multiply}), {operand(), operand()}); },
        [&] {
          const int k = new_index(new_dimension());
          const auto factor = [&] {
            return read(joined(some_of(scope, 1), k), element, dense_format(1 + !scope.empty()));
          };
          return Expr{fold(), type, {combine(Op::Multiply, {factor(), factor()})}, k, !plain()};
        }};
    if (plain()) add_plain_makers(makers, scope, operand, [&] { return dense_read(scope); });
    return one_of(makers);
  }

  /// Present nowhere outside the driver's pattern; unless it `filters`, everywhere in it.
  Expr confined(const Expr& driver, const Indices& scope, int depth, bool filters) {
    const bool has_values = driver.type != Type::Pattern;
    if (depth <= 0 && has_values) return driver;
    const auto inner = [&] { return confined(driver, scope, depth - 1 - int(random.below(2)), filters); };
    const Maker masked = [&] { return Expr{Op::Where, type, {dense(scope, depth), driver}}; };
    const Maker scaled = [&] { return combine(Op::Multiply, {driver, dense(scope, depth)}); };
    if (depth <= 0) return one_of({masked, scaled});
    std::vector<Maker> makers = {masked,
                                 scaled,
                                 scaled,
                                 inner,
                                 [&] { return combine(Op::Multiply, {dense(scope, depth - 1), inner()}); },
                                 [&] { return combine(random.pick({Op::Add, Op::Multiply}), {inner(), inner()}); }};
    if (plain()) {
      makers.emplace_back([&] { return keeping_zero(inner()); });
      makers.emplace_back([&] { return quotient(inner(), dense_read(scope)); });
    }
    if (filters)
      makers.emplace_back([&] {
        return Expr{random.pick({Op::Where, Op::Unless}),
                    type,
                    {inner(), random.percent(50) ? compare_indices(scope) : compare({dense_read(scope), literal()})}};
      });
    return one_of(makers);
  }

  /// The operations that are kept out of a statement over a semiring.
  void add_plain_makers(std::vector<Maker>& makers, const Indices& scope, const Maker& operand, const Maker& leaf) {
    makers.emplace_back(
        [=, this] { return Expr{Op::Subtract, type, {operand(), random.percent(20) ? literal() : operand()}}; });
    makers.emplace_back([=, this] { return keeping_zero(operand()); });
    makers.emplace_back([=, this] { return quotient(operand(), leaf()); });
    makers.emplace_back([=, this] { return Expr{Op::If, type, {compare({leaf(), literal()}), operand(), operand()}}; });
    if (ordered())
      makers.emplace_back([=, this] {
        return Expr{random.pick({Op::Min, Op::Max}), type, {operand(), random.percent(30) ? literal() : operand()}};
      });
    if (real()) makers.emplace_back([=, this] { return Expr{Op::Sqrt, type, {{Op::Abs, type, {leaf()}}}}; });
    if (is_integer(type)) makers.emplace_back([=, this] { return Expr{Op::Xor, type, {operand(), operand()}}; });
    if (!scope.empty())
      makers.emplace_back([=, this] { return Expr{Op::Cast, type, {index_value(random.pick(scope))}}; });
  }

  /// Usually over all of the scope, and sometimes a tensor that the program has already.
  Expr any_read(const Indices& scope, bool pattern = false) {
    if (scope.empty()) return dense_read(scope);
    Indices indices = some_of(scope, random.percent(75) ? 3 : 1 + random.below(2));
    if (random.percent(25)) random.shuffle(indices);
    for (int t = int(program.tensors.size()) - 1; t >= 0; --t) {
      const Declaration& known = program.tensors[t];
      const bool is_let = known.role == Declaration::Let;
      if (known.dimensions == dimensions_of(indices) && known.subscripts < 0 && known.type != Type::Pattern &&
          random.percent(is_let ? 40 : 20))
        return access(t, indices);
    }
    if (group == Group::Subscripts && random.percent(60)) return computed_read(indices, scope);
    return pattern || random.percent(80) ? sparse_read(indices, pattern)
                                         : read(indices, element, dense_format(indices.size()));
  }

  Expr mask(const Indices& scope, int depth) {
    return scope.empty() || random.percent(45) ? condition(scope, depth) : any_read(scope, random.percent(30));
  }

  Expr condition(const Indices& scope, int depth) {
    // A `let` may hold rounded values.
    const auto exact = [&] {
      return group == Group::Lets && !scope.empty() ? sparse_read(some_of(scope, 3)) : any_read(scope);
    };
    if (depth > 0 && random.percent(25))
      return {random.pick({Op::And, Op::Or}), Type::Bool, {condition(scope, depth - 1), condition(scope, depth - 1)}};
    if (depth > 0 && random.percent(10)) return {Op::Not, Type::Bool, {condition(scope, depth - 1)}};
    if (depth > 0 && scope.size() < 3 && random.percent(10)) {
      const int k = new_index(new_dimension());
      return {random.pick({Op::Any, Op::All}), Type::Bool, {compare({sparse_read(joined(scope, k)), literal()})}, k};
    }
    if (!scope.empty() && random.percent(35)) return compare_indices(scope);
    return compare({exact(), random.percent(60) ? literal() : exact()});
  }

  Expr match(const Indices& scope, int depth) {
    Expr e{Op::Match, type, {general(scope, depth - 2), general(scope, depth - 2)}};
    std::vector<int> cases = {1, 2, 3}; // a bit for each subject that is present
    if (random.percent(15)) cases.push_back(0);
    random.shuffle(cases);
    cases.resize(1 + random.below(cases.size()));
    for (const int present : cases) {
      std::vector<int>& arm = e.arms.emplace_back();
      Expr value = present == 0 || random.percent(40) ? any_read(scope) : Expr{Op::None, type};
      for (const int bit : {1, 2}) {
        const bool last = present == cases.back();
        arm.push_back(present & bit ? program.bound_names++ : last && random.percent(30) ? Expr::either : Expr::absent);
        if (arm.back() < 0) continue;
        const Expr name{Op::Bound, type, {}, arm.back()};
        value =
            value.op == Op::None ? name : Expr{random.pick({Op::Add, Op::Subtract, Op::Multiply}), type, {name, value}};
      }
      e.operands.push_back(value);
    }
    return e;
  }

  Expr reduction(const Indices& scope, int depth) {
    const int k =
        new_index(!scope.empty() && random.percent(25) ? program.index_dimensions[scope[0]] : new_dimension());
    if (plain() && random.percent(12)) return locate_or_count(k, sparse_read(joined(some_of(scope, 2), k)));
    if (scope.size() < 2 || random.percent(40))
      return {fold(), type, {general(joined(scope, k), depth - 1)}, k, !plain()};
    const Indices left = joined({scope.begin(), scope.end() - 1}, k), right = {k, scope.back()};
    return {fold(), type, {combine(Op::Multiply, {general(left, depth - 3), general(right, depth - 3)})}, k, !plain()};
  }

  Expr general(const Indices& scope, int depth) {
    if (depth > 0 && scope.empty()) return reduction(scope, depth + 1);
    if (depth <= 0 || (depth < 3 && random.percent(35))) return any_read(scope);
    const auto operand = [&] { return general(scope, depth - 1); };
    std::vector<Maker> makers(4, [&] { return combine(random.pick({Op::Add, Op::Multiply}), {operand(), operand()}); });
    makers.insert(makers.end(), 2, [&] {
      return Expr{random.pick({Op::Where, Op::Where, Op::Unless}), type, {operand(), mask(scope, depth - 1)}};
    });
    makers.emplace_back([&] { return Expr{Op::Otherwise, type, {operand(), operand()}}; });
    if (scope.size() < 4) makers.insert(makers.end(), 4, [&] { return reduction(scope, depth); });
    if (plain()) {
      makers.insert(makers.end(), 2, [&] { return match(scope, depth); });
      makers.emplace_back([&] { return Expr{Op::If, type, {condition(scope, 1), operand(), {Op::None, type}}}; });
      makers.emplace_back([&] { return Expr{Op::Nonzero, type, {sparse_read(some_of(scope, 3))}}; });
      add_plain_makers(makers, scope, operand, [&] { return sparse_read(some_of(scope, 3)); });
    }
    return one_of(makers);
  }

  // Tensors.

  int new_dimension() {
    program.dimensions.emplace_back();
    return int(program.dimensions.size()) - 1;
  }

  int new_index(int dimension) {
    program.index_dimensions.push_back(dimension);
    return int(program.index_dimensions.size()) - 1;
  }

  Indices new_indices(int count) {
    Indices indices;
    while (int(indices.size()) < count) {
      const bool square = !indices.empty() && random.percent(20);
      indices.push_back(new_index(square ? program.index_dimensions[indices[0]] : new_dimension()));
    }
    return indices;
  }

  /// At most `count`, in their order.
  Indices some_of(Indices indices, size_t count) {
    while (indices.size() > count) indices.erase(indices.begin() + random.below(indices.size()));
    return indices;
  }

  std::vector<int> dimensions_of(Indices indices) const {
    for (int& index : indices) index = program.index_dimensions[index];
    return indices;
  }

  int declare(const Declaration& tensor) {
    for (const Level& level : tensor.format.levels) {
      int64_t& multiple = program.dimensions[tensor.dimensions[level.dimension]].multiple;
      multiple = std::lcm(multiple, level.block);
    }
    program.tensors.push_back(tensor);
    return int(program.tensors.size()) - 1;
  }

  Expr access(int tensor, const Indices& indices) const {
    Expr e{Op::Read, computed_as(program.tensors[tensor].type), {}, tensor};
    for (const int index : indices) e.operands.push_back(index_value(index));
    return e;
  }

  Expr read(const Indices& indices, Type stored, const Format& format) {
    return access(declare({Declaration::Input, stored, dimensions_of(indices), format}), indices);
  }

  Expr sparse_read(const Indices& indices, bool pattern = false) {
    return read(indices, pattern ? Type::Pattern : element, sparse_format(indices.size(), plain() && !pattern));
  }

  Expr gathered(int index, int dimension, bool in_range) {
    if (in_range) program.dimensions[dimension].least = 1;
    const Type stored = random.pick({Type::I32, Type::I64});
    return access(declare({Declaration::Input, stored, dimensions_of({index}), row_major(1), dimension, in_range}),
                  {index});
  }

  /// A read in which one subscript is not an index alone, or repeats another.
  Expr computed_read(Indices indices, const Indices& scope) {
    if (indices.size() < 3 && random.percent(15)) return sparse_read(joined(indices, random.pick(indices)));
    const size_t place = random.below(indices.size());
    const int index = indices[place],
              dimension = random.percent(50) ? program.index_dimensions[index] : new_dimension();
    indices[place] = new_index(dimension);
    Expr e = random.percent(70) ? sparse_read(indices) : read(indices, element, dense_format(indices.size()));
    const Op op = random.pick({Op::Add, Op::Add, Op::Subtract, Op::Subtract, Op::Multiply, Op::Divide, Op::Remainder});
    const Expr other =
        op <= Op::Subtract && random.percent(40) ? index_value(random.pick(scope)) : integer(int(1 + random.below(3)));
    e.operands[place] =
        random.percent(25) ? gathered(index, dimension, false) : Expr{op, Type::I64, {index_value(index), other}};
    return e;
  }

  Format dense_format(size_t rank) {
    return named_format(rank > 1 && random.percent(15) ? "colmajor" : "dense", int(rank));
  }

  Format sparse_format(size_t rank, bool may_pad) {
    return rank == 2 && only_csr ? named_format("csr") : generate_sparse_format(int(rank), may_pad, random);
  }

  /// Not 2:4, which would refuse most values.
  Format result_format(size_t rank) {
    for (;;)
      if (Format format = sparse_format(rank, plain()); format.name != "two_four") return format;
  }

  Group group;
  Random& random;
  const bool only_csr = random.percent(group == Group::Conversion ? 10 : 35); // where the fastest strategies apply
  Program program;
  Type element, type; // as stored, and as computed
  Semiring semiring = Semiring::None;
};

} // namespace

Program generate_program(Group group, Random& random) { return Generator(group, random).generate(); }

} // namespace sparsec::oracle
