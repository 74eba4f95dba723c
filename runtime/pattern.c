// Patterns: the counts and array sizes that follow from a format and sizes.
#include "runtime/pattern.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/// Keeps the bytes of every array far from overflowing.
static const int64_t most_positions = (int64_t)1 << 56;

static bool check_sizes(sparsec_context* context, const char* name, const Pattern* pattern) {
  for (int64_t d = 0; d < pattern->format.rank; ++d)
    if (pattern->sizes[d] < 0)
      return sparsec_raise(context, SPARSEC_INVALID_ARGUMENT,
                           "%s: dimension %" PRId64 " has the negative size %" PRId64, name, d, pattern->sizes[d]);
  for (int64_t l = 0; l < pattern->format.level_count; ++l) {
    const sparsec_abi_level* level = &pattern->format.levels[l];
    int64_t size = pattern->sizes[level->dimension];
    if (level->split != SPARSEC_WHOLE && size % level->block)
      return sparsec_raise(context, SPARSEC_INVALID_ARGUMENT,
                           "%s: dimension %" PRId64 " has size %" PRId64
                           ", which is not a multiple of its block, %" PRId64,
                           name, level->dimension, size, level->block);
  }
  return true;
}

static int64_t extent_of(const Pattern* pattern, const sparsec_abi_level* level) {
  int64_t size = pattern->sizes[level->dimension];
  return level->split == SPARSEC_WHOLE ? size : level->split == SPARSEC_QUOTIENT ? size / level->block : level->block;
}

static bool measure_level(sparsec_context* context, const char* name, Pattern* pattern, int64_t l, int64_t stored) {
  const sparsec_abi_level* level = &pattern->format.levels[l];
  int64_t parents = l ? pattern->counts[l - 1] : 1, extent = extent_of(pattern, level), count = stored;
  bool has_positions = level->kind == SPARSEC_COMPRESSED || level->kind == SPARSEC_NONUNIQUE;
  bool has_indices = has_positions || level->kind == SPARSEC_SINGLETON;
  if (level->kind == SPARSEC_DENSE && __builtin_mul_overflow(parents, extent, &count)) count = INT64_MAX;
  if (level->kind == SPARSEC_SINGLETON) count = parents;
  if (level->kind == SPARSEC_TWO_OF_FOUR) count = 2 * parents;

  if (count < 0)
    return sparsec_raise(context, SPARSEC_INVALID_ARGUMENT, "%s: level %" PRId64 " has the negative count %" PRId64,
                         name, l, count);
  if (count > most_positions)
    return sparsec_raise(context, SPARSEC_INVALID_ARGUMENT, "%s: sizes %s need more elements than any memory holds",
                         name, sparsec_spell_sizes(pattern->format.rank, pattern->sizes).text);
  if (has_indices && pattern->format.index == SPARSEC_I32 && (count > INT32_MAX || extent > INT32_MAX))
    return sparsec_raise(context, SPARSEC_INVALID_ARGUMENT,
                         "%s: level %" PRId64 " is too large for i32 indices; use 'index i64'", name, l);

  size_t index_bytes = sparsec_scalar_bytes(pattern->format.index);
  if (has_positions) positions_of(pattern, l)->bytes = (parents + 1) * index_bytes;
  if (has_indices) coordinates_of(pattern, l)->bytes = count * index_bytes;
  if (level->kind == SPARSEC_TWO_OF_FOUR) coordinates_of(pattern, l)->bytes = (count + 3) / 4;
  pattern->counts[l] = pattern->value_count = count;
  return true;
}

Pattern* sparsec_pattern_new(sparsec_context* context, const char* name, const sparsec_abi_type* format,
                             const int64_t* sizes, const sparsec_abi_arrays* levels) {
  int64_t depth = format->level_count;
  size_t level_bytes = 2 * sizeof(Array) + sizeof(sparsec_abi_level) + sizeof(int64_t);
  Pattern* pattern = sparsec_new(context, sizeof(Pattern) + depth * level_bytes);
  if (!pattern) return NULL;
  sparsec_abi_level* own_levels = (sparsec_abi_level*)&pattern->arrays[2 * depth];
  for (int64_t l = 0; l < depth; ++l) own_levels[l] = format->levels[l];
  for (int64_t d = 0; d < format->rank; ++d) pattern->sizes[d] = sizes[d];
  pattern->references = 1;
  pattern->format = *format;
  pattern->format.levels = own_levels;
  pattern->counts = (int64_t*)&own_levels[depth];
  pattern->value_count = 1;
  pattern->array_count = 2 * depth;

  bool valid = check_sizes(context, name, pattern);
  for (int64_t l = 0; valid && l < depth; ++l)
    valid = measure_level(context, name, pattern, l, levels ? levels[l].count : 0);
  if (valid) return pattern;
  free(pattern);
  return NULL;
}

void sparsec_pattern_release(sparsec_context* context, Pattern* pattern) {
  if (!pattern || --pattern->references) return;
  for (int64_t a = 0; a < pattern->array_count; ++a) sparsec_array_clear(context, &pattern->arrays[a]);
  sparsec_memos_free(context, pattern->memos);
  free(pattern);
}

bool sparsec_pattern_has_shape(const Pattern* pattern, const sparsec_abi_type* format, const int64_t* sizes) {
  return sparsec_same_format(&pattern->format, format) &&
         (format->rank == 0 || memcmp(pattern->sizes, sizes, format->rank * sizeof(int64_t)) == 0);
}

bool sparsec_same_pattern(const Pattern* a, const Pattern* b) {
  if (a == b) return true;
  if (!sparsec_pattern_has_shape(a, &b->format, b->sizes)) return false;
  for (int64_t i = 0; i < a->array_count; ++i) {
    const Array *x = &a->arrays[i], *y = &b->arrays[i];
    if (x->bytes != y->bytes) return false;
    // The first level's positions are 0 and its count, and without coordinates all positions are 0.
    bool is_implied = i == 0 || (i % 2 == 0 && a->arrays[i + 1].bytes == 0);
    if (x->bytes && !is_implied && (!x->caller || x->caller != y->caller)) return false;
  }
  return true;
}
