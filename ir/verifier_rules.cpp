// The rule of each op. Each has the name that ir/ops.def gives it, and follows the comment there.
#include "ir/verifier_rules.h"

#include <algorithm>

#include "ir/target.h"
#include "ir/verifier_signature.h"
#include "ir/verifier_types.h"

namespace sparsec::ir {
namespace {

using namespace type_classes;
using Types = std::vector<Type>;

constexpr int64_t most_threads = 1024;
constexpr int64_t most_local_bytes = int64_t{1} << 24;

int bytes_of(const Type& t) { return t.is_pointer() ? 8 : byte_size(t.scalar) * t.lanes; }

/// What a statement reads from a tensor or gives to it.
Scalar element_of(const Type& tensor) { return tensor.scalar == Pattern ? Bool : tensor.scalar; }

Type coordinates_of(const Format& format, const Level& level) {
  return Type::pointer(level.kind == LevelKind::TwoOfFour ? U8 : format.index);
}

class Rules : public Signature {
public:
  Rules(const Module& module, const Op& op, Place place) : Signature(op), module(module), place(place) {}

  // Arithmetic.

  template <int count> void arithmetic() { results.take(alike(a_computed, count)); }
  template <int count> void ordered() { results.take(alike(a_real, count)); }
  template <int count> void bitwise() { results.take(alike(some_bits, count)); }
  template <int count> void integral() { results.take(alike(an_integer, count)); }
  template <int count> void floating() { results.take(alike(a_float, count)); }
  void analytic() { results.take(operands.take(an_inexact)); }
  void equality() { results.take(alike(a_comparable, 2).with(Bool)); }
  void comparison() { results.take(alike(a_real, 2).with(Bool)); }
  void complex_part() { results.take(real_part(operands.take(a_complex).scalar)); }

  void magnitude() {
    const Type& type = operands.take(a_computed);
    results.take(type.with(real_part(type.scalar)));
  }

  void from_parts() { operands.take(real_part(results.take(a_complex).scalar), 2); }

  void select() {
    const Type& condition = operands.take(a_bool);
    const Type& type = alike(a_datum, 2);
    require(!condition.is_vector() || condition.lanes == type.lanes, "needs a condition for each lane, or one for all");
    results.take(type);
  }

  void convert() {
    const Type& from = operands.take(a_number);
    require(results.take(a_number).lanes == from.lanes, "must keep the number of lanes");
  }

  void bitcast() {
    const Type& from = operands.take(a_datum);
    const Type& to = results.take(a_datum);
    require(bytes_of(from) == bytes_of(to), "needs types of one size");
  }

  void vector() {
    const Type& type = results.take(a_vector);
    operands.take(type.scalar, operands.left() == 1 ? 1 : type.lanes);
  }

  void extract() {
    const Type& whole = operands.take(a_vector);
    const Type& part = results.take(a_number);
    require(part.scalar == whole.scalar && part.lanes <= whole.lanes, "must give lanes of its operand");
    integer("at", 0, whole.lanes - part.lanes);
  }

  // Structure.

  void func() {
    symbol();
    Types types = arguments(0).take_rest(a_scalar_or_tensor), written;
    for (std::string_view key : {"parameters", "roles", "declarations"})
      require(list(key).size() == types.size(), "needs one of its '", key, "' for each parameter");
    const std::vector<std::string>& roles = list("roles");
    for (size_t n = 0; n < types.size(); ++n) {
      if (roles[n] == "in") continue;
      require(roles[n] == "inout" || roles[n] == "out", "has the role '", roles[n], "', not in, inout or out");
      require(types[n].is_tensor(), "writes parameter ", n, ", which must then be a tensor");
      written.push_back(types[n]);
    }
    if (yielded(0).left() > 0) yielded(0).take(written).end();
  }

  void yield() {
    while (operands.left() > 0) operands.take(anything);
  }

