// The public functions that create, describe and destroy tensor handles.
#include "runtime/tensor.h"

static bool refuse(sparsec_context* context, const char* problem) {
  return sparsec_raise(context, SPARSEC_INVALID_ARGUMENT, "cannot create a tensor: %s", problem);
}

static bool is_rank(int rank) { return rank >= 0 && rank <= SPARSEC_MAX_RANK; }

/// What is wrong with the description's type, or null. A format that is merely odd matches no parameter later.
static const char* type_problem(const sparsec_description* description) {
  if (!description) return "its description is null";
  if ((unsigned)description->element > SPARSEC_PATTERN) return "its element type is unknown";
  if (!is_rank(description->rank)) return "its rank is not between 0 and 16";
  if (description->level_count < description->rank || description->level_count > SPARSEC_MAX_LEVELS)
    return "its number of levels is not between its rank and 32";
  for (int l = 0; l < description->level_count; ++l) {
    const sparsec_level* level = &description->levels[l];
    if ((unsigned)level->kind > SPARSEC_TWO_OF_FOUR) return "a level's kind is unknown";
    if ((unsigned)level->split > SPARSEC_REMAINDER) return "a level's split is unknown";
    if (level->dimension < 0 || level->dimension >= description->rank) return "a level's dimension is out of range";
    if (level->split != SPARSEC_WHOLE && level->block < 1) return "a block size is not positive";
    if (level->kind != SPARSEC_DENSE && description->index != SPARSEC_I32 && description->index != SPARSEC_I64)
      return "its index type is neither i32 nor i64";
  }
  return NULL;
}

static Pattern* measure(sparsec_context* context, const sparsec_description* description) {
  sparsec_abi_level levels[SPARSEC_MAX_LEVELS];
  sparsec_abi_arrays counts[SPARSEC_MAX_LEVELS];
  for (int l = 0; l < description->level_count; ++l) {
    const sparsec_level* level = &description->levels[l];
    levels[l] = (sparsec_abi_level){level->kind, level->dimension, level->split,
                                    level->split == SPARSEC_WHOLE ? 1 : level->block};
    counts[l] = (sparsec_abi_arrays){.count = level->count};
  }
  sparsec_abi_type format = {description->element, description->index, description->rank, description->level_count,
                             levels};
  if (sparsec_is_dense(&format)) format.index = SPARSEC_I32;
  return sparsec_pattern_new(context, "cannot create a tensor", &format, description->sizes, counts);
}

/// The first level's positions are always 0 and its count, so the caller need not store them.
static bool make_root_positions(sparsec_context* context, Pattern* pattern) {
  Array* array = positions_of(pattern, 0);
  if (!sparsec_array_allocate(context, array, USE_TENSOR)) return false;
  int64_t wide[] = {0, pattern->counts[0]};
  int32_t narrow[] = {0, (int32_t)pattern->counts[0]};
  context->device->copy(context, array->data, array->bytes == sizeof wide ? (void*)wide : narrow, array->bytes);
  sparsec_wait(context);
  return context->status == SPARSEC_OK;
}

static bool borrow_level(sparsec_context* context, Pattern* pattern, int l, const sparsec_level* level) {
  size_t alignment = level->kind == SPARSEC_TWO_OF_FOUR ? 1 : sparsec_scalar_bytes(pattern->format.index);
  Array* positions = positions_of(pattern, l);
  bool has_positions = l == 0 && positions->bytes && !level->positions
                           ? make_root_positions(context, pattern)
                           : sparsec_array_borrow(context, positions, level->positions, alignment, "positions");
  return has_positions &&
         sparsec_array_borrow(context, coordinates_of(pattern, l), level->coordinates, alignment, "coordinates");
}

