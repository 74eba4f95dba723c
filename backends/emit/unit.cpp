// Types, constants and module-level definitions.
#include "backends/emit/unit.h"

namespace sparsec::backends {
namespace {

llvm::Type* scalar_type(llvm::LLVMContext& context, ir::Scalar scalar) {
  switch (scalar) {
  case ir::Scalar::Bool:
  case ir::Scalar::Pattern: return llvm::Type::getInt1Ty(context);
  case ir::Scalar::F32: return llvm::Type::getFloatTy(context);
  case ir::Scalar::F64: return llvm::Type::getDoubleTy(context);
  case ir::Scalar::C64:
  case ir::Scalar::C128: return llvm::FixedVectorType::get(scalar_type(context, ir::real_part(scalar)), 2);
  default: return llvm::Type::getIntNTy(context, 8 * ir::byte_size(scalar));
  }
}

llvm::Type* widen_bools(llvm::Type* type) { return type->isIntOrIntVectorTy(1) ? type->getWithNewBitWidth(8) : type; }

llvm::APInt narrow_float_bits(double number, ir::Scalar scalar) {
  llvm::APFloat narrow(number);
  bool inexact = false;
  narrow.convert(scalar == ir::Scalar::F16 ? llvm::APFloat::IEEEhalf() : llvm::APFloat::BFloat(),
                 llvm::APFloat::rmNearestTiesToEven, &inexact);
  return narrow.bitcastToAPInt();
}

} // namespace

unsigned Unit::address_space(ir::Space space) const {
  if (!machine.is_gpu()) return 0;
  switch (space) {
  case ir::Space::Global: return 1;
  case ir::Space::Shared: return 3;
  case ir::Space::Private: break;
  }
  return module.getDataLayout().getAllocaAddrSpace();
}

llvm::Type* Unit::type(const ir::Type& type) const {
  if (!type.is_number()) return llvm::PointerType::get(context(), address_space(type.space));
  llvm::Type* scalar = scalar_type(context(), type.scalar);
  return type.is_vector() ? llvm::FixedVectorType::get(scalar, type.lanes) : scalar;
}

llvm::Type* Unit::memory_type(const ir::Type& type) const { return widen_bools(this->type(type)); }

llvm::Constant* Unit::constant(const ir::Value& value) const {
  llvm::Type* llvm_type = type(value.type);
  if (!value.type.is_number()) return llvm::Constant::getNullValue(llvm_type);
  const std::complex<double> number = value.constant->number;
  const ir::Scalar scalar = value.type.scalar;
  if (ir::is_complex(scalar)) {
    llvm::Type* part = llvm_type->getScalarType();
    return llvm::ConstantVector::get(
        {llvm::ConstantFP::get(part, number.real()), llvm::ConstantFP::get(part, number.imag())});
  }
  if (llvm_type->isFPOrFPVectorTy()) return llvm::ConstantFP::get(llvm_type, number.real());
  if (ir::is_float(scalar)) return llvm::ConstantInt::get(llvm_type, narrow_float_bits(number.real(), scalar));
  const llvm::APInt bits(64, value.constant->integer);
  return llvm::ConstantInt::get(llvm_type, bits.trunc(llvm_type->getScalarSizeInBits()));
}

llvm::Function* Unit::add_function(const llvm::Twine& name, llvm::Type* result,
                                   llvm::ArrayRef<llvm::Type*> parameters) const {
  auto* type = llvm::FunctionType::get(result, parameters, false);
  auto* function = llvm::Function::Create(type, llvm::GlobalValue::InternalLinkage, name, module);
  set_machine(*function, machine);
  return function;
}

llvm::GlobalVariable* Unit::add_data(llvm::Constant* contents) const {
  return new llvm::GlobalVariable(module, contents->getType(), true, llvm::GlobalValue::PrivateLinkage, contents,
                                  "sparsec.data");
}

llvm::GlobalVariable* Unit::add_string(llvm::StringRef text) const {
  llvm::GlobalVariable* string = add_data(llvm::ConstantDataArray::getString(context(), text));
  string->setAlignment(llvm::Align(1));
  return string;
}

void set_machine(llvm::Function& function, const Machine& machine) {
  function.setDoesNotThrow();
  if (machine.is_gpu()) return;
  function.setUWTableKind(llvm::UWTableKind::Default);
  function.addFnAttr("target-cpu", machine.processor);
  function.addFnAttr("tune-cpu", "generic");
  function.addFnAttr("prefer-vector-width", "512");
#ifdef __x86_64__
  function.addFnAttr("target-features", "+prefer-no-gather,+prefer-no-scatter"); // separate loads are faster
#endif
  function.addFnAttr("probe-stack", "inline-asm");
}

llvm::Value* to_memory(Builder& b, llvm::Value* value) { return b.CreateZExt(value, widen_bools(value->getType())); }

llvm::Value* from_memory(Builder& b, llvm::Value* stored, const ir::Type& type) {
  return type.is_number() && type.scalar == ir::Scalar::Bool ? b.CreateIsNotNull(stored) : stored;
}

llvm::Value* lane_by_lane(Builder& b, llvm::ArrayRef<llvm::Value*> operands,
                          llvm::function_ref<llvm::Value*(llvm::ArrayRef<llvm::Value*>)> compute) {
  const auto* shape = llvm::dyn_cast<llvm::FixedVectorType>(operands[0]->getType());
  if (!shape) return compute(operands);
  llvm::Value* vector = nullptr;
  for (unsigned lane = 0; lane < shape->getNumElements(); ++lane) {
    Values scalars;
    for (llvm::Value* operand : operands) scalars.push_back(b.CreateExtractElement(operand, lane));
    llvm::Value* result = compute(scalars);
    if (!vector) vector = llvm::PoisonValue::get(shape->getWithNewType(result->getType()));
    vector = b.CreateInsertElement(vector, result, lane);
  }
  return vector;
}

void refuse(const ir::Op& op, std::string_view why) {
  throw Failure{op.location, concat("cannot generate code for '", ir::info(op.code).spelling, "' ", why)};
}

} // namespace sparsec::backends
