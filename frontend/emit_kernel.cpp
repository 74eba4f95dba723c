// Translates a kernel's signature and its tensor statements. Each variable is one chain of tensor values.
#include "frontend/emit_kernel.h"

#include <algorithm>
#include <set>

#include "frontend/check_type.h"
#include "frontend/emit_control.h"
#include "frontend/emit_region.h"
#include "ir/rewriter.h"
#include "ir/text.h"

namespace sparsec::frontend {
namespace {

using ir::Opcode;
using ir::Scalar;
using ir::Val;
using ir::Vals;
using Role = Symbol::Role;

bool is_scalar_input(const Symbol& symbol) { return symbol.role == Role::Input && symbol.sizes.empty(); }

ir::Type type_of(const Symbol& symbol) {
  if (!is_scalar_input(symbol)) return ir::Type::tensor(symbol.scalar, symbol.format);
  return is_float(symbol.scalar) ? computed(symbol.scalar) : symbol.scalar;
}

auto result_of_type(const ir::Type& type) {
  return [type](const ir::Op&) { return ir::Types{type}; };
}

class KernelEmitter final : ControlEmitter {
public:
  KernelEmitter(ir::Builder& builder, Bindings& bindings, const Options& options)
      : ControlEmitter(builder, bindings), options(options) {}

  void emit_func(const Function& kernel) {
    std::vector<std::string> names, roles, declarations;
    ir::Types types;
    for (const Symbol* parameter : kernel.parameters) {
      names.push_back(parameter->name);
      roles.emplace_back(parameter->role == Role::Input ? "in" : parameter->role == Role::InOut ? "inout" : "out");
      declarations.push_back(declaration(*parameter));
      types.push_back(type_of(*parameter));
    }
    auto body = [&](const Vals& arguments) {
      bind_parameters(kernel, arguments);
      emit_block(kernel.body);
      b.location = kernel.name.location;
      Vals results;
      for (const Symbol* parameter : kernel.parameters)
        if (parameter->is_writable()) results.push_back(bindings.values.at(parameter));
      return results;
    };
    b.location = kernel.name.location;
    b.create(Opcode::Func, {},
             {{"name", kernel.name.text}, {"parameters", names}, {"roles", roles}, {"declarations", declarations}},
             {{types, body}});
  }

private:
  /// The points that a statement runs over: a box known on the host, and the indices whose ranges cut it further.
  struct Domain {
    Symbols indices;
    Vals bounds;
    Symbols ragged;
  };

  void bind(const Symbol& symbol, Val value) { bindings.values[&symbol] = value.named(symbol.name); }

  void bind_parameters(const Function& kernel, const Vals& arguments) {
    for (size_t n = 0; n < arguments.size(); ++n) bind(*kernel.parameters[n], arguments[n]);
    for (auto [name, tensor, dimension] : kernel.size_names) {
      b.location = name->location;
      bind(*name, b.create_one(Opcode::Size, {bindings.values.at(tensor)}, Scalar::I64,
                               {{"dimension", static_cast<int64_t>(dimension)}}));
    }
    Symbols ordered = kernel.parameters;
    std::ranges::stable_partition(ordered, [](const Symbol* p) { return p->sizes.empty() && p->role != Role::Result; });
    for (const Symbol* parameter : ordered) {
      b.location = parameter->location;
      Vals operands = {bindings.values.at(parameter)};
      if (is_scalar_input(*parameter)) {
        bind(*parameter, operands[0].to(parameter->scalar));
        continue;
      }
      for (Val size : bind_sizes(*parameter)) {
        operands.push_back(size);
        naturals.insert(size.value);
      }
      Opcode code = parameter->role == Role::Result ? Opcode::Output : Opcode::Input;
      bind(*parameter, b.create_one(code, operands, type_of(*parameter)));
    }
  }

  Vals bind_sizes(const Symbol& tensor) {
    Vals sizes;
    for (const Size& size : tensor.sizes) sizes.push_back(number(*size.value));
    return bindings.sizes[&tensor] = sizes;
  }

  Symbols carried(const Effects& effects) const override { return effects.assigned; }

