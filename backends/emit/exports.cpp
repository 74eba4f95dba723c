// The functions that an object exports, and the descriptions of sparsec_abi.h that they give the runtime.
#include <llvm/Support/xxhash.h>

#include "backends/c_names.h"
#include "backends/emit/arithmetic.h"
#include "backends/emit/host.h"
#include "backends/emit/runtime_call.h"
#include "sparsec_abi.h"

namespace sparsec::backends {
namespace {

using llvm::Constant;
using llvm::Value;
using Constants = std::vector<Constant*>;

static_assert(int(ir::Scalar::Pattern) == SPARSEC_PATTERN && int(ir::LevelKind::TwoOfFour) == SPARSEC_TWO_OF_FOUR &&
              int(ir::Split::Remainder) == SPARSEC_REMAINDER);

/// Every field of a description is a pointer or an int64, so a record or an array of records is a list of words.
class Describer {
public:
  explicit Describer(const Unit& unit) : unit(unit) {}

  Constant* type(const ir::Type& type) const {
    Constants levels;
    for (const ir::Level& level : type.format->levels)
      llvm::append_values(levels, word(level.kind), word(level.dimension), word(level.split), word(level.block));
    return words({word(type.scalar), word(type.format->index), word(type.format->rank),
                  word(type.format->levels.size()), words(levels)});
  }

  Constant* function(const ir::Op& func) const {
    const std::vector<std::string> names = func.attributes.list("parameters"), roles = func.attributes.list("roles");
    Constants handles;
    size_t count = 0;
    for (const auto& parameter : func.region().arguments) {
      if (!parameter->type.is_tensor()) continue;
      const std::string& role = roles[parameter->index];
      const auto code = role == "in" ? SPARSEC_ROLE_IN : role == "inout" ? SPARSEC_ROLE_INOUT : SPARSEC_ROLE_OUT;
      llvm::append_values(handles, unit.add_string(names[parameter->index]), word(code), type(parameter->type));
      ++count;
    }
    return words({unit.add_string(func.attributes.text("name")), word(count), words(handles)});
  }

  Constant* module(std::span<const Variant> variants) const {
    Constants records;
    for (const Variant& variant : variants) {
      const ir::Target& target = *variant.target;
      const std::vector<const ir::Op*> ops = symbols(*variant.module, ir::Opcode::Kernel);
      Constants kernels;
      for (const auto [n, op] : llvm::enumerate(ops))
        llvm::append_values(kernels, unit.add_string(op->attributes.text("name")),
                            word(op->attributes.integer("threads")),
                            variant.kernels.empty() ? word(0) : variant.kernels[n]);
      llvm::append_values(records, unit.add_string(target.name), word(device(variant)), word(target.warp_size),
                          word(target.shared_bytes), image(variant.image), word(llvm::xxh3_64bits(variant.image)),
                          word(ops.size()), words(kernels));
    }
    return words({word(SPARSEC_ABI_VERSION), word(variants.size()), words(records)});
  }

private:
  static sparsec_device device(const Variant& variant) {
    if (!variant.target->is_gpu()) return SPARSEC_DEVICE_CPU;
    if (variant.simulated) return SPARSEC_DEVICE_SIM;
    return variant.target->family == ir::Family::Nvidia ? SPARSEC_DEVICE_CUDA : SPARSEC_DEVICE_HIP;
  }

  Constant* image(const std::string& bytes) const {
    if (bytes.empty()) return word(0);
    llvm::GlobalVariable* data = unit.add_string(bytes);
    data->setAlignment(llvm::Align(16)); // drivers read the headers of an ELF image in place
    return data;
  }

  template <class Integer> Constant* word(Integer value) const {
    return llvm::ConstantInt::get(llvm::Type::getInt64Ty(unit.context()), static_cast<uint64_t>(value));
  }
  Constant* words(const Constants& fields) const {
    return fields.empty() ? word(0) : unit.add_data(llvm::ConstantStruct::getAnon(fields));
  }

