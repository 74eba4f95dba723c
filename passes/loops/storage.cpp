// A tensor's arrays, level by level, and the moves between levels.
#include "passes/loops/storage.h"

namespace sparsec::passes {

using enum LevelKind;

namespace {

/// The low bits that a directory ignores, so that a run has one or two coordinates if they are evenly spread.
Val directory_shift(const StoredLevel& level) {
  const Val range_bits = bits_below(level.extent);
  return clamp(range_bits - bits_below(level.count) + 1, 0, 63);
}

} // namespace

Val extent_of(const Level& level, const Vals& sizes) {
  const Val size = sizes[level.dimension];
  if (level.split == Split::Remainder) return size.builder->i64(level.block);
  return quotient(size, level.split == Split::Quotient ? level.block : 1);
}

Val StoredLevel::part_of(Val coordinate) const {
  if (split == Split::Whole) return coordinate;
  return digits_of(coordinate, {coordinate, coordinate.builder->i64(block)})[split == Split::Remainder];
}

Val StoredLevel::first_child(Val parent) const {
  if (has_positions()) return resize(positions[parent], Scalar::I64);
  return kind == Dense ? parent * extent : kind == TwoOfFour ? parent * 2 : parent;
}

Val StoredLevel::coordinate(Val position, Val mask) const {
  Builder& b = *position.builder;
  if (kind == Dense) return digits_of(position, {count, extent})[1];
  if (kind != TwoOfFour) return resize(b.load(coordinates, position, {.mask = mask, .constant = true}), Scalar::I64);
  const Val fields = b.load(coordinates, position >> 2, {.mask = mask, .constant = true}).to(Scalar::U32);
  const Val shift = (position.to(Scalar::U32) & 3) * 2;
  return ((fields >> shift) & 3).to(Scalar::I64);
}

Val StoredLevel::parent(Val position, const Span& parents) const {
  if (!has_positions())
    return kind == Dense ? quotient(position, extent) : kind == TwoOfFour ? position >> 1 : position;
  if (parent_table.exists()) return resize(parent_table[position + 1], Scalar::I64);
  const Val stored = position.to(positions.scalar());
  return partition_point(parents.first + 1, parents.last, [&](Val at) { return positions[at] <= stored; }) - 1;
}

Span StoredLevel::find(const Span& parents, Val wanted, Val valid) const {
  Builder& b = *wanted.builder;
  if (kind == Dense) {
    const Val any = parents.any & valid, start = parents.first * extent;
    const Val first = start + b.select(any, wanted, b.i64(0));
    return {first, first + any.to(Scalar::I64), any};
  }
  // Searches run in the type that stores the coordinates, which is cheaper when it is 32 bits.
  const Scalar narrow = kind == TwoOfFour ? Scalar::I64 : coordinates.scalar();
  const Val key = wanted.to(narrow);
  Val low = first_child(parents.first).to(narrow), high = first_child(parents.last).to(narrow);
  if (directory.exists()) {
    const Val run = b.select(valid, clamp(wanted, b.i64(0), extent), b.i64(0)) >> directory_shift(*this);
    low = directory[run];
    high = directory[run + 1];
  }
  high = b.select(valid, high, low);
  auto at = [&](Val position, Val mask = {}) { return coordinate(resize(position, Scalar::I64), mask).to(narrow); };
  const Val first = partition_point(low, high, [&](Val position) { return at(position) < key; });
  const Val wide_first = resize(first, Scalar::I64);
  if (unique) {
    const Val inside = first < high, any = inside & (at(first, inside) == key);
    return {wide_first, wide_first + any.to(Scalar::I64), any};
  }
  const Val last = partition_point(first, high, [&](Val position) { return at(position) <= key; });
  return {wide_first, resize(last, Scalar::I64), first < last};
}

void StoredLevel::tabulate_parents(Val tensor, Val parents, const std::string& name) {
  Builder& b = *tensor.builder;
  parent_table = b.memo(tensor, "parents " + name, {},
                        [&] {
                          return Vals{list_segments(
                              parents, [&](Val parent) { return first_child(parent); }, count, positions.scalar())};
                        })[0]
                     .named("parents");
}

void StoredLevel::make_directory(Val tensor, const std::string& name) {
  Builder& b = *tensor.builder;
  directory = b.memo(tensor, "directory " + name, {},
                     [&] {
                       const Val shift = directory_shift(*this), size = (extent >> shift) + 2,
                                 table = b.alloc(coordinates.scalar(), size);
                       b.map(size, "find where runs of coordinates start", [&](Val run) {
                         const Val start =
                             partition_point(b.i64(0), count, [&](Val at) { return coordinate(at) >> shift < run; });
                         b.store(table, run, start.to(table.scalar()));
                       });
                       return Vals{table};
                     })[0]
                  .named("directory");
}

Storage::Storage(Val handle, const Vals& sizes) : handle(handle), sizes(sizes) {
  Builder& b = *handle.builder;
  const std::vector<Level>& shape = format().levels;
  root = {b.i64(0), b.i64(1), b.boolean(true)};
  for (size_t n = 0; n < shape.size(); ++n) {
    StoredLevel level{shape[n], extent_of(shape[n], sizes)};
    auto query = [&](Opcode code, const Type& type) {
      return b.create_one(code, {handle}, type, {{"level", int64_t(n)}});
    };
    const Val parents = n > 0 ? levels.back().count : root.last;
    level.count = level.has_positions() ? query(Opcode::Count, Scalar::I64) : level.first_child(parents);
    if (level.has_positions()) level.positions = query(Opcode::Positions, Type::pointer(format().index)).named("pos");
    if (level.has_coordinates()) {
      const Scalar element = level.kind == TwoOfFour ? Scalar::U8 : format().index;
      level.coordinates = query(Opcode::Coordinates, Type::pointer(element)).named("crd");
    }
    level.unique = n + 1 == shape.size() || shape[n + 1].kind != Singleton;
    levels.push_back(level);
  }
  if (handle.scalar() != Scalar::Pattern)
    values = b.create_one(Opcode::Values, {handle}, Type::pointer(handle.scalar())).named(handle.value->name);
}

Val Storage::block_size() const {
  Val size = handle.builder->i64(1);
  for (size_t n = format().sparse_depth(); n < levels.size(); ++n) size = size * levels[n].extent;
  return size;
}

Val Storage::contains(const Vals& subscripts) const {
  Val inside = handle.builder->boolean(true);
  for (size_t d = 0; d < subscripts.size(); ++d)
    if (subscripts[d].exists()) {
      const Val subscript = subscripts[d].to(Scalar::U64);
      inside = inside & (subscript < sizes[d].to(Scalar::U64));
    }
  return inside;
}

Span Storage::locate(const Vals& subscripts, Val valid) const {
  const size_t depth = format().sparse_depth();
  Span span = root;
  for (size_t n = 0; n < depth; ++n)
    span = levels[n].find(span, levels[n].part_of(subscripts[levels[n].dimension]), valid);
  Val position = span.first;
  for (size_t n = depth; n < levels.size(); ++n) {
    const Val start = position * levels[n].extent;
    position = start + levels[n].part_of(subscripts[levels[n].dimension]);
  }
  return {position, {}, span.any & valid};
}

Val Storage::value_at(Val position, Val mask) const {
  Builder& b = *handle.builder;
  return values.exists() ? b.load(values, position, {.mask = mask, .constant = !written}) : b.boolean(true);
}

} // namespace sparsec::passes