static bool move_in(sparsec_tensor* tensor, const sparsec_description* description) {
  sparsec_context* context = tensor->context;
  const char* problem = type_problem(description);
  if (problem) return refuse(context, problem);
  tensor->home = measure(context, description);
  if (!tensor->home) return false;
  sparsec_tensor_reset(tensor);
  for (int l = 0; l < description->level_count; ++l)
    if (!borrow_level(context, tensor->home, l, &description->levels[l])) return false;
  tensor->element = description->element;
  size_t bytes = sparsec_scalar_bytes(tensor->element);
  bool is_complex = tensor->element == SPARSEC_C64 || tensor->element == SPARSEC_C128;
  tensor->home_values.bytes = tensor->home->value_count * bytes;
  return sparsec_array_borrow(context, &tensor->home_values, description->values, is_complex ? bytes / 2 : bytes,
                              "values");
}

sparsec_status sparsec_tensor_empty(sparsec_context* context, sparsec_tensor** tensor) {
  if (tensor) *tensor = NULL;
  if (sparsec_begin(context)) {
    if (tensor) *tensor = sparsec_tensor_new(context, &context->tensors);
    else refuse(context, "the place for its handle is null");
  }
  return sparsec_end(context);
}

sparsec_status sparsec_tensor_create(sparsec_context* context, const sparsec_description* description,
                                     sparsec_tensor** tensor) {
  sparsec_status status = sparsec_tensor_empty(context, tensor);
  if (status != SPARSEC_OK) return status;
  if (!sparsec_begin(context) || !move_in(*tensor, description)) {
    sparsec_tensor_delete(*tensor);
    *tensor = NULL;
  }
  return sparsec_end(context);
}

static sparsec_status refuse_null(sparsec_context* context, sparsec_tensor** tensor, const char* problem) {
  if (tensor) *tensor = NULL;
  if (sparsec_begin(context)) refuse(context, problem);
  return sparsec_end(context);
}

sparsec_status sparsec_dense(sparsec_context* context, sparsec_scalar element, int rank, const int64_t* sizes,
                             void* values, sparsec_tensor** tensor) {
  if (rank > 0 && !sizes) return refuse_null(context, tensor, "its sizes are null");
  sparsec_description description = {.element = element, .rank = rank, .level_count = rank, .values = values};
  for (int d = 0; is_rank(rank) && d < rank; ++d) {
    description.sizes[d] = sizes[d];
    description.levels[d].dimension = d;
  }
  return sparsec_tensor_create(context, &description, tensor);
}

sparsec_status sparsec_coo(sparsec_context* context, sparsec_scalar element, sparsec_scalar index, int rank,
                           const int64_t* sizes, int64_t entries, const void* const* coordinates, void* values,
                           sparsec_tensor** tensor) {
  if (!sizes || !coordinates) return refuse_null(context, tensor, "its sizes or coordinates are null");
  sparsec_description description = {element, index, rank, rank, .values = values};
  for (int d = 0; is_rank(rank) && d < rank; ++d) {
    description.sizes[d] = sizes[d];
    description.levels[d] =
        (sparsec_level){d ? SPARSEC_SINGLETON : SPARSEC_NONUNIQUE, d, .count = entries, .coordinates = coordinates[d]};
  }
  return sparsec_tensor_create(context, &description, tensor);
}

sparsec_status sparsec_csr(sparsec_context* context, sparsec_scalar element, sparsec_scalar index, int64_t rows,
                           int64_t columns, int64_t entries, const void* row_positions, const void* column_coordinates,
                           void* values, sparsec_tensor** tensor) {
  sparsec_description description = {element, index, 2, 2, {rows, columns}, .values = values};
  description.levels[1] =
      (sparsec_level){SPARSEC_COMPRESSED, 1, SPARSEC_WHOLE, 1, entries, row_positions, column_coordinates};
  return sparsec_tensor_create(context, &description, tensor);
}

