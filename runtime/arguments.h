// Decides whether a call may go ahead: its handles against the parameters, and its code against the device.
#pragma once
#include "sparsec_abi.h"

#include <stdbool.h>

#pragma GCC visibility push(hidden)

/// Changes no handle.
bool sparsec_check_arguments(sparsec_context* context, const sparsec_abi_function* function,
                             sparsec_tensor* const* handles);
/// The index of the variant that fits the device best, or -1 after raising an error.
int32_t sparsec_choose_variant(sparsec_context* context, const sparsec_abi_module* module, const char* function);

#pragma GCC visibility pop
