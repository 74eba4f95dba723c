// Formats, and the arrays that hold a tensor's entries in one.
#pragma once
#include "tests/oracle/number.h"

namespace sparsec::oracle {

struct Level {
  /// Both are in the order of the C API's enumerations.
  enum Kind { Dense, Compressed, Nonunique, Singleton, TwoOfFour };
  enum Split { Whole, Quotient, Remainder };

  int dimension;
  Kind kind;
  Split split = Whole;
  int block = 1;
};

struct Format {
  std::vector<Level> levels;
  std::string name; // empty to write the levels out
  Type index = Type::I32;

  bool is_dense() const;
  bool pads() const;
};

Format row_major(int rank);
/// The formats of this rank that the language names.
std::vector<Format> named_formats(int rank);
Format named_format(const std::string& name, int rank = 2);
std::string spell(const Format& format, int rank);

using Sizes = std::vector<int64_t>;

int64_t volume(const Sizes& sizes);

struct Entry {
  int64_t point; // counted in row-major order
  Number value;
};

struct Tensor {
  struct Arrays {
    int64_t count = 0;
    Bytes positions, coordinates;
    bool operator==(const Arrays&) const = default;
  };

  Type type;
  Format format;
  Sizes sizes;
  std::vector<Arrays> levels;
  std::vector<Entry> entries; // in storage order, padding included

  Bytes values() const;
};

/// `entries` are distinct, and in any order. A position that the format stores and they lack holds `padding`.
Tensor pack(Type type, const Format& format, const Sizes& sizes, std::vector<Entry> entries, Number padding = 0);

} // namespace sparsec::oracle