sparsec_status sparsec_csc(sparsec_context* context, sparsec_scalar element, sparsec_scalar index, int64_t rows,
                           int64_t columns, int64_t entries, const void* column_positions, const void* row_coordinates,
                           void* values, sparsec_tensor** tensor) {
  sparsec_description description = {element, index, 2, 2, {rows, columns}, .values = values};
  description.levels[0].dimension = 1;
  description.levels[1] =
      (sparsec_level){SPARSEC_COMPRESSED, 0, SPARSEC_WHOLE, 1, entries, column_positions, row_coordinates};
  return sparsec_tensor_create(context, &description, tensor);
}

sparsec_status sparsec_bsr(sparsec_context* context, sparsec_scalar element, sparsec_scalar index, int64_t rows,
                           int64_t columns, int64_t block_rows, int64_t block_columns, int64_t blocks,
                           const void* row_positions, const void* column_coordinates, void* values,
                           sparsec_tensor** tensor) {
  sparsec_description description = {element, index, 2, 4, {rows, columns}, .values = values};
  description.levels[0] = (sparsec_level){SPARSEC_DENSE, 0, SPARSEC_QUOTIENT, block_rows};
  description.levels[1] = (sparsec_level){SPARSEC_COMPRESSED, 1, SPARSEC_QUOTIENT, block_columns, blocks, row_positions,
                                          column_coordinates};
  description.levels[2] = (sparsec_level){SPARSEC_DENSE, 0, SPARSEC_REMAINDER, block_rows};
  description.levels[3] = (sparsec_level){SPARSEC_DENSE, 1, SPARSEC_REMAINDER, block_columns};
  return sparsec_tensor_create(context, &description, tensor);
}

void sparsec_tensor_destroy(sparsec_tensor* tensor) {
  if (!tensor) return;
  sparsec_context* context = tensor->context;
  sparsec_begin(context);
  sparsec_tensor_leave_home(tensor);
  sparsec_tensor_delete(tensor);
  sparsec_end(context);
}

static void* shown(const sparsec_tensor* tensor, const Array* array) {
  return tensor->home && array->caller ? array->caller : array->data;
}

static void describe(const sparsec_tensor* tensor, sparsec_description* description, sparsec_array_bytes* bytes) {
  Pattern* pattern = tensor->pattern;
  const sparsec_abi_type* format = &pattern->format;
  *description =
      (sparsec_description){(sparsec_scalar)tensor->element, (sparsec_scalar)format->index, (int32_t)format->rank,
                            (int32_t)format->level_count, .values = shown(tensor, values_of(tensor))};
  *bytes = (sparsec_array_bytes){.values = values_of(tensor)->bytes};
  for (int64_t d = 0; d < format->rank; ++d) description->sizes[d] = pattern->sizes[d];
  for (int64_t l = 0; l < format->level_count; ++l) {
    const sparsec_abi_level* level = &format->levels[l];
    const Array *positions = positions_of(pattern, l), *coordinates = coordinates_of(pattern, l);
    description->levels[l] = (sparsec_level){.kind = (sparsec_level_kind)level->kind,
                                             .dimension = (int32_t)level->dimension,
                                             .split = (sparsec_split)level->split,
                                             .block = level->block,
                                             .count = pattern->counts[l],
                                             .positions = shown(tensor, positions),
                                             .coordinates = shown(tensor, coordinates)};
    bytes->positions[l] = positions->bytes;
    bytes->coordinates[l] = coordinates->bytes;
  }
}

sparsec_status sparsec_tensor_describe(const sparsec_tensor* tensor, sparsec_description* description,
                                       sparsec_array_bytes* bytes) {
  sparsec_context* context = tensor ? tensor->context : NULL;
  sparsec_array_bytes unwanted;
  if (tensor && sparsec_begin(context)) {
    if (!description) sparsec_raise(context, SPARSEC_INVALID_ARGUMENT, "the place for the description is null");
    else if (!tensor->pattern) sparsec_raise(context, SPARSEC_INVALID_ARGUMENT, "no call has filled this handle yet");
    else describe(tensor, description, bytes ? bytes : &unwanted);
  }
  return sparsec_end(context);
}