  void branches() {
    operands.take(Bool);
    Types types = results.take_rest(anything);
    region(0, {}, types);
    region(1, {}, types);
  }

  void counted() {
    const Type& index = alike(an_index, 3);
    Types carried = operands.take_rest(anything);
    arguments(0).take(index).take(carried).end();
    yielded(0).take(carried).end();
    results.take(carried);
    if (has("unroll")) integer("unroll", 0, INT32_MAX);
  }

  void while_loop() {
    Types carried = operands.take_rest(anything);
    region(0, carried, {Bool});
    region(1, carried, carried);
    results.take(carried);
  }

  void fail() {
    const std::string& message = text("message");
    if (place != Place::Host) return;
    for (size_t at = message.find("{}"); at != std::string::npos; at = message.find("{}", at + 2)) operands.take(I64);
  }

  // The tensor stage.

  void declared() {
    in_host_code();
    results.take(tensor_and_sizes());
    flag("uninitialized");
    const Value& parameter = *op.operands[0];
    require(parameter.region && parameter.region->parent->code == Opcode::Func, "needs a parameter of the func");
    std::vector<std::string> roles = parameter.region->parent->attributes.list("roles");
    bool is_out = parameter.index < roles.size() && roles[parameter.index] == "out";
    require(is_out == (op.code == Opcode::Output), is_out ? "cannot take" : "needs", " an out parameter");
  }

  void blank() {
    in_host_code();
    operands.take(I64, results.take(a_tensor).format->rank);
    flag("uninitialized");
  }

  void assign() {
    const Format& first = *Values(operands).take(a_tensor).format;
    Types destinations = operands.take_while(a_tensor);
    Values yields = points();
    for (const Type& destination : destinations) {
      require(destinations.size() == 1 || (destination.format->is_dense() && destination.format->rank == first.rank),
              "can have several destinations only if they are dense and of one rank");
      yields.take(element_of(destination));
    }
    yields.take(I64, first.rank).end();
    require(!flag("keeps_pattern") || !first.is_dense(), "can keep only the pattern of a sparse tensor");
    if (results.left() > 0) results.take(destinations);
  }

  void scatter() {
    const Type& destination = operands.take(a_tensor);
    Values yields = points();
    const Type& term = yields.take(a_scalar);
    yields.take(I64, destination.format->rank).end();
    combines(1, {term});
    if (results.left() > 0) results.take(destination);
  }

  void define() {
    const Type& tensor = results.take(a_tensor);
    points().take(tensor.scalar).end();
    require(tensor.format->is_dense() && tensor.format->rank == std::ssize(op.region().arguments),
            "must give a dense tensor with a dimension for each index");
  }

  void item() {
    in_host_code();
    const Type& tensor = operands.take(a_tensor);
    require(tensor.format->rank == 0, "needs a tensor of rank 0");
    results.take(tensor.scalar);
  }

  void read() {
    in_statement();
    const Type& tensor = operands.take(a_tensor);
    operands.take(Bool).take(I64, tensor.format->rank);
    results.take(Bool).take(element_of(tensor));
  }

  void reduce() {
    in_statement();
    Types terms = points().take_rest(a_scalar);
    combines(1, terms);
    results.take(Bool).take(terms);
  }

  void applied() {
    text("name");
    Types given = operands.take_rest(a_scalar);
    region(0, given, results.take_rest(a_scalar));
  }

  // The host side.

  void tensor_number() {
    const Format& format = *operands.take(a_tensor).format;
    if (op.code == Opcode::Size) integer("dimension", 0, format.rank - 1);
    else level_of(format);
    results.take(I64);
  }

  void tensor_array() {
    const Type& tensor = operands.take(a_tensor);
    const Format& format = *tensor.format;
    if (op.code == Opcode::Values) {
      require(tensor.scalar != Pattern, "needs a tensor that has values");
      results.take(Type::pointer(tensor.scalar));
    } else if (op.code == Opcode::Positions) {
      require(level_of(format).has_positions(), "needs a level that has positions");
      results.take(Type::pointer(format.index));
    } else {
      const Level& level = level_of(format);
      require(level.has_coordinates(), "needs a level that has coordinates");
      results.take(coordinates_of(format, level));
    }
  }

