// Tensor types: comparing them, and spelling them in errors.
#include "runtime/type.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const struct {
  const char* name;
  size_t bytes;
} scalars[] = {{"bool", 1}, {"i8", 1},  {"i16", 2},  {"i32", 4}, {"i64", 8}, {"u8", 1},  {"u16", 2},   {"u32", 4},
               {"u64", 8},  {"f16", 2}, {"bf16", 2}, {"f32", 4}, {"f64", 8}, {"c64", 8}, {"c128", 16}, {"pattern", 0}};

static const char* const level_names[] = {"dense", "compressed", "nonunique", "singleton", "two_of_four"};

void sparsec_append(Text* text, const char* format, ...) {
  size_t length = strlen(text->text);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text->text + length, sizeof text->text - length, format, arguments);
  va_end(arguments);
}

size_t sparsec_scalar_bytes(int64_t scalar) { return scalars[scalar].bytes; }

bool sparsec_is_dense(const sparsec_abi_type* type) {
  for (int64_t l = 0; l < type->level_count; ++l)
    if (type->levels[l].kind != SPARSEC_DENSE) return false;
  return true;
}

bool sparsec_same_format(const sparsec_abi_type* a, const sparsec_abi_type* b) {
  if (a->rank != b->rank || a->level_count != b->level_count) return false;
  for (int64_t l = 0; l < a->level_count; ++l) {
    const sparsec_abi_level *x = &a->levels[l], *y = &b->levels[l];
    if (x->kind != y->kind || x->dimension != y->dimension || x->split != y->split) return false;
    if (x->split != SPARSEC_WHOLE && x->block != y->block) return false;
  }
  return a->index == b->index || sparsec_is_dense(a);
}

/// Whether the levels hold whole dimensions, in order or reversed, and have these kinds.
static bool has_levels(const sparsec_abi_type* type, bool reversed, sparsec_level_kind first, sparsec_level_kind rest) {
  for (int64_t l = 0; l < type->level_count; ++l) {
    const sparsec_abi_level* level = &type->levels[l];
    if (level->split != SPARSEC_WHOLE || level->dimension != (reversed ? type->rank - 1 - l : l)) return false;
    if (level->kind != (l == 0 ? first : rest)) return false;
  }
  return true;
}

static void append_levels(Text* text, const sparsec_abi_type* type) {
  for (int64_t l = 0; l < type->level_count; ++l) {
    const sparsec_abi_level* level = &type->levels[l];
    sparsec_append(text, "%sd%" PRId64, l ? ", " : "(", level->dimension);
    if (level->split != SPARSEC_WHOLE)
      sparsec_append(text, " %c %" PRId64, level->split == SPARSEC_QUOTIENT ? '/' : '%', level->block);
    sparsec_append(text, ": %s", level_names[level->kind]);
  }
  sparsec_append(text, ")");
}

Text sparsec_spell_type(int64_t element, const sparsec_abi_type* format) {
  Text text = {{0}};
  bool is_matrix = format->rank == 2;
  sparsec_append(&text, "%s ", scalars[element].name);
  if (has_levels(format, false, SPARSEC_DENSE, SPARSEC_DENSE))
    sparsec_append(&text, "dense of rank %" PRId64, format->rank);
  else if (has_levels(format, false, SPARSEC_NONUNIQUE, SPARSEC_SINGLETON))
    sparsec_append(&text, "coo of rank %" PRId64, format->rank);
  else if (is_matrix && has_levels(format, false, SPARSEC_DENSE, SPARSEC_COMPRESSED)) sparsec_append(&text, "csr");
  else if (is_matrix && has_levels(format, true, SPARSEC_DENSE, SPARSEC_COMPRESSED)) sparsec_append(&text, "csc");
  else append_levels(&text, format);
  if (format->index == SPARSEC_I64 && !sparsec_is_dense(format)) sparsec_append(&text, " index i64");
  return text;
}

Text sparsec_spell_sizes(int64_t rank, const int64_t* sizes) {
  Text text = {"["};
  for (int64_t d = 0; d < rank; ++d) sparsec_append(&text, "%s%" PRId64, d ? ", " : "", sizes[d]);
  sparsec_append(&text, "]");
  return text;
}
