// How a tensor is stored: a list of levels, outermost first.
//
// A level has `count` positions. The level above the first has one.
//   dense        position = parent * extent + coordinate
//   compressed   positions[parent]..positions[parent + 1] index `coordinates`, which ascend
//   nonunique    the same, but a coordinate may repeat; singletons follow and tell the entries apart
//   singleton    position = parent; has `coordinates` only
//   two_of_four  positions 2 * parent and 2 * parent + 1; `coordinates` are bytes of four 2-bit fields, lowest first
// Values are indexed by the positions of the last level.
#pragma once
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ir/scalar.h"

namespace sparsec::ir {

enum class LevelKind : uint8_t { Dense, Compressed, Nonunique, Singleton, TwoOfFour };

/// Which part of its dimension's coordinate a level holds: `i`, `i / block` or `i % block`.
enum class Split : uint8_t { Whole, Quotient, Remainder };

struct Level {
  int dimension = 0;
  LevelKind kind = LevelKind::Dense;
  Split split = Split::Whole;
  int64_t block = 1;

  bool has_positions() const { return kind == LevelKind::Compressed || kind == LevelKind::Nonunique; }
  bool has_coordinates() const { return kind != LevelKind::Dense; }
  bool operator==(const Level&) const = default;
};

struct Format {
  int rank = 0;
  std::vector<Level> levels;
  Scalar index = Scalar::I32; // of positions and coordinates

  bool is_dense() const { return sparse_depth() == 0; }
  /// The number of levels up to and including the last one that is not dense.
  int sparse_depth() const;
  /// Whether storing an entry can store zeros beside it.
  bool pads() const;
  bool operator==(const Format&) const = default;
};

constexpr int max_rank = 16;

Format dense_format(int rank);
/// `dense`, `colmajor`, `csr`, `csc`, `dcsr`, `dcsc`, `sparse`, `csf`, `coo`, `bsr` with two arguments, `two_four`.
/// The result has its own rank where the name fixes one.
std::optional<Format> named_format(std::string_view name, int rank, std::span<const int64_t> arguments = {});
/// Why the levels do not describe a storage format, in the user's terms; empty if they do.
std::string format_problem(const Format& format);

std::string_view spelling(LevelKind kind);
std::optional<LevelKind> find_level_kind(std::string_view spelling);
/// As a source file would say it: `csr`, `bsr(2, 4) index i64`, `(d0, d1) -> (d1: compressed, d0: dense)`.
std::string spelling(const Format& format);

} // namespace sparsec::ir
