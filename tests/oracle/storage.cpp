// Packs entries level by level: each position of a level owns a run of the sorted entries.
#include "tests/oracle/storage.h"

#include <algorithm>
#include <set>
#include <span>
#include <stdexcept>

#include "ir/text.h"

namespace sparsec::oracle {
namespace {

bool is_sparse(const Level& level) { return level.kind != Level::Dense; }

/// How a level's coordinate relates to a point's number.
struct Axis {
  int64_t extent, stride;

  Axis(const Level& level, const Sizes& sizes)
      : extent(level.split == Level::Remainder ? level.block : sizes[level.dimension] / level.block),
        stride(volume({sizes.begin() + level.dimension + 1, sizes.end()}) *
               (level.split == Level::Quotient ? level.block : 1)) {}
  int64_t of(const Entry& entry) const { return entry.point / stride % extent; }
};

struct Position {
  int64_t point; // with the coordinates of the levels below it 0
  std::span<const Entry> entries;
};

class LevelPacker {
public:
  LevelPacker(const Format& format, std::span<const Axis> axes, size_t depth)
      : index(format.index), kind(format.levels[depth].kind), axis(axes[depth]) {
    size_t end = depth + 1;
    while (end < axes.size() && format.levels[end].kind == Level::Singleton) ++end;
    told_apart_by = axes.subspan(depth, end - depth);
    if (has_positions()) append(arrays.positions, 0, index);
  }

  void add(const Position& parent) {
    rest = parent.entries;
    if (kind == Level::Dense) {
      for (int64_t c = 0; c < axis.extent; ++c) take(parent, c, [&](const Entry& e) { return axis.of(e) == c; });
    } else if (kind == Level::TwoOfFour) {
      add_two_of_four(parent);
    } else {
      while (!rest.empty()) {
        const Entry& first = rest.front();
        append(arrays.coordinates, axis.of(first), index);
        take(parent, axis.of(first), [&](const Entry& e) {
          return std::ranges::all_of(told_apart_by, [&](const Axis& a) { return a.of(e) == a.of(first); });
        });
      }
      if (has_positions()) append(arrays.positions, arrays.count, index);
    }
  }

  Tensor::Arrays arrays;
  std::vector<Position> positions;

private:
  bool has_positions() const { return kind == Level::Compressed || kind == Level::Nonunique; }

  template <class Belongs> void take(const Position& parent, int64_t coordinate, Belongs belongs) {
    const size_t count = std::ranges::find_if_not(rest, belongs) - rest.begin();
    positions.push_back({parent.point + coordinate * axis.stride, rest.first(count)});
    rest = rest.subspan(count);
    ++arrays.count;
  }

  void add_two_of_four(const Position& parent) {
    std::set<int64_t> columns;
    for (const Entry& entry : rest) columns.insert(axis.of(entry));
    for (int64_t free = 0; columns.size() < 2; ++free) columns.insert(free);
    if (columns.size() > 2) throw std::logic_error("three entries in a group of four");
    for (const int64_t c : columns) {
      if (arrays.count % 4 == 0) arrays.coordinates.push_back(0);
      arrays.coordinates.back() |= c << arrays.count % 4 * 2;
      take(parent, c, [&](const Entry& e) { return axis.of(e) == c; });
    }
  }