  Val on_device(Scalar type, const std::function<Val(ExpressionEmitter&)>& compute) {
    Val blank = b.create_one(Opcode::Blank, {}, ir::Type::tensor(type, ir::dense_format(0)));
    auto body = [&](const Vals&) {
      ExpressionEmitter terms(b, bindings);
      return Vals{b.boolean(true), compute(terms)};
    };
    return b.create(Opcode::Assign, {blank}, {}, {{{}, body}}, result_of_type(blank.type()))[0];
  }

  /// A number if the host can compute it, else a tensor of rank 0.
  Val scalar(const Term& term) {
    if (!term.on_device) return ExpressionEmitter(b, bindings).number(term);
    return on_device(term.type.scalar, [&](ExpressionEmitter& terms) { return terms.number(term); });
  }

  Val to_host(Val value) {
    return value.type().is_tensor() ? b.create_one(Opcode::Item, {value}, value.scalar()) : value;
  }

  Val number(const Term& term) override {
    if (term.kind == Term::Kind::Convert && term.operands[0]->kind == Term::Kind::Variable)
      return number(*term.operands[0]).to(term.target);
    if (term.kind == Term::Kind::Variable) return to_host(bindings.values.at(term.symbol)).to(term.type.scalar);
    return to_host(scalar(term));
  }

  Val natural(Val value) { return naturals.contains(value.value) ? value : max(value, 0); }

  void emit_simple(const Statement& statement) override {
    if (const auto* let = std::get_if<statements::Let>(&statement.form)) {
      bind(*let->symbol, let->indices.empty() ? scalar(*let->value) : define(*let));
    } else if (const auto* declare = std::get_if<statements::Declare>(&statement.form)) {
      const Symbol& variable = *declare->symbol;
      bind(variable, b.create_one(Opcode::Blank, bind_sizes(variable), type_of(variable)));
    } else if (const auto* assignment = std::get_if<statements::Assign>(&statement.form)) {
      bind(*assignment->destination, assign(*assignment));
    } else if (std::holds_alternative<statements::Directive>(statement.form)) {
      RegionEmitter(b, bindings, options.bounds_checks).emit_target(statement, [&](const Term& term) {
        return number(term);
      });
    }
  }

  /// A range that depends on another index runs up to `limit` instead.
  Domain domain_of(const Symbols& indices, const std::function<Val(const Symbol*)>& limit) {
    Domain domain{indices};
    for (const Symbol* index : indices) {
      bool is_ragged = mentions(index->low, indices) || mentions(index->high, indices);
      if (is_ragged) domain.ragged.push_back(index);
      domain.bounds.push_back(index->low && !is_ragged ? number(*index->low) : b.i64(0));
      domain.bounds.push_back(!index->low ? bindings.sizes.at(index->tensor)[index->dimension]
                              : is_ragged ? limit(index)
                                          : number(*index->high));
    }
    return domain;
  }

  Val within(const Symbol& index, ExpressionEmitter& terms) {
    Val at = bindings.values.at(&index), from_low = terms.number(*index.low) <= at;
    return from_low & (at < terms.number(*index.high));
  }

  /// A region over the domain. `body` is told whether the point is within the ragged ranges.
  ir::RegionSpec over(const Domain& domain, const std::function<Vals(ExpressionEmitter&, Val)>& body) {
    return {ir::Types(domain.indices.size(), Scalar::I64), [this, &domain, body](const Vals& arguments) {
              ExpressionEmitter terms(b, bindings);
              terms.bind_indices(domain.indices, domain.bounds, arguments);
              Val inside = b.boolean(true);
              for (const Symbol* index : domain.ragged) inside = inside & within(*index, terms);
              return body(terms, inside);
            }};
  }

  Val define(const statements::Let& let) {
    Domain domain = domain_of(let.indices, [&](const Symbol* index) { return number(*index->high); });
    Vals sizes;
    for (size_t n = 0; n < let.indices.size(); ++n) {
      if (let.indices[n]->low)
        for (size_t side : {2 * n, 2 * n + 1}) domain.bounds[side] = natural(domain.bounds[side]);
      sizes.push_back(domain.bounds[2 * n + 1]);
    }
    bindings.sizes[let.symbol] = sizes;
    auto body = [&](ExpressionEmitter& terms, Val inside) {
      auto [present, value] = terms.emit(*let.value);
      return Vals{inside & present, value};
    };
    return b.create(Opcode::Define, domain.bounds, {}, {over(domain, body)}, result_of_type(type_of(*let.symbol)))[0];
  }

