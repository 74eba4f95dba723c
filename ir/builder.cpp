// Creating ops: folding, reuse and placement, then the conveniences on top.
#include "ir/builder.h"

#include <algorithm>

#include "ir/fold.h"

namespace sparsec::ir {
namespace {

std::unique_ptr<Op> make_op(Opcode code, Location location, const Vals& operands, Attributes attributes) {
  auto op = std::make_unique<Op>();
  op->code = code;
  op->location = location;
  op->attributes = std::move(attributes);
  op->operands.reserve(operands.size());
  for (const Val operand : operands) op->operands.push_back(operand.value);
  return op;
}

/// Blind to the order of operands, so that `a + b` finds `b + a`.
size_t hash_of(Opcode code, const Vals& operands) {
  auto hash = size_t(code);
  for (const Val operand : operands) hash += std::hash<Value*>()(operand.value) * 0x9e3779b97f4a7c15U;
  return hash;
}

bool is_equal(const Op& op, Opcode code, const Vals& operands, const Types& results, const Attributes& attributes) {
  if (op.code != code || op.result()->type != results[0] || op.attributes != attributes) return false;
  if (std::ranges::equal(op.operands, operands, {}, {}, &Val::value)) return true;
  return op.has(Commutes) && op.operands[0] == operands[1].value && op.operands[1] == operands[0].value;
}

Attributes attributes_of(const Access& access) {
  Attributes attributes;
  if (access.constant) attributes.set("constant", 1);
  if (access.streaming) attributes.set("streaming", 1);
  if (access.aligned) attributes.set("aligned", 1);
  return attributes;
}

Scalar without_sign(Scalar scalar) {
  return is_signed(scalar) ? Scalar(int(scalar) - int(Scalar::I8) + int(Scalar::U8)) : scalar;
}

Val apply_unsigned(Opcode code, Val a, Val b) {
  if (a.is(0) || b.is(1)) return a.builder->apply(code, {a, b});
  const Scalar scalar = without_sign(a.scalar());
  return a.builder->apply(code, {a.to(scalar), b.to(scalar)}).to(a.scalar());
}

} // namespace

std::optional<int64_t> Val::known() const {
  if (!value->constant || !type().is_number() || !(is_integer(scalar()) || scalar() == Scalar::Bool)) return {};
  return value->constant->integer;
}

Val Val::to(Scalar element) const {
  return element == scalar() ? *this : builder->create_one(Opcode::Convert, {*this}, type().with(element));
}

Val Val::named(std::string_view name) const {
  if (!value->constant && value->name.empty()) value->name = name;
  return *this;
}

Val Val::operator[](Val index) const { return builder->load(*this, index, {.constant = true}); }

Builder::Builder(Module& module, Region& region) : module(module) { scopes.push_back({&region, false}); }

size_t Builder::host_scope() const {
  const auto device = std::ranges::find(scopes, true, &Scope::leaves_host);
  return size_t(device - scopes.begin()) - 1;
}

bool Builder::is_on_host(Val value) const {
  const Region* home = value.value->home();
  return std::none_of(scopes.begin() + long(host_scope()) + 1, scopes.end(),
                      [&](const Scope& scope) { return scope.region == home; });
}

void Builder::on_host(const std::function<void()>& body) {
  const auto first = scopes.begin() + long(host_scope()) + 1;
  std::vector<Scope> device(std::make_move_iterator(first), std::make_move_iterator(scopes.end()));
  scopes.erase(first, scopes.end());
  body();
  std::ranges::move(device, std::back_inserter(scopes));
}

Vals Builder::results_of(const Op& op) {
  Vals results;
  results.reserve(op.results.size());
  for (const auto& result : op.results) results.push_back(wrap(result.get()));
  return results;
}

Vals Builder::create(Opcode code, const Vals& operands, const Types& results, Attributes attributes) {
  const unsigned traits = info(code).traits;
  if ((traits & Commutes) && operands[0].value->constant && !operands[1].value->constant)
    return create(code, {operands[1], operands[0]}, results, std::move(attributes));
  if ((traits & Pure) && results.size() == 1)
    if (const Val folded = fold(*this, code, operands, results[0], attributes); folded.exists()) return {folded};
  if (code == Opcode::Load && operands[2].is(0)) return {zero(results[0])};
  if (code == Opcode::Store && operands[2].is(0)) return {};

  const bool reusable = (traits & Pure) || (code == Opcode::Load && attributes.has("constant"));
  const size_t hash = reusable ? hash_of(code, operands) : 0;
  if (reusable)
    for (auto scope = scopes.rbegin(); scope != scopes.rend(); ++scope)
      for (auto [at, end] = scope->reusable.equal_range(hash); at != end; ++at)
        if (is_equal(*at->second, code, operands, results, attributes)) return results_of(*at->second);

  // Pointers stay whole until the kernel, so that its parameters do not alias.
  auto is_host_number = [&](Val operand) { return operand.type().is_number() && is_on_host(operand); };
  // A number widened from 32 bits is widened on the device, which then knows that its upper half is zero.
  const bool widens =
      code == Opcode::Convert && operands[0].scalar() == Scalar::U32 && results[0].scalar == Scalar::U64;
  const bool hoisted = (traits & Pure) && !(traits & Positional) && !widens && results[0].is_number() &&
                       !results[0].is_vector() && std::ranges::all_of(operands, is_host_number);
  Scope& scope = hoisted ? scopes[host_scope()] : scopes.back();
  Op& op = scope.region->append(make_op(code, location, operands, std::move(attributes)));
  for (const Type& type : results) op.add_result(type);
  if (reusable) scope.reusable.emplace(hash, &op);
  return results_of(op);
}

Val Builder::create_one(Opcode code, const Vals& operands, const Type& result, Attributes attributes) {
  return create(code, operands, Types{result}, std::move(attributes))[0];
}

Vals Builder::create(Opcode code, const Vals& operands, Attributes attributes, const std::vector<RegionSpec>& regions,
                     const std::function<Types(const Op&)>& results) {
  const Location own_location = location;
  std::unique_ptr<Op> op = make_op(code, location, operands, std::move(attributes));
  op->parent = scopes.back().region;
  const bool leaves_host = (op->has(Statement) || op->has(Device)) && !op->has(Isolated);
  for (const RegionSpec& spec : regions) {
    Region& region = op->add_region();
    Vals arguments;
    for (const Type& type : spec.arguments) arguments.push_back(wrap(region.add_argument(type)));
    scopes.push_back({&region, leaves_host});
    const Vals yielded = spec.body(arguments);
    location = own_location;
    if (code != Opcode::DeviceModule) region.append(make_op(Opcode::Yield, location, yielded, {}));
    scopes.pop_back();
  }
  if (results)
    for (const Type& type : results(*op)) op->add_result(type);
  return results_of(scopes.back().region->append(std::move(op)));
}

Val Builder::integer(const Type& type, int64_t value) { return wrap(module.constant(type, {value, double(value)})); }

Val Builder::real(const Type& type, double value) {
  const Val exact = wrap(module.constant(type.with(Scalar::F64), {0, value}));
  return exact.to(type.scalar);
}

Val Builder::apply(Opcode code, Vals operands) {
  using enum Opcode;
  int lanes = 1;
  for (const Val operand : operands) lanes = std::max<int>(lanes, operand.type().lanes);
  for (Val& operand : operands)
    if (code != Select || &operand != operands.data()) operand = splat(operand, lanes);
  Scalar scalar = operands.back().scalar();
  if (code == Eq || code == Ne || code == Lt || code == Le) scalar = Scalar::Bool;
  if (code == Abs || code == Re || code == Im) scalar = real_part(scalar);
  if (code == Complex) scalar = scalar == Scalar::F32 ? Scalar::C64 : Scalar::C128;
  return create_one(code, operands, Type::vector(scalar, lanes));
}

Val Builder::select(Val condition, Val yes, Val no) {
  if (!yes.type().is_number()) return create_one(Opcode::Select, {condition, yes, no}, yes.type());
  return apply(Opcode::Select, {condition, yes, no});
}

Vals Builder::select(Val condition, const Vals& yes, const Vals& no) {
  Vals chosen;
  for (size_t n = 0; n < yes.size(); ++n) chosen.push_back(select(condition, yes[n], no[n]));
  return chosen;
}

Val Builder::splat(Val value, int lanes) {
  if (value.type().lanes == lanes) return value;
  return create_one(Opcode::Vector, {value}, Type::vector(value.scalar(), lanes));
}

Val Builder::vector(const Vals& elements) {
  if (std::ranges::all_of(elements, [&](Val element) { return element.same(elements[0]); }))
    return splat(elements[0], int(elements.size()));
  return create_one(Opcode::Vector, elements, Type::vector(elements[0].scalar(), int(elements.size())));
}

Val Builder::extract(Val vector, int at, int lanes) {
  if (!vector.type().is_vector()) return vector;
  return create_one(Opcode::Extract, {vector}, Type::vector(vector.scalar(), lanes), {{"at", at}});
}

Val Builder::offset(Val pointer, Val index) { return create_one(Opcode::Offset, {pointer, index}, pointer.type()); }

Val Builder::offset_bytes(Val pointer, Val bytes) {
  return create_one(Opcode::Offset, {pointer, bytes}, pointer.type(), {{"bytes", 1}});
}

Val Builder::load(Val pointer, Val index, const Access& access) {
  const Val mask = access.mask.exists() ? access.mask : boolean(true);
  return create_one(Opcode::Load, {pointer, index, mask}, Type::vector(pointer.scalar(), access.lanes),
                    attributes_of(access));
}

void Builder::store(Val pointer, Val index, Val value, const Access& access) {
  const Val mask = access.mask.exists() ? access.mask : boolean(true);
  create(Opcode::Store, {pointer, index, mask, value}, Types{}, attributes_of(access));
}

Val Builder::atomic(std::string_view kind, Val pointer, Val index, Val value) {
  return create_one(Opcode::Atomic, {pointer, index, value}, value.type(), {{"kind", std::string(kind)}});
}

Val Builder::local(Scalar element, int64_t count, Space space) {
  return create_one(Opcode::Local, {}, Type::pointer(element, space), {{"count", count}});
}

void Builder::if_(Val condition, const std::function<void()>& yes, const std::function<void()>& no) {
  auto branch = [](const std::function<void()>& body) {
    return [&body] {
      if (body) body();
      return Vals{};
    };
  };
  choose(condition, branch(yes), branch(no));
}

Vals Builder::choose(Val condition, const std::function<Vals()>& yes, const std::function<Vals()>& no) {
  if (condition.known()) return condition.is(1) ? yes() : no();
  return create(Opcode::If, {condition}, {},
                {{{}, [&](const Vals&) { return yes(); }}, {{}, [&](const Vals&) { return no(); }}},
                [](const Op& op) { return yielded_types(op); });
}

void Builder::for_(Val low, Val high, Val step, const std::function<void(Val)>& body) {
  for_(low, high, step, {}, [&](Val index, const Vals&) {
    body(index);
    return Vals{};
  });
}

Vals Builder::for_(Val low, Val high, Val step, const Vals& initial, const std::function<Vals(Val, const Vals&)>& body,
                   int unroll) {
  if (low.same(high) || (low.known() && high.known() && (high <= low).is(1))) return initial;
  const Types carried = types_of(initial);
  const Body region = [&](const Vals& arguments) { return body(arguments[0], slice(arguments, 1)); };
  return create(Opcode::For, joined({low, high, step}, initial),
                unroll > 1 ? Attributes{{"unroll", unroll}} : Attributes{},
                {{types_of(joined({low}, initial)), region}}, [&](const Op&) { return Types(carried); });
}

Vals Builder::while_(const Vals& initial, const std::function<Val(const Vals&)>& condition, const Body& body) {
  const Types carried = types_of(initial);
  const Body test = [&](const Vals& arguments) { return Vals{condition(arguments)}; };
  return create(Opcode::While, initial, {}, {{carried, test}, {carried, body}},
                [&](const Op&) { return Types(carried); });
}

void Builder::fail(std::string message, const Vals& numbers) {
  create(Opcode::Fail, numbers, Types{}, {{"message", std::move(message)}});
}

Val Builder::alloc(Scalar element, Val count) {
  return create_one(Opcode::Alloc, {resize(count, Scalar::I64)}, Type::pointer(element));
}

Vals Builder::memo(Val tensor, std::string key, const Vals& parameters, const std::function<Vals()>& body) {
  return create(Opcode::Memo, joined({tensor}, parameters), {{"key", std::move(key)}},
                {{{}, [&](const Vals&) { return body(); }}}, [](const Op& op) { return yielded_types(op); });
}

void Builder::map(Val count, std::string purpose, const std::function<void(Val)>& body) {
  const Body region = [&](const Vals& point) {
    body(point[0]);
    return Vals{};
  };
  create(Opcode::Map, {resize(count, Scalar::I64)}, {{"purpose", std::move(purpose)}}, {{{Scalar::I64}, region}});
}

void Builder::launch(const Grid& grid, std::string schedule, const std::function<void()>& body) {
  Attributes attributes{{"threads", grid.threads}, {"schedule", std::move(schedule)}};
  if (grid.min_blocks > 0) attributes.set("min_blocks", grid.min_blocks);
  const Body region = [&](const Vals&) {
    body();
    return Vals{};
  };
  const Vals sizes{resize(grid.blocks, Scalar::I64), grid.slices.exists() ? resize(grid.slices, Scalar::I64) : i64(1)};
  create(Opcode::Launch, sizes, std::move(attributes), {{{}, region}});
}

Val Builder::shuffle(Val value, Val lane, Val width) {
  if (value.value->constant || width.is(1)) return value;
  return create_one(Opcode::Shuffle, {value, lane, width}, value.type());
}

Val Builder::shuffle_xor(Val value, Val distance) {
  return value.value->constant ? value : create_one(Opcode::ShuffleXor, {value, distance}, value.type());
}

Types yielded_types(const Op& op, size_t n) {
  Types types;
  for (const Value* value : op.region(n).yielded()) types.push_back(value->type);
  return types;
}

Types types_of(const Vals& values) {
  Types types;
  for (const Val value : values) types.push_back(value.type());
  return types;
}

Vals joined(Vals first, const Vals& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Vals slice(const Vals& values, size_t from, size_t count) {
  const auto first = values.begin() + long(from);
  return {first, first + long(std::min(count, values.size() - from))};
}

Val quotient(Val a, Val b) { return apply_unsigned(Opcode::Div, a, b); }
Val remainder(Val a, Val b) { return apply_unsigned(Opcode::Rem, a, b); }
Val ceil_div(Val a, Val b) { return quotient(a + (b - 1), b); }

Val resize(Val natural, Scalar to) {
  const bool widens = byte_size(to) > byte_size(natural.scalar());
  return widens ? natural.to(without_sign(natural.scalar())).to(to) : natural.to(to);
}

} // namespace sparsec::ir
