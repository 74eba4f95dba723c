// A sparse assignment whose terms are the pairs of entries X[row, k] and Y[k, column], computed row by row after
// Gustavson ("Two Fast Algorithms for Sparse Matrices", 1978). A schedule counts each row's columns, has the result
// allocated, and fills it. Counting reads patterns alone: whatever else can make a value absent is applied afterwards.
#pragma once
#include "passes/assembly/entries.h"
#include "passes/loops/view.h"
#include "passes/pass.h"

namespace sparsec::passes {

/// False if the statement is not such a product, into rows or columns that are all stored.
bool plan_product(Site& site, const Context& context);

/// Entries are numbered row by row, and numbers and coordinates have the index type of their tensor.
class Product {
public:
  struct Shape {
    const Op *reduce, *x, *y;
    Value *row, *inner, *column;
  };

  /// Emits host code.
  Product(Site& site, const Context& context, const Shape& shape);

  Site& site;
  Builder& b;
  const Context& context;
  const Shape shape;
  const View x, y;
  const Scalar index, x_index, y_index;
  const Val rows, columns; // i64
  /// Holds the size of each row until `allocate`, and then where it starts.
  const Val positions;
  const Accumulators accumulators;

  Span x_row(Val row) const;
  /// The row of Y that an entry of X selects.
  Span y_row(Val x_entry) const;
  Val column(Val y_entry) const { return y.levels()[1].coordinates[y_entry]; }
  /// Of some entries of a row of Y; `no_column` if there are none.
  Val first_column(const Span& span) const;
  /// The accumulators that hold just this pair's term.
  Vals term(Val row, Val x_entry, Val y_entry) const;

  /// The products of some entries of X: how many (i64), and their least and greatest column.
  Vals no_bounds() const;
  Vals widen(const Vals& bounds, Val x_entry) const;

  /// On the host, once the rows are counted.
  void allocate();
  /// Finishes one entry of the result.
  void store(Val position, Val row, Val column, const Vals& folded) const;
  /// On the host, once every entry is stored.
  void hand_over();

private:
  Val inner(Val x_entry) const { return x.levels()[1].coordinate(x_entry); }
  void find_y_rows();
  void drop_absent_entries();

  Vals y_spans;    // for each entry of X, where Y's rows must be searched for
  Entries entries; // the result's columns and values
  Val kept;        // 1 for each present entry, where some may be absent
};

/// The largest number of a signed type, which no coordinate reaches.
Val no_column(Builder& b, Scalar index);

/// Arrays that hold accumulators, one for each of them.
Vals load_all(const Vals& arrays, Val at);
void store_all(const Vals& arrays, Val at, const Vals& values);

void schedule_product_on_cpu(Product& product);
void schedule_product_on_gpu(Product& product);

} // namespace sparsec::passes