  Type index;
  Level::Kind kind;
  Axis axis;
  std::span<const Axis> told_apart_by;
  std::span<const Entry> rest;
};

Format uniform(int rank, const char* name, Level::Kind first, Level::Kind others, bool reversed = false) {
  Format format{{}, name};
  for (int d = 0; d < rank; ++d) format.levels.push_back({reversed ? rank - 1 - d : d, d == 0 ? first : others});
  return format;
}

Format bsr(int rows, int columns) {
  return {{{0, Level::Dense, Level::Quotient, rows},
           {1, Level::Compressed, Level::Quotient, columns},
           {0, Level::Dense, Level::Remainder, rows},
           {1, Level::Dense, Level::Remainder, columns}},
          concat("bsr(", rows, ", ", columns, ")")};
}

} // namespace

bool Format::is_dense() const { return std::ranges::none_of(levels, is_sparse); }

bool Format::pads() const {
  const auto pads_here = [](const Level& level) {
    return level.kind == Level::Dense || level.kind == Level::TwoOfFour;
  };
  return std::any_of(std::ranges::find_if(levels, is_sparse), levels.end(), pads_here);
}

Format row_major(int rank) { return uniform(rank, "dense", Level::Dense, Level::Dense); }

std::vector<Format> named_formats(int rank) {
  using enum Level::Kind;
  std::vector<Format> formats = {row_major(rank), uniform(rank, "colmajor", Dense, Dense, true),
                                 uniform(rank, "sparse", Compressed, Compressed)};
  if (rank >= 2) formats.push_back(uniform(rank, "coo", Nonunique, Singleton));
  if (rank == 2)
    formats.insert(formats.end(),
                   {uniform(2, "csr", Dense, Compressed),
                    uniform(2, "csc", Dense, Compressed, true),
                    uniform(2, "dcsr", Compressed, Compressed),
                    uniform(2, "dcsc", Compressed, Compressed, true),
                    bsr(2, 4),
                    bsr(3, 2),
                    {{{0, Dense}, {1, Dense, Level::Quotient, 4}, {1, TwoOfFour, Level::Remainder, 4}}, "two_four"}});
  return formats;
}

Format named_format(const std::string& name, int rank) {
  for (const Format& format : named_formats(rank))
    if (format.name == name) return format;
  throw std::logic_error("no format named " + name);
}

std::string spell(const Format& format, int rank) {
  const std::string index = format.index == Type::I64 ? " index i64" : "";
  if (!format.name.empty()) return format.name + index;
  std::vector<std::string> names;
  for (int d = 0; d < rank; ++d) names.push_back(concat("d", d));
  const auto spell_level = [&](const Level& level) {
    constexpr const char* kinds[] = {"dense", "compressed", "nonunique", "singleton", "two_of_four"};
    const std::string split =
        level.split == Level::Whole ? "" : concat(level.split == Level::Quotient ? " / " : " % ", level.block);
    return concat(names[level.dimension], split, ": ", kinds[level.kind]);
  };
  return concat("(", join(names, ", "), ") -> (", join(format.levels, ", ", spell_level), ")", index);
}

int64_t volume(const Sizes& sizes) {
  int64_t product = 1;
  for (const int64_t size : sizes) product *= size;
  return product;
}

Bytes Tensor::values() const {
  Bytes bytes;
  for (const Entry& entry : entries) append(bytes, entry.value, type);
  return bytes;
}

Tensor pack(Type type, const Format& format, const Sizes& sizes, std::vector<Entry> entries, Number padding) {
  std::vector<Axis> axes;
  for (const Level& level : format.levels) axes.emplace_back(level, sizes);
  const auto in_storage_order = [&](const Entry& a, const Entry& b) {
    for (const Axis& axis : axes)
      if (axis.of(a) != axis.of(b)) return axis.of(a) < axis.of(b);
    return false;
  };
  if (!std::ranges::is_sorted(entries, in_storage_order)) std::ranges::sort(entries, in_storage_order);

  Tensor tensor{type, format, sizes};
  std::vector<Position> positions{{0, entries}};
  for (size_t depth = 0; depth < axes.size(); ++depth) {
    LevelPacker packer(format, axes, depth);
    for (const Position& parent : positions) packer.add(parent);
    tensor.levels.push_back(std::move(packer.arrays));
    positions = std::move(packer.positions);
  }
  for (const Position& position : positions)
    tensor.entries.push_back({position.point, position.entries.empty() ? padding : position.entries[0].value});
  return tensor;
}

} // namespace sparsec::oracle