  void temporary() { results.take(a_tensor); }
  void release() { operands.take(a_tensor); }
  void shape() { tensor_and_sizes(); }
  void move() { alike(a_tensor, 2); }

  void share() {
    const Format& format = *operands.take(a_tensor).format;
    require(*operands.take(a_tensor).format == format, "needs two tensors of one format");
  }

  void adopt() {
    const Type& tensor = tensor_and_sizes();
    auto array = [&](bool exists, const Type& type) {
      if (exists) operands.take(type);
      else operands.take(a_global);
    };
    for (const Level& level : tensor.format->levels) {
      operands.take(I64);
      array(level.has_positions(), Type::pointer(tensor.format->index));
      array(level.has_coordinates(), coordinates_of(*tensor.format, level));
    }
    array(tensor.scalar != Pattern, Type::pointer(tensor.scalar));
  }

  void memo() {
    text("key");
    operands.take(a_tensor);
    operands.take(I64, operands.left());
    region(0, {}, results.take_rest(a_memo_result));
  }

  void alloc() {
    operands.take(I64);
    results.take(a_global);
  }

  void free() { operands.take(a_global); }
  void zero() { arrays_and_count(a_global, 1); }
  void copy() { arrays_and_count(a_global, 2); }
  void fetch() { results.take(arrays_and_count(a_global, 1).scalar); }
  void host_number() { results.take(I64); }
  void fault_word() { results.take(Type::pointer(I32)); }

  void fault_code() {
    text("message");
    results.take(I32);
  }

  // Memory.

  void offset() {
    results.take(operands.take(a_pointer));
    operands.take(an_index);
    flag("bytes");
  }

  void load() {
    masked_access(results);
    flag("constant");
  }

  void store() { masked_access(operands); }
  void prefetch() { address(); }

  void atomic() {
    Scalar element = address();
    operands.take(element);
    results.take(element);
    const std::string& kind = text("kind");
    bool is_bitwise = kind == "and" || kind == "or" || kind == "xor";
    require(is_bitwise || kind == "add" || kind == "min" || kind == "max" || kind == "exchange", "has no kind '", kind,
            "'");
    require(is_integer(element) || (is_float(element) && !is_bitwise) || (is_complex(element) && kind == "add"),
            "cannot ", kind, " ", spelling(element));
  }

  void update() {
    Scalar element = address();
    region(0, {element}, {element});
    results.take(element);
  }

  void call() {
    in_device_code();
    symbol("callee");
    flag("spmd_amenable");
    while (operands.left() > 0) operands.take(operands.next_is(a_pointer) ? a_pointer : a_scalar);
    if (results.left() > 0) results.take(a_scalar);
  }

  void local() {
    in_device_code();
    integer("count", 1, most_local_bytes / byte_size(results.take(a_local).scalar));
  }

  // The parallel stage.

  void map() {
    operands.take(I64);
    optional_text("purpose");
    region(0, {I64}, {});
  }

  void segments() {
    Types folds = operands.take(I64, 3).take_while(a_scalar);
    if (operands.left() > 0) operands.take(a_tensor);
    optional_text("layout");
    const Type& position = arguments(0).take(a_position);
    region(0, {position}, {position});
    arguments(1).take(position, 2).take(I64).end();
    yielded(1).take(Bool).take(folds).end();
    combines(2, folds);
    arguments(3).take(position).take(I64).take(folds).end();
    yielded(3).end();
  }

