// The GPU's ways to compute a row of a product. Each has a form that counts and one that fills.
#pragma once
#include "passes/assembly/product_walk.h"

namespace sparsec::passes {

/// One of an array of i64 on the device.
struct Counter {
  Val array, at;

  Val add(Val amount) const { return array.builder->atomic("add", array, at, amount); }
  /// Waits for the device only if it `is_used`; it is 0 otherwise.
  Val fetch(Val is_used) const;
};

/// The rows that one schedule takes, in no fixed order.
struct RowBin {
  Val used; // on the host
  Counter count;
  Val rows; // the list, which runs downwards from `last` if there is one
  Val last;
  Val least, greatest; // each row's columns lie between these, by row

  Val place(Val number) const { return last.exists() ? last - number : number; }
  Val row(Val number) const { return rows[place(number)]; }
  /// Runs `body` for each row, on a group with `bytes` of shared memory. `which` describes the rows.
  void launch(const Product& product, int group_size, int bytes, bool fills, const std::string& which,
              const std::function<void(const Group&, Val row, Val active)>& body) const;
};

int accumulator_bytes(const Product& product);
/// How many blocks with this much shared memory to ask a multiprocessor to hold.
int resident_blocks(const Product& product, int threads, int bytes, bool fills);

// A thread merges a few short rows of Y in its registers.
/// Says whether the row is that small, and if so counts or fills it. `entries` are the row's, or none.
Val merge_if_tiny(const Product& product, Val row, const Span& entries, bool fills);

// A group holds all of a row's products in registers, and ranks their columns however they are spread.
int trie_bytes(const Product& product, int group_size, bool fills);
void emit_trie_rows(const Product& product, const RowBin& bin, int group_size, bool fills);

// A bitmap over a window of columns, for any number of products.
/// The widest row that a warp takes, and the widest window of a block.
int widest_narrow_row(const Target& target);
constexpr int widest_window = 1 << 16;
void emit_narrow_rows(const Product& product, const RowBin& bin, bool fills);

/// Rows that are cut into windows, a block for each.
class WindowedRows {
public:
  /// The product's `positions` hold the number of windows of each row, and `total` their sum.
  WindowedRows(const Product& product, const RowBin& bin, const Counter& total);
  void emit(bool fills) const;
  void free() const;

private:
  const Product& product;
  const RowBin& bin;
  Val count;
  Vals windows; // the row, its first window, and the least and greatest column
  Val sizes;
};

/// Rows whose products are listed, sorted and folded by the whole device: very long rows, and those that would leave
/// their windows nearly empty.
class SortedRows {
public:
  /// Computes and counts them.
  SortedRows(const Product& product, const RowBin& bin);
  void fill() const;

private:
  Entries fold_products() const;

  const Product& product;
  Builder& b;
  Val count, rows;
  Val starts;      // of each row's entries
  Entries entries; // the coordinates are a place among `rows` and a column
};

} // namespace sparsec::passes
