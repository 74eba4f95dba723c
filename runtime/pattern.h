// A pattern: all of a tensor but its values. It never changes once built, so tensors share it and memos hang on it.
#pragma once
#include "runtime/array.h"
#include "runtime/type.h"

#pragma GCC visibility push(hidden)

typedef struct Memo Memo;

typedef struct Pattern {
  int references;
  bool checked; // generated code built it, so it obeys its format
  Memo* memos;
  sparsec_abi_type format; // its element means nothing
  int64_t sizes[SPARSEC_MAX_RANK];
  int64_t* counts; // for each level
  int64_t value_count;
  int64_t array_count;
  Array arrays[]; // positions and coordinates of each level in turn; those that a level lacks have no bytes
} Pattern;

static inline Array* positions_of(Pattern* pattern, int64_t level) { return &pattern->arrays[2 * level]; }
static inline Array* coordinates_of(Pattern* pattern, int64_t level) { return &pattern->arrays[2 * level + 1]; }

/// Works out each level's count and the bytes of its arrays, but gives them no storage. Of `levels` it reads the counts
/// that it cannot derive; null means no entries. `name` says whose pattern it is in errors.
Pattern* sparsec_pattern_new(sparsec_context* context, const char* name, const sparsec_abi_type* format,
                             const int64_t* sizes, const sparsec_abi_arrays* levels);
/// Accepts null.
void sparsec_pattern_release(sparsec_context* context, Pattern* pattern);
bool sparsec_pattern_has_shape(const Pattern* pattern, const sparsec_abi_type* format, const int64_t* sizes);
/// Whether they are one pattern, or have one shape over the same arrays of the caller's.
bool sparsec_same_pattern(const Pattern* a, const Pattern* b);

void sparsec_memos_free(sparsec_context* context, Memo* memos);

#pragma GCC visibility pop
