// What a tensor holds, and the ops with which generated code reads and changes that.
#include <stdlib.h>

#include "runtime/tensor.h"

/// Columns 0 and 1, in each of a byte's two groups.
enum { TWO_OF_FOUR_PADDING = 0x44 };

static const char* name_of(const sparsec_tensor* tensor) { return tensor->name ? tensor->name : "a temporary"; }

static Use use_of(const sparsec_tensor* tensor) { return tensor->name && !tensor->home ? USE_TENSOR : USE_SCRATCH; }

static size_t value_bytes(const sparsec_tensor* tensor, const Pattern* pattern) {
  return pattern->value_count * sparsec_scalar_bytes(tensor->type->element);
}

static bool uses_home_values(const sparsec_tensor* tensor) { return values_of(tensor) == &tensor->home_values; }

static void set_pattern(sparsec_tensor* tensor, Pattern* pattern) {
  if (pattern) ++pattern->references;
  sparsec_pattern_release(tensor->context, tensor->pattern);
  tensor->pattern = pattern;
}

bool sparsec_require_contents(sparsec_context* context, const sparsec_tensor* tensor) {
  return tensor->pattern || sparsec_raise(context, SPARSEC_FAILED, "%s holds nothing yet", name_of(tensor));
}

sparsec_tensor* sparsec_tensor_new(sparsec_context* context, sparsec_tensor** list) {
  sparsec_tensor* tensor = sparsec_new(context, sizeof(sparsec_tensor));
  if (!tensor) return NULL;
  tensor->context = context;
  tensor->link = list;
  tensor->next = *list;
  if (*list) (*list)->link = &tensor->next;
  *list = tensor;
  return tensor;
}

void sparsec_tensor_reset(sparsec_tensor* tensor) {
  sparsec_array_clear(tensor->context, &tensor->own_values);
  set_pattern(tensor, tensor->home);
}

void sparsec_tensor_delete(sparsec_tensor* tensor) {
  *tensor->link = tensor->next;
  if (tensor->next) tensor->next->link = tensor->link;
  sparsec_array_clear(tensor->context, &tensor->own_values);
  sparsec_array_clear(tensor->context, &tensor->home_values);
  sparsec_pattern_release(tensor->context, tensor->pattern);
  sparsec_pattern_release(tensor->context, tensor->home);
  free(tensor);
}

void sparsec_tensor_leave_home(sparsec_tensor* tensor) {
  sparsec_context* context = tensor->context;
  Pattern* home = tensor->home;
  if (!home) return;
  if (is_at_home(tensor)) set_pattern(tensor, NULL);
  if (home->references > 1 && !sparsec_is_dense(&home->format)) {
    bool copied = true;
    for (int64_t a = 0; copied && a < home->array_count; ++a) copied = sparsec_array_detach(context, &home->arrays[a]);
    sparsec_wait(context); // the caller may free its arrays next
    for (sparsec_tensor* other = context->tensors; other && !copied; other = other->next)
      if (other->pattern == home) sparsec_tensor_reset(other);
  }
  tensor->home = NULL;
  sparsec_array_clear(context, &tensor->home_values);
  sparsec_pattern_release(context, home);
}

static bool refuse_sizes(const sparsec_tensor* tensor, const int64_t* sizes) {
  int64_t rank = tensor->home->format.rank;
  return sparsec_raise(tensor->context, SPARSEC_INVALID_ARGUMENT, "%s: '%s' has sizes %s, but the result has sizes %s",
                       tensor->context->call.function->name, tensor->name,
                       sparsec_spell_sizes(rank, tensor->home->sizes).text, sparsec_spell_sizes(rank, sizes).text);
}

static bool check_sizes(const sparsec_tensor* tensor, const int64_t* sizes) {
  return !tensor->home || sparsec_pattern_has_shape(tensor->home, tensor->type, sizes) || refuse_sizes(tensor, sizes);
}

