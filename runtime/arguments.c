// Decides whether a call may go ahead: its handles against the parameters, and its code against the device.
#include "runtime/arguments.h"

#include <inttypes.h>

#include "runtime/tensor.h"

static bool check_handle(sparsec_context* context, const char* function, const sparsec_abi_parameter* parameter,
                         const sparsec_tensor* tensor) {
  const char* problem = NULL;
  if (!tensor) problem = "is a null handle";
  else if (tensor->context != context) problem = "is a handle of another context";
  else if (parameter->role == SPARSEC_ROLE_OUT && !tensor->home) return true; // it takes any type
  else if (!tensor->pattern) problem = "is an input, but its handle is empty";
  if (problem)
    return sparsec_raise(context, SPARSEC_INVALID_ARGUMENT, "%s: '%s' %s", function, parameter->name, problem);

  const sparsec_abi_type *wanted = parameter->type, *format = &tensor->pattern->format;
  if (tensor->element == wanted->element && sparsec_same_format(format, wanted)) return true;
  return sparsec_raise(context, SPARSEC_INVALID_ARGUMENT, "%s: '%s' must be %s, but its handle is %s", function,
                       parameter->name, sparsec_spell_type(wanted->element, wanted).text,
                       sparsec_spell_type(tensor->element, format).text);
}

/// Index arrays are only read, so tensors may have those in common.
static bool overwrites(const sparsec_tensor* result, const sparsec_tensor* other) {
  if (result == other || sparsec_arrays_overlap(values_of(result), values_of(other))) return true;
  for (int64_t a = 0; other->pattern && a < other->pattern->array_count; ++a)
    if (sparsec_arrays_overlap(values_of(result), &other->pattern->arrays[a])) return true;
  return false;
}

bool sparsec_check_arguments(sparsec_context* context, const sparsec_abi_function* function,
                             sparsec_tensor* const* handles) {
  const sparsec_abi_parameter* parameters = function->parameters;
  for (int64_t i = 0; i < function->parameter_count; ++i)
    if (!check_handle(context, function->name, &parameters[i], handles[i])) return false;
  for (int64_t i = 0; i < function->parameter_count; ++i)
    for (int64_t j = 0; parameters[i].role != SPARSEC_ROLE_IN && j < function->parameter_count; ++j)
      if (i != j && overwrites(handles[i], handles[j]))
        return sparsec_raise(context, SPARSEC_INVALID_ARGUMENT, "%s: the result '%s' overlaps '%s'", function->name,
                             parameters[i].name, parameters[j].name);
  return true;
}

static void refuse_variants(sparsec_context* context, const sparsec_abi_module* module, const char* function) {
  Text targets = {{0}};
  bool has_cpu_code = false;
  for (int64_t v = 0; v < module->variant_count; ++v) {
    const sparsec_abi_variant* variant = &module->variants[v];
    sparsec_append(&targets, "%s%s%s", v ? ", " : "", variant->device == SPARSEC_DEVICE_SIM ? "simulated " : "",
                   variant->target);
    has_cpu_code |= variant->device == SPARSEC_DEVICE_CPU;
  }
  if (has_cpu_code && context->device->kind == SPARSEC_DEVICE_CPU)
    sparsec_raise(context, SPARSEC_UNSUPPORTED,
                  "%s was compiled for %s, but this processor is only %s ('cpu' needs x86-64-v3)", function,
                  targets.text, context->name);
  else
    sparsec_raise(context, SPARSEC_UNSUPPORTED, "%s was compiled for %s, which %s cannot run; add the target %s",
                  function, targets.text, context->name, context->target);
}

int32_t sparsec_choose_variant(sparsec_context* context, const sparsec_abi_module* module, const char* function) {
  if (module->version != SPARSEC_ABI_VERSION) {
    sparsec_raise(context, SPARSEC_UNSUPPORTED,
                  "%s was compiled for version %" PRId64 " of the runtime, but this is version %d; compile it again",
                  function, module->version, SPARSEC_ABI_VERSION);
    return -1;
  }
  int32_t best = -1;
  int best_fit = 0;
  for (int32_t v = 0; v < module->variant_count; ++v) {
    const sparsec_abi_variant* variant = &module->variants[v];
    int fit = variant->device == context->device->kind ? context->device->fit(context, variant) : 0;
    if (fit <= best_fit) continue;
    best = v;
    best_fit = fit;
  }
  if (best < 0) refuse_variants(context, module, function);
  return best;
}