  const Unit& unit;
};

/// A parameter as C holds it in memory.
llvm::Type* c_memory_type(const Unit& unit, const ir::Type& type) {
  return unit.memory_type(type.is_number() ? c_scalar(type.scalar) : type);
}

/// A function being defined, and its arguments after the context in their `c_memory_type`.
struct Entry {
  llvm::Function* function;
  Values arguments;
};

Entry begin_packed_entry(const Unit& unit, Builder& b, const ir::Op& func) {
  llvm::Function* function =
      unit.add_function(packed_name(func.attributes.text("name")), b.getInt32Ty(), {b.getPtrTy(), b.getPtrTy()});
  b.SetInsertPoint(llvm::BasicBlock::Create(unit.context(), "", function));
  Values arguments;
  for (const auto& parameter : func.region().arguments) {
    Value* place =
        b.CreateLoad(b.getPtrTy(), b.CreateConstGEP1_32(b.getPtrTy(), function->getArg(1), parameter->index));
    arguments.push_back(b.CreateAlignedLoad(c_memory_type(unit, parameter->type), place, llvm::Align(1)));
  }
  return {function, arguments};
}

/// How C passes a struct of two floats or two doubles. LLVM leaves this part of a calling convention to its users.
/// A pointer means a copy on the stack.
llvm::Type* complex_parameter_type(const Unit& unit, Builder& b, ir::Scalar scalar, int float_registers_used) {
  llvm::Type* part = unit.type(ir::real_part(scalar));
  if (!unit.module.getTargetTriple().isX86()) return llvm::ArrayType::get(part, 2);
  if (scalar == ir::Scalar::C64) return b.getDoubleTy();
  constexpr int float_registers = 8;
  if (float_registers_used + 2 > float_registers) return b.getPtrTy();
  return llvm::ArrayType::get(part, 2);
}

Entry begin_c_entry(const Unit& unit, Builder& b, const ir::Op& func) {
  const auto& parameters = func.region().arguments;
  const auto is_complex = [](const ir::Type& type) { return type.is_number() && ir::is_complex(type.scalar); };
  llvm::SmallVector<llvm::Type*> types = {b.getPtrTy()};
  int float_registers_used = 0;
  for (const auto& parameter : parameters) {
    llvm::Type* type = is_complex(parameter->type)
                           ? complex_parameter_type(unit, b, parameter->type.scalar, float_registers_used)
                           : c_memory_type(unit, parameter->type);
    float_registers_used += type->isArrayTy() ? 2 : type->isFloatingPointTy();
    types.push_back(type);
  }
  llvm::Function* function = unit.add_function(func.attributes.text("name"), b.getInt32Ty(), types);
  b.SetInsertPoint(llvm::BasicBlock::Create(unit.context(), "", function));

  Values arguments;
  for (const auto& parameter : parameters) {
    llvm::Argument* argument = function->getArg(parameter->index + 1);
    arguments.push_back(argument);
    if (!is_complex(parameter->type)) continue;
    Value* place = argument;
    if (argument->getType()->isPointerTy()) {
      argument->addAttr(llvm::Attribute::getWithByValType(unit.context(), llvm::ArrayType::get(b.getDoubleTy(), 2)));
    } else {
      place = b.CreateAlloca(argument->getType());
      b.CreateStore(argument, place);
    }
    arguments.back() = b.CreateAlignedLoad(unit.type(parameter->type), place, llvm::Align(1));
  }
  return {function, arguments};
}

void emit_export(const Unit& unit, const ir::Op& func, std::span<const Variant> variants, Constant* description,
                 Interface interface) {
  Builder b(unit.context());
  const auto [function, given] =
      interface == Interface::C ? begin_c_entry(unit, b, func) : begin_packed_entry(unit, b, func);
  function->setLinkage(llvm::GlobalValue::ExternalLinkage);

  Value* context = function->getArg(0);
  Value* handles = b.CreateAlloca(b.getPtrTy(), b.getInt32(given.size() + 1));
  unsigned handle_count = 0;
  Values arguments = {context};
  for (auto [parameter, argument] : llvm::zip_equal(func.region().arguments, given)) {
    const ir::Type& type = parameter->type;
    if (type.is_tensor()) b.CreateStore(argument, b.CreateConstGEP1_32(b.getPtrTy(), handles, handle_count++));
    Value* value = from_memory(b, argument, type);
    arguments.push_back(type.is_number() ? emit_conversion(unit, b, value, c_scalar(type.scalar), type.scalar) : value);
  }

  Value* chosen = SPARSEC_CALL(b, sparsec_abi_enter, context, description, Describer(unit).function(func), handles);
  auto* leave = llvm::BasicBlock::Create(unit.context(), "", function);
  llvm::SwitchInst* choice = b.CreateSwitch(chosen, leave);
  for (const auto [n, variant] : llvm::enumerate(variants)) {
    const ir::Op* lowered = variant.module->find_symbol(func.attributes.text("name"));
    if (!lowered) throw Failure{func.location, concat("this function is missing for ", variant.target->name)};
    b.SetInsertPoint(llvm::BasicBlock::Create(unit.context(), "", function, leave));
    choice->addCase(b.getInt32(n), b.GetInsertBlock());
    b.CreateCall(emit_host_function(unit, *variant.module, *lowered), arguments);
    b.CreateBr(leave);
  }
  b.SetInsertPoint(leave);
  b.CreateRet(SPARSEC_CALL(b, sparsec_abi_leave, context));
}

} // namespace

Constant* describe_tensor_type(const Unit& unit, const ir::Type& type) { return Describer(unit).type(type); }

std::string packed_name(std::string_view function) { return concat("sparsec.call.", function); }

void emit_exports(const Unit& unit, std::span<const Variant> variants, Interface interface) {
  Constant* description = Describer(unit).module(variants);
  for (const ir::Op* func : symbols(*variants.front().module, ir::Opcode::Func)) {
    if (interface == Interface::C) check_c_function(*func);
    emit_export(unit, *func, variants, description, interface);
  }
}

} // namespace sparsec::backends