/// Gives the tensor this pattern, and values with any contents.
static bool hold(sparsec_tensor* tensor, Pattern* pattern) {
  if (!check_sizes(tensor, pattern->sizes)) return false;
  if (tensor->home && sparsec_same_pattern(tensor->home, pattern)) {
    // Values that are in use stay where they are, since an update in place may follow.
    if (!sparsec_same_pattern(tensor->home, tensor->pattern)) sparsec_tensor_reset(tensor);
    return true;
  }
  set_pattern(tensor, pattern);
  tensor->element = tensor->type->element;
  size_t bytes = value_bytes(tensor, pattern);
  if (tensor->own_values.block && tensor->own_values.bytes == bytes) return true;
  sparsec_array_clear(tensor->context, &tensor->own_values);
  tensor->own_values.bytes = bytes;
  if (sparsec_array_allocate(tensor->context, &tensor->own_values, use_of(tensor))) return true;
  sparsec_tensor_reset(tensor);
  return false;
}

static void fill(sparsec_context* context, const Array* array, uint8_t byte) {
  if (array->bytes) context->device->fill(context, array->data, byte, array->bytes);
}

static void copy(sparsec_context* context, const Array* to, const Array* from) {
  if (to->bytes) context->device->copy(context, to->data, from->data, to->bytes);
}

static bool store_no_entries(sparsec_context* context, Pattern* pattern, Use use) {
  for (int64_t a = 0; a < pattern->array_count; ++a) {
    Array* array = &pattern->arrays[a];
    if (array->bytes && !sparsec_array_allocate(context, array, use)) return false;
    fill(context, array, pattern->format.levels[a / 2].kind == SPARSEC_TWO_OF_FOUR ? TWO_OF_FOUR_PADDING : 0);
  }
  return true;
}

void sparsec_abi_shape(sparsec_context* context, sparsec_tensor* tensor, const int64_t* sizes) {
  bool is_dense = sparsec_is_dense(tensor->type);
  if (is_dense && tensor->pattern && sparsec_pattern_has_shape(tensor->pattern, tensor->type, sizes)) {
    hold(tensor, tensor->pattern);
    return;
  }
  Pattern* pattern = sparsec_pattern_new(context, name_of(tensor), tensor->type, sizes, NULL);
  if (!pattern) return;
  pattern->checked = true;
  if (store_no_entries(context, pattern, use_of(tensor)) && hold(tensor, pattern) && !is_dense)
    fill(context, values_of(tensor), 0);
  sparsec_pattern_release(context, pattern);
}

void sparsec_abi_share(sparsec_context* context, sparsec_tensor* tensor, const sparsec_tensor* source) {
  if (sparsec_require_contents(context, source)) hold(tensor, source->pattern);
}

/// Makes one of the call's allocations the storage of an array.
static bool take_over(const sparsec_tensor* tensor, Array* array, void* allocation) {
  array->block = sparsec_block_remove(&tensor->context->call.scratch, allocation);
  array->data = allocation;
  if (array->block ? array->block->bytes >= array->bytes : !allocation && !array->bytes) return true;
  return sparsec_raise(tensor->context, SPARSEC_FAILED, "%s cannot adopt %p as an allocation of %zu bytes",
                       name_of(tensor), allocation, array->bytes);
}

void sparsec_abi_adopt(sparsec_context* context, sparsec_tensor* tensor, const int64_t* sizes,
                       const sparsec_abi_arrays* levels, void* values) {
  if (!check_sizes(tensor, sizes)) return;
  Pattern* pattern = sparsec_pattern_new(context, name_of(tensor), tensor->type, sizes, levels);
  if (!pattern) return;
  pattern->checked = true;
  Array own_values = {.bytes = value_bytes(tensor, pattern)};
  bool taken = take_over(tensor, &own_values, values);
  for (int64_t l = 0; taken && l < tensor->type->level_count; ++l)
    taken = take_over(tensor, positions_of(pattern, l), levels[l].positions) &&
            take_over(tensor, coordinates_of(pattern, l), levels[l].coordinates);
  if (taken) {
    sparsec_array_clear(context, &tensor->own_values);
    set_pattern(tensor, pattern);
    tensor->own_values = own_values;
    tensor->element = tensor->type->element;
  } else sparsec_array_clear(context, &own_values);
  sparsec_pattern_release(context, pattern);
}

