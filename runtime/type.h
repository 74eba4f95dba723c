// Tensor types: comparing them, and spelling them in errors.
#pragma once
#include <stdbool.h>

#include "sparsec_abi.h"

#pragma GCC visibility push(hidden)

typedef struct Text {
  char text[512];
} Text;

/// Cuts off what does not fit.
void sparsec_append(Text* text, const char* format, ...) __attribute__((format(printf, 2, 3)));

size_t sparsec_scalar_bytes(int64_t scalar);
bool sparsec_is_dense(const sparsec_abi_type* type);
/// Compares all but the element.
bool sparsec_same_format(const sparsec_abi_type* a, const sparsec_abi_type* b);
/// Such as "f32 csr" or "i64 dense of rank 1".
Text sparsec_spell_type(int64_t element, const sparsec_abi_type* format);
/// Such as "[3, 4]".
Text sparsec_spell_sizes(int64_t rank, const int64_t* sizes);

#pragma GCC visibility pop
