// A tensor handle: a pattern and values.
//
// A handle over the caller's arrays has them as its home. During a call it may hold other storage, so that a move is
// only a swap; when the call ends its values go home.
#pragma once
#include "runtime/pattern.h"

#pragma GCC visibility push(hidden)

struct sparsec_tensor {
  sparsec_context* context;
  sparsec_tensor *next, **link; // in the list of the context's handles, or of the call's temporaries

  Pattern* pattern; // null while it holds nothing
  int64_t element;
  Array own_values; // unused while at home

  Pattern* home; // null unless it is over the caller's arrays
  Array home_values;

  // Set for the length of a call.
  const sparsec_abi_type* type;
  const char* name; // null for a temporary
};

static inline bool is_at_home(const sparsec_tensor* tensor) { return tensor->home && tensor->pattern == tensor->home; }

static inline const Array* values_of(const sparsec_tensor* tensor) {
  return is_at_home(tensor) && !tensor->own_values.block ? &tensor->home_values : &tensor->own_values;
}

sparsec_tensor* sparsec_tensor_new(sparsec_context* context, sparsec_tensor** list);
/// Frees the handle, with no regard for tensors that share the caller's index arrays through it.
void sparsec_tensor_delete(sparsec_tensor* tensor);
/// Drops the handle's own storage: it is then at home, or holds nothing.
void sparsec_tensor_reset(sparsec_tensor* tensor);
/// Ends the handle's use of the caller's arrays. Tensors that share its pattern get copies of them.
void sparsec_tensor_leave_home(sparsec_tensor* tensor);
/// After a successful call, puts a result where the caller will look for it.
void sparsec_tensor_deliver(sparsec_tensor* tensor, sparsec_abi_role role);
bool sparsec_require_contents(sparsec_context* context, const sparsec_tensor* tensor);

#pragma GCC visibility pop