void sparsec_abi_move(sparsec_context* context, sparsec_tensor* tensor, sparsec_tensor* source) {
  if (tensor == source || !sparsec_require_contents(context, source)) return;
  if (uses_home_values(source)) {
    if (hold(tensor, source->pattern)) copy(context, values_of(tensor), &source->home_values);
    return;
  }
  if (!check_sizes(tensor, source->pattern->sizes)) return;
  // The source keeps the old storage, which a loop's next iteration will want, unless it cannot be of use.
  bool swaps = tensor->pattern && !uses_home_values(tensor) && !source->home && tensor->element == source->element &&
               sparsec_same_format(&tensor->pattern->format, source->type);
  Pattern* old_pattern = tensor->pattern;
  Array old_values = tensor->own_values;
  tensor->pattern = source->pattern;
  tensor->own_values = source->own_values;
  tensor->element = source->element;
  source->pattern = old_pattern;
  source->own_values = old_values;
  if (!swaps) sparsec_tensor_reset(source);
}

void sparsec_tensor_deliver(sparsec_tensor* tensor, sparsec_abi_role role) {
  sparsec_context* context = tensor->context;
  if (!tensor->pattern) return;
  if (tensor->home && sparsec_same_pattern(tensor->home, tensor->pattern)) {
    if (!uses_home_values(tensor)) copy(context, &tensor->home_values, &tensor->own_values);
    sparsec_array_copy_back(context, &tensor->home_values);
  } else if (tensor->home && role == SPARSEC_ROLE_OUT) {
    sparsec_raise(context, SPARSEC_INVALID_ARGUMENT,
                  "%s: the result '%s' does not have the pattern of the arrays under its handle; pass an empty handle",
                  context->call.function->name, tensor->name);
  } else {
    sparsec_tensor_leave_home(tensor);
    sparsec_pool_reassign(context, tensor->own_values.block, USE_TENSOR);
    for (int64_t a = 0; a < tensor->pattern->array_count; ++a)
      sparsec_pool_reassign(context, tensor->pattern->arrays[a].block, USE_TENSOR);
  }
}

sparsec_tensor* sparsec_abi_temporary(sparsec_context* context, const sparsec_abi_type* type) {
  sparsec_tensor* tensor = sparsec_tensor_new(context, &context->call.temporaries);
  if (tensor) tensor->type = type;
  return tensor;
}

void sparsec_abi_release(sparsec_context* context, sparsec_tensor* temporary) {
  (void)context;
  sparsec_tensor_delete(temporary);
}

/// A result may still hold what another function left, in another format.
static bool has_level(const sparsec_tensor* tensor, int64_t level) {
  return tensor->pattern && level < tensor->pattern->format.level_count;
}

int64_t sparsec_abi_size(const sparsec_tensor* tensor, int64_t dimension) {
  return tensor->pattern ? tensor->pattern->sizes[dimension] : 0;
}

int64_t sparsec_abi_count(const sparsec_tensor* tensor, int64_t level) {
  return has_level(tensor, level) ? tensor->pattern->counts[level] : 0;
}

void* sparsec_abi_positions(const sparsec_tensor* tensor, int64_t level) {
  return has_level(tensor, level) ? positions_of(tensor->pattern, level)->data : NULL;
}

void* sparsec_abi_coordinates(const sparsec_tensor* tensor, int64_t level) {
  return has_level(tensor, level) ? coordinates_of(tensor->pattern, level)->data : NULL;
}

void* sparsec_abi_values(const sparsec_tensor* tensor) { return values_of(tensor)->data; }