  void fold_lanes() {
    const Op& outer = *op.parent->parent;
    require(outer.code == Opcode::Segments && op.parent == &outer.region(1),
            "must be directly in a term of 'segments'");
    require(outer.operands.size() <= 3 || outer.operands[3]->type.is_tensor(),
            "must be in a 'segments' that has no identities");
    require(std::ranges::count(op.parent->ops, op.code, &Op::code) == 1, "must be the only one in its term");
    Types folds = operands.take(I64).take_rest(a_scalar);
    require(op.operands[0]->home() != op.parent, "needs a width that is known on the host");
    arguments(0).take(I64).end();
    yielded(0).take(Bool).take(folds).end();
    combines(1, folds);
    results.take(folds);
  }

  void scan() { arrays_and_count(some_integers, 1); }

  void sort() {
    operands.take(some_keys);
    operands.take(some_payloads);
    operands.take(I64, 2);
  }

  // The device stage.

  void launch() {
    operands.take(I64, 2);
    launch_attributes();
    region(0, {}, {});
  }

  void device_module() { arguments(0).end(); }

  void kernel() {
    symbol();
    text("function");
    launch_attributes();
    arguments(0).take_rest(a_parameter);
    yielded(0).end();
  }

  void dispatch() {
    const std::string& name = text("kernel");
    const Op* kernel = module.find_symbol(name);
    require(kernel && kernel->code == Opcode::Kernel && kernel->parent == module.kernels(), "names '", name,
            "', which is no kernel");
    operands.take(I64, 2);
    for (const auto& parameter : kernel->region().arguments) operands.take(parameter->type);
  }

  void thread_number() { results.take(I32); }
  void barrier() {
    if (op.code == Opcode::Barrier && has("threads")) integer("threads", 1, most_threads);
  }

  void grid_number() {
    integer("axis", 0, 1);
    results.take(I32);
  }

  void shuffle() {
    shuffle_xor();
    operands.take(I32);
  }

  void shuffle_xor() {
    results.take(operands.take(a_number));
    operands.take(I32);
  }

  void vote() {
    operands.take(Bool);
    results.take(Bool);
  }

  void ballot() {
    operands.take(Bool);
    int bits = 8 * bytes_of(results.take(a_lane_mask));
    require(!target() || bits >= target()->warp_size, "needs a result with a bit for each lane of ", module.target);
  }

  // Target regions.

  void offload() {
    Types written = operands.take_while(a_tensor);
    operands.take(I64, 2);
    flag("teams");
    if (has("threads")) integer("threads", 1, most_threads);
    mode_attributes();
    region(0, {}, {});
    if (results.left() > 0) results.take(written);
  }

  void parallel() {
    in_target_region();
    operands.take(I64);
    flag("alone");
    region(0, {}, {});
  }

  void shared_loop() {
    in_target_region();
    operands.take(I64, 3);
    for (std::string_view key : {"teams", "threads", "alone"}) flag(key);
    region(0, {I64}, {});
  }

  void team_barrier() { in_target_region(); }

  void query() {
    in_target_region();
    const std::string& what = text("what");
    require(what == "team" || what == "teams" || what == "thread" || what == "threads", "cannot ask for '", what, "'");
    results.take(I32);
  }

  void combine() {
    in_target_region();
    Scalar element = operands.take(a_pointer).scalar;
    operands.take(element, 2);
    flag("teams");
    combines(0, {element});
  }

  void guard() {
    in_target_region();
    region(0, {}, results.take_rest(a_scalar));
  }

  void elements() {
    in_target_region();
    results.take(Type::pointer(operands.take(a_tensor).scalar));
  }

  void locate() {
    subscripted(Bool);
    results.take(Bool).take(I64);
  }

  void entries() {
    along_innermost(subscripted(Bool));
    results.take(I64, 2);
  }

  void entry() {
    along_innermost(subscripted(I64));
    results.take(Bool).take(I64, 2);
  }

private:
  void in_target_region() const {
    const Op* outer = op.parent->parent;
    while (outer->code != Opcode::Offload && outer->parent->parent) outer = outer->parent->parent;
    require(outer->code == Opcode::Offload, "must be in an 'omp.target'");
  }