  /// Fails the call if a ragged range leaves the dimension that the domain clips it to.
  void check_ragged(const Domain& domain, const Symbol& index, const Symbol& destination) {
    auto earlier = std::ranges::find(domain.indices, &index) - domain.indices.begin();
    Domain outer{Symbols(domain.indices.begin(), domain.indices.begin() + earlier),
                 Vals(domain.bounds.begin(), domain.bounds.begin() + 2 * earlier),
                 Symbols(domain.ragged.begin(), std::ranges::find(domain.ragged, &index))};
    auto leaves = [&](ExpressionEmitter& terms, Val inside) {
      Val low = terms.number(*index.low), high = terms.number(*index.high);
      Val nonempty = inside & (low < high), below = low < 0;
      return Vals{b.boolean(true), nonempty & (below | (high > domain.bounds[2 * earlier + 1]))};
    };
    ir::RegionSpec either{{Scalar::Bool, Scalar::Bool}, [](const Vals& x) { return Vals{x[0] | x[1]}; }};
    Val strays = on_device(Scalar::Bool, [&](ExpressionEmitter&) {
      return b.create(Opcode::Reduce, outer.bounds, {}, {over(outer, leaves), either},
                      [](const ir::Op& op) { return yielded_types(op); })[1];
    });
    b.if_(to_host(strays), [&] { fail(concat("the range of '", index.name, "' leaves '", destination.name, "'")); });
  }

  Val assign(const statements::Assign& assignment) {
    const Symbol& destination = *assignment.destination;
    Domain domain = domain_of(assignment.indices, [&](const Symbol* index) {
      auto subscript = std::ranges::find(assignment.subscripts, index, &Term::symbol);
      return bindings.sizes.at(&destination)[subscript - assignment.subscripts.begin()];
    });
    for (const Symbol* index : domain.ragged) check_ragged(domain, *index, destination);
    bool scatters = assignment.scatter.value != nullptr;
    auto body = [&](ExpressionEmitter& terms, Val inside) {
      Maybe stored = terms.emit(*assignment.value);
      if (destination.scalar == Scalar::Pattern) stored = {stored.value, b.boolean(true)};
      else if (!scatters && !destination.is_sparse()) stored = {b.boolean(true), ExpressionEmitter::or_zero(stored)};
      bool narrows = !scatters && destination.scalar != Scalar::Pattern;
      Vals yielded = {inside & stored.present, narrows ? stored.value.to(destination.scalar) : stored.value};
      for (const Term* subscript : assignment.subscripts) {
        auto [present, at] = terms.emit(*subscript);
        // A scatter skips a term whose subscript is absent. An assignment to no place fails the call.
        if (scatters) yielded[0] = yielded[0] & present;
        yielded.push_back(scatters ? at : b.select(present, at, b.i64(-1)));
      }
      return yielded;
    };
    Vals operands = {bindings.values.at(&destination)};
    operands.insert(operands.end(), domain.bounds.begin(), domain.bounds.end());
    ExpressionEmitter outside(b, bindings);
    std::vector<ir::RegionSpec> regions = {over(domain, body)};
    if (scatters) regions.push_back(outside.combine_region(assignment.scatter));
    ir::Attributes attributes;
    if (destination.is_sparse() && destination.role == Role::InOut) attributes.set("keeps_pattern", 1);
    return b.create(scatters ? Opcode::Scatter : Opcode::Assign, operands, attributes, regions,
                    result_of_type(operands[0].type()))[0];
  }

  const Options& options;
  std::set<const ir::Value*> naturals; // the sizes of parameters, which are not negative
};

} // namespace

void emit_kernels(const Program& program, const Options& options, ir::Module& module, ir::Diagnostics& diagnostics) {
  Bindings bindings;
  try {
    ir::Builder builder(module, *module.body);
    for (const Function* kernel : program.kernels) KernelEmitter(builder, bindings, options).emit_func(*kernel);
    ir::remove_dead_code(*module.body);
  } catch (const TooLarge& limit) {
    diagnostics.error(limit.location, limit.message);
  }
}

} // namespace sparsec::frontend
