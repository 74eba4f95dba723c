// Each job is a loop over independent items, so that this one file compiles for the CPU and, as CUDA, for the GPU.
#include "bench/arrays.h"

#include <cmath>
#include <stdexcept>

#include "bench/random.h"
#ifdef __CUDACC__
#include "bench/cuda/loops.h"
#else
#include "bench/cpu/loops.h"
#endif

namespace sparsec::bench {
namespace {

using Count = unsigned long long;

struct Values {
  void* data;
  bool f64;

  BENCH_ITEM double operator[](size_t i) const {
    return f64 ? static_cast<double*>(data)[i] : static_cast<float*>(data)[i];
  }
  BENCH_ITEM void set(size_t i, double value) const {
    if (f64) static_cast<double*>(data)[i] = value;
    else static_cast<float*>(data)[i] = float(value);
  }
};

/// Rounding errors are judged against `magnitude`, the sum of the terms' sizes. It is 0 only if there was no term.
struct Expected {
  double value = 0, magnitude = 0;

  BENCH_ITEM static double size_of(double term) { return fabs(term) + 1e-30; }
  BENCH_ITEM void add(double term) {
    value += term;
    magnitude += size_of(term);
  }
  BENCH_ITEM void add_atomically(double term) {
    atomic_add(&value, term);
    atomic_add(&magnitude, size_of(term));
  }
};

Buffer no_terms(size_t count) {
  Buffer buffer(count * sizeof(Expected));
  machine::fill(buffer.data(), 0, buffer.bytes());
  return buffer;
}

/// The first place in [low, high) whose item is not below `key`.
BENCH_ITEM int lower_bound(const int* items, int low, int high, int key) {
  while (low < high) {
    const int middle = low + (high - low) / 2;
    if (items[middle] < key) low = middle + 1;
    else high = middle;
  }
  return low;
}

BENCH_ITEM int row_of(const CsrView& m, int position) { return lower_bound(m.positions, 1, m.rows, position + 1) - 1; }

/// The position of an entry, or -1.
BENCH_ITEM int find(const CsrView& m, int row, int column) {
  const int end = m.positions[row + 1], at = lower_bound(m.coordinates, m.positions[row], end, column);
  return at < end && m.coordinates[at] == column ? at : -1;
}

BENCH_ITEM double value_at(const CsrView& m, int position) { return static_cast<float*>(m.values)[position]; }

/// Adds up `visit(row, column, term)` over the products of A A. Items share a long row, or one would hold up the rest.
template <class T, class Visit> T sum_over_products(const Problem& problem, Visit visit) {
  const CsrView a = problem.a;
  const int* rows = problem.matrix.entry_rows.data<int>();
  return sum_over<T>(size_t(a.entries) * items_a_row, [=] BENCH_ITEM(size_t item) {
    const int p = int(item / items_a_row), k = a.coordinates[p];
    T sum = 0;
    for (int q = a.positions[k] + int(item % items_a_row); q < a.positions[k + 1]; q += items_a_row)
      sum += visit(rows[p], a.coordinates[q], value_at(a, p) * value_at(a, q));
    return sum;
  });
}

Buffer expected_masked_sum(const Problem& problem) {
  const CsrView a = problem.a;
  const double sum = sum_over_products<double>(
      problem, [=] BENCH_ITEM(int row, int column, double term) { return find(a, row, column) < 0 ? 0 : term; });
  const double squares = sum_over_products<double>(
      problem, [=] BENCH_ITEM(int row, int column, double term) { return find(a, row, column) < 0 ? 0 : term * term; });
  // Against the sum of a billion sizes anything would pass. Errors of random sign grow as the root does.
  const Expected expected{sum, 10 * (std::sqrt(squares) + std::abs(sum))};
  return Buffer::of<Expected>({&expected, 1});
}

Buffer expected_out(const Problem& problem) {
  if (problem.operation == Operation::MaskedSquareSum) return expected_masked_sum(problem);
  const size_t count = problem.out.bytes() / problem.value_bytes(), width = problem.width;
  Buffer buffer = no_terms(count);
  Expected* out = buffer.data<Expected>();
  const CsrView a = problem.a;
  const int* rows = problem.matrix.entry_rows.data<int>();
  const Values values{a.values, problem.f64}, x{problem.x.data(), problem.f64}, y{problem.y.data(), problem.f64};
  if (problem.operation == Operation::TransposedProduct) {
    for_each(a.entries * width, [=] BENCH_ITEM(size_t item) {
      const size_t p = item / width, k = item % width;
      out[a.coordinates[p] * width + k].add_atomically(values[p] * x[rows[p] * width + k]);
    });
  } else if (problem.operation == Operation::SampledProduct) {
    for_each(count, [=] BENCH_ITEM(size_t p) {
      Expected sum;
      for (size_t k = 0; k < width; ++k) sum.add(y[rows[p] * width + k] * x[a.coordinates[p] * width + k]);
      out[p] = sum;
    });
  } else {
    const bool min_plus = problem.operation == Operation::MinPlusProduct;
    for_each(count, [=] BENCH_ITEM(size_t item) {
      const size_t row = item / width, k = item % width;
      Expected sum;
      double least = HUGE_VAL;
      for (int p = a.positions[row]; p < a.positions[row + 1]; ++p) {
        const double left = values[p], right = x[a.coordinates[p] * width + k];
        sum.add(left * right);
        least = fmin(least, left + right);
      }
      out[item] = min_plus ? Expected{least, least == HUGE_VAL ? 0 : fabs(least)} : sum;
    });
  }
  return buffer;
}

void require_none(Count faults, const char* what) {
  if (faults) throw std::runtime_error("wrong result: " + std::to_string(faults) + " " + what);
}

void check_values(Values values, const Buffer& reference) {
  const Expected* expected = reference.data<Expected>();
  const double tolerance = values.f64 ? 1e-13 : 1e-5;
  const auto differs = [=] BENCH_ITEM(size_t i) {
    const Expected e = expected[i];
    return Count(values[i] != e.value && !(fabs(values[i] - e.value) <= tolerance * e.magnitude));
  };
  require_none(sum_over<Count>(reference.bytes() / sizeof(Expected), differs), "values differ");
}

void check_order(CsrView c) {
  const auto misplaced = [=] BENCH_ITEM(size_t row) {
    const int begin = c.positions[row], end = c.positions[row + 1];
    return Count(begin > end || (row == 0 && begin != 0) || (row + 1 == size_t(c.rows) && end != c.entries));
  };
  require_none(sum_over<Count>(c.rows, misplaced), "positions are out of order");
  const auto unsorted = [=] BENCH_ITEM(size_t p) {
    return Count(p > 0 && c.coordinates[p - 1] >= c.coordinates[p] && c.positions[row_of(c, int(p))] != int(p));
  };
  require_none(sum_over<Count>(c.entries, unsorted), "coordinates are out of order");
}

/// Every term must find its entry in the result, and every entry must get a term.
void check_assembled(const Problem& problem, CsrView c) {
  const bool flips = problem.operation == Operation::Transposition;
  if (c.rows != (flips ? problem.a.columns : problem.a.rows)) throw std::runtime_error("wrong result: its shape");
  check_order(c);
  const Buffer buffer = no_terms(c.entries);
  Expected* expected = buffer.data<Expected>();
  const auto place = [=] BENCH_ITEM(int row, int column, double term) {
    const int at = flips ? find(c, column, row) : find(c, row, column);
    if (at >= 0) expected[at].add_atomically(term);
    return Count(at < 0);
  };
  Count lost = 0;
  if (problem.operation == Operation::Square) {
    lost = sum_over_products<Count>(problem, place);
  } else {
    for (const CsrView m : {problem.a, problem.b})
      lost += sum_over<Count>(m.entries, [=] BENCH_ITEM(size_t p) {
        return place(row_of(m, int(p)), m.coordinates[p], value_at(m, int(p)));
      });
  }
  require_none(lost, "terms have no entry");
  require_none(sum_over<Count>(c.entries, [=] BENCH_ITEM(size_t p) { return Count(expected[p].magnitude == 0); }),
               "entries should be absent");
  check_values({c.values, false}, buffer);
}

uint64_t hash_words(const void* data, size_t count) {
  const auto* words = static_cast<const uint32_t*>(data);
  return sum_over<Count>(count, [=] BENCH_ITEM(size_t i) { return Count(mix(i << 32 | words[i])); });
}

} // namespace

Buffer random_values(size_t count, bool f64, uint64_t seed) {
  Buffer buffer(count * (f64 ? sizeof(double) : sizeof(float)));
  const Values values{buffer.data(), f64};
  for_each(count, [=] BENCH_ITEM(size_t i) { values.set(i, 2 * Random{seed << 40 | i}.unit() - 1); });
  return buffer;
}

Buffer widened(const Buffer& floats) {
  Buffer doubles(2 * floats.bytes());
  const float* from = floats.data<float>();
  double* to = doubles.data<double>();
  for_each(floats.bytes() / sizeof(float), [=] BENCH_ITEM(size_t i) { to[i] = from[i]; });
  return doubles;
}

Buffer rows_of_entries(CsrView matrix) {
  Buffer buffer(matrix.entries * sizeof(int));
  int* rows = buffer.data<int>();
  for_each(matrix.entries, [=] BENCH_ITEM(size_t p) { rows[p] = row_of(matrix, int(p)); });
  return buffer;
}

std::pair<Buffer, Buffer> in_slices(const Problem& problem, const int* slice_offsets, int height,
                                    size_t padded_entries) {
  const Buffer columns(padded_entries * sizeof(int)), values(padded_entries * problem.value_bytes());
  machine::fill(columns.data(), 0xff, columns.bytes());
  machine::fill(values.data(), 0, values.bytes());
  const CsrView a = problem.a;
  const int* rows = problem.matrix.entry_rows.data<int>();
  const Values from{a.values, problem.f64}, to{values.data(), problem.f64};
  int* to_columns = columns.data<int>();
  for_each(a.entries, [=] BENCH_ITEM(size_t p) {
    const int row = rows[p];
    const size_t at = slice_offsets[row / height] + (p - a.positions[row]) * height + row % height;
    to_columns[at] = a.coordinates[p];
    to.set(at, from[p]);
  });
  return {columns, values};
}

double masked_sum(const Problem& problem, CsrView matrix) {
  const int *rows = problem.matrix.entry_rows.data<int>(), *columns = problem.a.coordinates;
  return sum_over<double>(problem.a.entries, [=] BENCH_ITEM(size_t p) {
    const int at = find(matrix, rows[p], columns[p]);
    return at < 0 ? 0 : value_at(matrix, at);
  });
}

Reference::Reference(const Problem& problem) : problem(problem) {
  if (!assembles(problem.operation)) expected = expected_out(problem);
}

void Reference::check(CsrView result) const {
  if (assembles(problem.operation)) check_assembled(problem, result);
  else check_values({problem.out.data(), problem.f64}, expected);
}

uint64_t fingerprint(const Problem& problem, CsrView result) {
  return hash_words(problem.out.data(), problem.out.bytes() / sizeof(uint32_t)) +
         hash_words(result.positions, result.rows) + hash_words(result.coordinates, result.entries) +
         hash_words(result.values, result.entries);
}

} // namespace sparsec::bench
