// Calls the generated `spmv` on this program's own arrays: on a GPU if there is one, else on the CPU.
#include <stdio.h>

#include "spmv.h"

int main(void) {
  // 1 0 2
  // 0 3 0
  const int32_t row_positions[] = {0, 2, 3}, columns[] = {0, 2, 1};
  float values[] = {1, 2, 3}, x[] = {10, 20, 30}, y[2] = {0};
  const int64_t row_count = 2, column_count = 3;

  sparsec_context* context = NULL;
  sparsec_tensor *a_handle = NULL, *x_handle = NULL, *y_handle = NULL;
  int failed = sparsec_context_create(SPARSEC_DEVICE_AUTO, 0, &context) ||
               sparsec_csr(context, SPARSEC_F32, SPARSEC_I32, row_count, column_count, row_positions[row_count],
                           row_positions, columns, values, &a_handle) ||
               sparsec_dense(context, SPARSEC_F32, 1, &column_count, x, &x_handle) ||
               sparsec_dense(context, SPARSEC_F32, 1, &row_count, y, &y_handle) ||
               spmv(context, a_handle, x_handle, y_handle) || sparsec_synchronize(context);

  if (failed) fprintf(stderr, "error: %s\n", sparsec_error(context));
  else printf("y = [%g, %g]\n", y[0], y[1]);
  sparsec_context_destroy(context); // and its handles
  return failed;
}
