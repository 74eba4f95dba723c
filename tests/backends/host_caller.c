// Calls the funcs of host.skir as a user's program would. It is both C and C++.
#include <stdio.h>

#include "host.h"

static void print_doubles(const double* numbers, int count) {
  for (int n = 0; n < count; ++n) printf("%g%c", numbers[n], n + 1 < count ? ' ' : '\n');
}

int main(void) {
  sparsec_context* context;
  sparsec_context_create(SPARSEC_DEVICE_CPU, 0, &context);
  double numbers[8];
  const int64_t size = 8;
  sparsec_tensor *vector, *matrix;
  sparsec_dense(context, SPARSEC_F64, 1, &size, numbers, &vector);
  sparsec_tensor_empty(context, &matrix);

  // On x86-64 `d` finds one register left and goes to the stack, and `last` takes that register.
  const sparsec_c128 a = {1, 2}, b = {3, 4}, c = {5, 6}, d = {7, 8};
  const sparsec_c64 last = {9, 10};
  if (gather(context, true, -3, 257, a, b, c, d, last, vector) != SPARSEC_OK) return 1;
  print_doubles(numbers, 8);

  if (diagonal(context, 5, vector, matrix) != SPARSEC_FAILED) return 2;
  puts(sparsec_error(context));
  if (diagonal(context, 8, vector, matrix) != SPARSEC_OK) return 3;
  sparsec_description result;
  sparsec_tensor_describe(matrix, &result, NULL);
  print_doubles((const double*)result.values, (int)result.levels[1].count);

  for (int call = 0; call < 3; ++call) {
    recall(context, call / 2, call + 1, matrix);
    puts(sparsec_error(context));
  }
  sparsec_context_destroy(context);
  return 0;
}
