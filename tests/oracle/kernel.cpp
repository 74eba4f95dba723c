// Every run has a context of its own, and every array an allocation of its exact size, for the simulator to guard.
#include "tests/oracle/kernel.h"

#include <algorithm>
#include <stdexcept>

#include "backends/backends.h"
#include "ir/text.h"
#include "sparsec_abi.h"
#include "sparsec_sim.h"
#include "tests/oracle/compile.h"

namespace sparsec::oracle {

struct Kernel::Code {
  std::string target;
  bool simulated;
  std::unique_ptr<backends::Jit> jit;
};

namespace {

struct Stored {
  Sizes sizes;
  std::vector<Tensor::Arrays> levels;
  Bytes values;
  bool operator==(const Stored&) const = default;
};

/// C has no 16-bit floats, so they are passed as `float`.
Bytes by_value(Tensor scalar) {
  if (scalar.type == Type::F16 || scalar.type == Type::BF16) scalar.type = Type::F32;
  return scalar.values();
}

class Run {
public:
  Run(const backends::Jit& jit, bool simulated, bool reverse, const std::vector<Argument>& arguments,
      Placement placement)
      : entry(jit.entry("test")), arguments(arguments), placement(placement) {
    sparsec_context* created = nullptr;
    const sparsec_sim_options options{.reverse = reverse};
    const sparsec_status status =
        simulated ? sparsec_sim_create(&options, &created) : sparsec_context_create(SPARSEC_DEVICE_CPU, 0, &created);
    context.reset(created);
    check(status);
    if (!simulated) check(sparsec_set_threads(created, 3)); // the same split of work on every machine
    for (const Argument& argument : arguments) handles.push_back(handle_for(argument));
  }

  /// What the call leaves in each argument that it may write.
  std::vector<Stored> call() {
    std::vector<void*> pointers;
    std::vector<Bytes> scalars(arguments.size());
    for (size_t n = 0; n < arguments.size(); ++n) {
      if (!handles[n]) scalars[n] = by_value(*arguments[n].given);
      pointers.push_back(handles[n] ? static_cast<void*>(&handles[n]) : scalars[n].data());
    }
    check(static_cast<sparsec_status>(entry(context.get(), pointers.data())));
    check(sparsec_synchronize(context.get()));
    std::vector<Stored> results(arguments.size());
    for (size_t n = 0; n < arguments.size(); ++n)
      if (arguments[n].expected) results[n] = download(handles[n]);
    return results;
  }

  /// Gives each `inout` its first values again.
  void restore() {
    for (size_t n = 0; n < arguments.size(); ++n) {
      if (!arguments[n].given || !arguments[n].expected) continue;
      sparsec_description description;
      check(sparsec_tensor_describe(handles[n], &description, nullptr));
      const Bytes values = arguments[n].given->values();
      copy(description.values, values.data(), values.size());
    }
  }

private:
  void check(sparsec_status status) const {
    if (status != SPARSEC_OK) throw std::runtime_error(sparsec_error(context.get()));
  }

  void copy(void* to, const void* from, size_t bytes) {
    if (bytes > 0) check(sparsec_copy(context.get(), to, from, bytes));
  }

  void* upload(const Bytes& bytes, Type element) {
    if (bytes.empty()) return nullptr;
    const size_t offset = placement.unaligned ? bytes_of(element) : 0;
    void* memory = nullptr;
    check(sparsec_allocate(context.get(), offset + bytes.size(), &memory));
    void* array = static_cast<char*>(memory) + offset;
    copy(array, bytes.data(), bytes.size());
    return array;
  }

  sparsec_tensor* upload(const Tensor& tensor, const Bytes& values) {
    const Format& format = tensor.format;
    sparsec_description description{.element = sparsec_scalar(tensor.type),
                                    .index = sparsec_scalar(format.index),
                                    .rank = int32_t(tensor.sizes.size()),
                                    .level_count = int32_t(format.levels.size()),
                                    .values = upload(values, tensor.type)};
    std::ranges::copy(tensor.sizes, description.sizes);
    for (size_t l = 0; l < format.levels.size(); ++l) {
      const Level& level = format.levels[l];
      description.levels[l] = {
          sparsec_level_kind(level.kind),
          level.dimension,
          sparsec_split(level.split),
          level.block,
          tensor.levels[l].count,
          upload(tensor.levels[l].positions, format.index),
          upload(tensor.levels[l].coordinates, level.kind == Level::TwoOfFour ? Type::U8 : format.index)};
    }
    sparsec_tensor* handle = nullptr;
    check(sparsec_tensor_create(context.get(), &description, &handle));
    return handle;
  }

  /// Null for a scalar that goes by value.
  sparsec_tensor* handle_for(const Argument& argument) {
    if (argument.given)
      return argument.given->sizes.empty() && !argument.expected ? nullptr
                                                                 : upload(*argument.given, argument.given->values());
    const Tensor& result = *argument.expected;
    if (placement.own_results && result.format.is_dense())
      return upload(result, Bytes(result.entries.size() * bytes_of(result.type), 0x7b));
    sparsec_tensor* handle = nullptr;
    check(sparsec_tensor_empty(context.get(), &handle));
    return handle;
  }