  /// Takes a tensor, one operand of this type, and the subscripts.
  const Format& subscripted(const Type& second) {
    in_target_region();
    const Format& format = *operands.take(a_tensor).format;
    operands.take(second).take(I64, format.rank);
    return format;
  }

  void along_innermost(const Format& format) {
    require(!format.is_dense(), "needs a sparse tensor");
    integer("dimension", format.levels.back().dimension, format.levels.back().dimension);
  }

  const Target* target() const { return find_target(module.target); }
  void in_host_code() const { require(place == Place::Host, "must be in host code"); }
  void in_statement() const { require(place == Place::Statement, "must be in a tensor statement"); }
  void in_device_code() const { require(place == Place::Device, "must be in device code"); }

  /// Takes `count` operands of one type.
  const Type& alike(const TypeClass& kind, int count) {
    const Type& type = operands.take(kind);
    operands.take(type, count - 1);
    return type;
  }

  const Type& arrays_and_count(const TypeClass& kind, int arrays) {
    const Type& type = alike(kind, arrays);
    operands.take(I64);
    return type;
  }

  const Type& tensor_and_sizes() {
    const Type& tensor = operands.take(a_tensor);
    operands.take(I64, tensor.format->rank);
    return tensor;
  }

  const Level& level_of(const Format& format) {
    return format.levels[integer("level", 0, std::ssize(format.levels) - 1)];
  }

  void region(int n, const Types& takes, const Types& gives) const {
    arguments(n).take(takes).end();
    yielded(n).take(gives).end();
  }

  void combines(int n, const Types& terms) const {
    arguments(n).take(terms).take(terms).end();
    yielded(n).take(terms).end();
  }

  /// Takes the indices of the first region and their bounds. Gives what the region yields after `present`.
  Values points() {
    size_t indices = op.region().arguments.size();
    arguments(0).take(I64, indices);
    operands.take(I64, 2 * indices);
    return yielded(0).take(Bool);
  }

  /// Takes a pointer and an index, and gives the element.
  Scalar address() {
    in_device_code();
    Scalar element = operands.take(a_pointer).scalar;
    operands.take(an_index);
    return element;
  }

  void masked_access(Values& data) {
    Scalar element = address();
    const Type& mask = operands.take(a_bool);
    const Type& value = data.take(a_number);
    require(value.scalar == element, "moves ", spelling(value.scalar), " through a pointer to ", spelling(element));
    if (mask.is_vector()) {
      require(mask.lanes == value.lanes, "needs a mask for each lane, or one for all");
      require(!target() || !target()->is_gpu(), "takes a mask for each lane only on a CPU");
    }
    flag("streaming");
    flag("aligned");
  }

  /// The name becomes a symbol of the object file.
  void symbol(std::string_view key = "name") {
    const std::string& name = text(key);
    auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
    auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; };
    require(!name.empty() && is_letter(name[0]) &&
                std::ranges::all_of(name, [&](char c) { return is_letter(c) || is_digit(c); }),
            "needs a name that C allows, not '", name, "'");
  }

  void launch_attributes() {
    integer("threads", 1, target() && !target()->is_gpu() ? 1 : most_threads);
    text("schedule");
    if (has("min_blocks")) integer("min_blocks", 0, most_threads);
    mode_attributes();
  }

  void mode_attributes() {
    optional_text("classified");
    optional_text("mode");
    flag("trip_count");
  }

  const Module& module;
  Place place;
};

constexpr void (Rules::* rule_of[])() = {
#define SPARSEC_OP(name, spelling, rule, regions, traits) &Rules::rule,
#include "ir/ops.def"
#undef SPARSEC_OP
};

} // namespace

void check_rule(const Module& module, const Op& op, Place place) {
  Rules rules(module, op, place);
  (rules.*rule_of[static_cast<size_t>(op.code)])();
  rules.end();
}

} // namespace sparsec::ir