  Bytes download(const void* array, size_t size) {
    Bytes bytes(size);
    copy(bytes.data(), array, size);
    return bytes;
  }

  Stored download(const sparsec_tensor* handle) {
    sparsec_description description;
    sparsec_array_bytes bytes;
    check(sparsec_tensor_describe(handle, &description, &bytes));
    Stored stored{
        {description.sizes, description.sizes + description.rank}, {}, download(description.values, bytes.values)};
    for (int l = 0; l < description.level_count; ++l) {
      const sparsec_level& level = description.levels[l];
      stored.levels.push_back({level.count, download(level.positions, bytes.positions[l]),
                               download(level.coordinates, bytes.coordinates[l])});
    }
    return stored;
  }

  std::unique_ptr<sparsec_context, void (*)(sparsec_context*)> context{nullptr, sparsec_context_destroy};
  backends::Jit::Entry entry;
  const std::vector<Argument>& arguments;
  Placement placement;
  std::vector<sparsec_tensor*> handles;
};

std::string spell_point(int64_t point, const Sizes& sizes) {
  Sizes coordinates(sizes.size());
  for (size_t d = sizes.size(); d-- > 0; point /= sizes[d]) coordinates[d] = point % sizes[d];
  return concat("[", join(coordinates, ", "), "]");
}

std::string difference(const Stored& actual, const Tensor& expected) {
  if (actual.sizes != expected.sizes) return concat("its sizes are ", join(actual.sizes, " x "));
  for (size_t l = 0; l < expected.levels.size(); ++l) {
    const Tensor::Arrays &ours = actual.levels.at(l), &right = expected.levels[l];
    if (ours.count != right.count) return concat("level ", l, " has ", ours.count, " positions, not ", right.count);
    if (ours != right)
      return concat("the ", ours.positions != right.positions ? "positions" : "coordinates", " of level ", l,
                    " differ");
  }
  for (size_t p = 0; p < expected.entries.size(); ++p) {
    const Entry& entry = expected.entries[p];
    const Number value = load(actual.values, p, expected.type);
    if (!agrees(value, entry.value, expected.type))
      return concat(spell_point(entry.point, expected.sizes), " is ", spell(value, expected.type), ", not ",
                    spell(entry.value, expected.type));
  }
  return {};
}

void require_expected(const std::vector<Stored>& results, const std::vector<Argument>& arguments) {
  for (size_t n = 0; n < arguments.size(); ++n) {
    const std::string wrong = arguments[n].expected ? difference(results[n], *arguments[n].expected) : "";
    if (!wrong.empty()) throw std::runtime_error(concat("argument ", n, ": ", wrong));
  }
}

} // namespace

Kernel::Kernel(const std::string& source) {
#define SPARSEC_SYMBOL(name) {#name, reinterpret_cast<void*>(&(name))},
  const backends::Jit::Symbol symbols[] = {SPARSEC_ABI_FUNCTIONS(SPARSEC_SYMBOL) SPARSEC_SIM_HOOKS(SPARSEC_SYMBOL)};
#undef SPARSEC_SYMBOL
  for (const std::string_view target : {backends::native_cpu_target().name, {"sm_80"}, {"gfx942"}}) {
    const ir::Module module = lower(source, target);
    const bool simulated = ir::find_target(target)->is_gpu();
    ir::Diagnostics diagnostics;
    targets.push_back({std::string(target), simulated,
                       backends::Jit::load({&module, 1}, {.simulate = simulated}, symbols, diagnostics)});
    require_no_errors(diagnostics);
  }
}

Kernel::~Kernel() = default;

std::string Kernel::problem(const std::vector<Argument>& arguments, Placement placement) const {
  for (const Code& code : targets) {
    try {
      Run run(*code.jit, code.simulated, false, arguments, placement);
      const std::vector<Stored> results = run.call();
      require_expected(results, arguments);
      if (code.target == "sm_80") {
        if (Run(*code.jit, true, true, arguments, placement).call() != results)
          return "sm_80: the bits differ in reverse";
      } else {
        run.restore();
        if (run.call() != results) return code.target + ": the bits differ on a second call";
      }
    } catch (const std::exception& error) {
      return concat(code.target, ": ", error.what());
    }
  }
  return {};
}

std::vector<std::string> Kernel::refusals(const std::vector<Argument>& arguments) const {
  std::vector<std::string> messages;
  for (const Code& code : targets) {
    try {
      Run(*code.jit, code.simulated, false, arguments, {}).call();
      messages.emplace_back();
    } catch (const std::runtime_error& error) {
      messages.emplace_back(error.what());
    }
  }
  return messages;
}

} // namespace sparsec::oracle
