// Sorts entries into storage order, and then builds the levels from the outermost in.
#include "cli/data/pack.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

#include "ir/text.h"

namespace sparsec::data {
namespace {

using ir::LevelKind;
using Column = Array<int64_t>;

void check_blocks(const ir::Format& format, std::span<const int64_t> sizes) {
  for (const ir::Level& level : format.levels)
    if (sizes[level.dimension] % level.block != 0)
      throw Error(concat("the shape is ", spell_sizes(sizes), ", and ", ir::spelling(format), " needs ",
                         sizes[level.dimension], " to be a multiple of ", level.block));
}

/// `row 3, column 5`, counting from 1 as the sparse file formats do.
std::string spell_point(std::span<const int64_t> point) {
  if (point.size() == 2) return concat("row ", point[0] + 1, ", column ", point[1] + 1, " (counting from 1)");
  return concat("entry (", join(point, ", ", [](int64_t c) { return c + 1; }), ") (counting from 1)");
}

class Packer {
public:
  Packer(Entries& entries, const ir::Format& format)
      : tensor{entries.scalar, format, entries.sizes}, count(entries.count), values(std::move(entries.values)) {
    for (const ir::Level& level : format.levels) {
      Column& coordinates = entries.coordinates[level.dimension];
      if (level.split == ir::Split::Whole) {
        keys.push_back(std::move(coordinates));
        continue;
      }
      Column& key = keys.emplace_back(coordinates);
      for (int64_t& coordinate : key) coordinate = level_coordinate(level, coordinate);
    }
  }

  Tensor pack() && {
    sort();
    position.assign(count, 0);
    for (size_t depth = 0; depth < keys.size(); ++depth) tensor.levels.push_back(build_level(depth));
    place_values();
    return std::move(tensor);
  }

private:
  const ir::Level& level(size_t depth) const { return tensor.format.levels[depth]; }

  bool precedes(int64_t a, int64_t b) const {
    for (const Column& key : keys)
      if (key[a] != key[b]) return key[a] < key[b];
    return false;
  }

  /// Orders the entries by their outermost key with a counting sort, where that takes memory in step with them.
  /// Returns where each run of equal keys ends.
  Column distribute() {
    int64_t buckets = keys.empty() ? 0 : extent(level(0), tensor.sizes);
    if (buckets == 0 || buckets > 4 * count) return {count};
    Column next(buckets + 1, 0), destination(count);
    for (int64_t key : keys[0]) ++next[key + 1];
    std::partial_sum(next.begin(), next.end(), next.begin());
    for (int64_t n = 0; n < count; ++n) destination[n] = next[keys[0][n]]++;
    for (int64_t n = 0; n < count; ++n) source[destination[n]] = n;
    return next;
  }

  /// Stable, so that duplicates are summed in the order of the file.
  void sort() {
    source.resize(count);
    std::iota(source.begin(), source.end(), 0);
    auto in_order = [&](int64_t a, int64_t b) { return precedes(a, b); };
    if (std::ranges::is_sorted(source, in_order)) return;
    auto begin = source.begin();
    for (int64_t run_end : distribute()) {
      auto end = source.begin() + run_end;
      if (!std::is_sorted(begin, end, in_order)) std::stable_sort(begin, end, in_order);
      begin = end;
    }
    Column sorted(count);
    for (Column& key : keys) {
      for (int64_t n = 0; n < count; ++n) sorted[n] = key[source[n]];
      key.swap(sorted);
    }
  }

  std::vector<int64_t> point(int64_t n) const {
    std::vector<int64_t> result(tensor.sizes.size());
    for (size_t depth = 0; depth < keys.size(); ++depth)
      result[level(depth).dimension] +=
          keys[depth][n] * (level(depth).split == ir::Split::Quotient ? level(depth).block : 1);
    return result;
  }

  void check_index(int64_t largest, std::string_view what) const {
    if (tensor.format.index == ir::Scalar::I32 && largest > INT32_MAX)
      throw Error(concat(largest, what, " are too many for i32 indices; add 'index i64' to the format"));
  }

  Bytes index_array(int64_t length) const { return zeros(length, ir::byte_size(tensor.format.index)); }

  void set_index(Bytes& array, int64_t at, int64_t value) const {
    if (tensor.format.index == ir::Scalar::I32) reinterpret_cast<int32_t*>(array.data())[at] = value;
    else reinterpret_cast<int64_t*>(array.data())[at] = value;
  }

  /// Moves each entry's `position` from the level above to this one.
  Tensor::Level build_level(size_t depth) {
    int64_t parents = tensor.count(), width = extent(level(depth), tensor.sizes);
    if (level(depth).kind == LevelKind::TwoOfFour) return two_of_four(depth, parents);
    if (level(depth).kind == LevelKind::Dense) {
      int64_t positions = checked_product(parents, width);
      if (static_cast<int>(depth) < tensor.format.sparse_depth()) check_index(positions, " rows");
      for (int64_t n = 0; n < count; ++n) position[n] = position[n] * width + keys[depth][n];
      return {.count = positions};
    }
    check_index(width, " coordinates");
    Tensor::Level built = level(depth).has_positions() ? segments(depth, parents) : Tensor::Level{.count = parents};
    built.coordinates = index_array(built.count);
    for (int64_t n = 0; n < count; ++n) set_index(built.coordinates, position[n], keys[depth][n]);
    return built;
  }

  Tensor::Level segments(size_t depth, int64_t parents) {
    size_t run_end = depth + 1; // singletons tell the entries of a nonunique level apart
    while (run_end < keys.size() && level(run_end).kind == LevelKind::Singleton) ++run_end;
    auto same_keys = [&](int64_t n) {
      return std::all_of(keys.begin() + depth, keys.begin() + run_end,
                         [&](const Column& key) { return key[n] == key[n - 1]; });
    };
    Tensor::Level built{.positions = index_array(parents + 1)};
    int64_t parent = -1;
    for (int64_t n = 0; n < count; ++n) {
      bool is_new = position[n] != parent || !same_keys(n);
      while (parent < position[n]) set_index(built.positions, ++parent, built.count);
      built.count += is_new;
      position[n] = built.count - 1;
    }
    while (parent < parents) set_index(built.positions, ++parent, built.count);
    check_index(built.count, " entries");
    return built;
  }

  Tensor::Level two_of_four(size_t depth, int64_t groups) {
    Tensor::Level built{.count = checked_product(groups, 2), .coordinates = zeros((groups + 1) / 2, 1)};
    const Column& column = keys[depth];
    for (int64_t group = 0, n = 0; group < groups; ++group) {
      unsigned used = 0;
      int64_t first = n;
      for (; n < count && position[n] == group; ++n) {
        used |= 1U << column[n];
        if (std::popcount(used) > 2)
          throw Error(concat(spell_point(point(n)), " is the third entry in its group of four, and ",
                             ir::spelling(tensor.format), " stores two"));
      }
      while (std::popcount(used) < 2) used |= used + 1; // the lowest free column
      int low = std::countr_zero(used), high = std::countr_zero(used & (used - 1));
      built.coordinates[group / 2] |= static_cast<std::byte>((low | high << 2) << (group % 2 * 4));
      for (int64_t m = first; m < n; ++m) position[m] = 2 * group + (column[m] == high);
    }
    return built;
  }

  void place_values() {
    int bytes = ir::byte_size(tensor.scalar);
    tensor.values = zeros(tensor.count(), bytes);
    if (bytes == 0) return;
    for (int64_t n = 0; n < count; ++n) {
      std::byte* place = &tensor.values[position[n] * bytes];
      std::memcpy(place, &values[source[n] * bytes], bytes);
      if (n + 1 == count || position[n + 1] != position[n]) continue;
      Number sum = load_number(tensor.scalar, place);
      for (; n + 1 < count && position[n + 1] == position[n]; ++n) {
        Number term = load_number(tensor.scalar, &values[source[n + 1] * bytes]);
        sum = {sum.re + term.re, sum.im + term.im};
      }
      if (!store_number(tensor.scalar, sum, place))
        throw Error(
            concat(spell_point(point(n)), " is given more than once, and the sum ", misfit(tensor.scalar, sum)));
    }
  }

  Tensor tensor;
  int64_t count;
  Bytes values;             // in the original order
  std::vector<Column> keys; // for each level, the entries' coordinates there
  Column source;            // where each sorted entry was at first
  Column position;          // of each sorted entry, in the last level built
};

[[noreturn]] void refuse(std::span<const int64_t> point, ir::Scalar scalar, Number number) {
  throw Error(concat(point.empty() ? "" : concat("element [", join(point, ", "), "]: "), misfit(scalar, number)));
}

Tensor convert_to_dense(const Tensor& tensor, ir::Scalar scalar, const ir::Format& format) {
  check_blocks(format, tensor.sizes);
  Tensor result = dense_tensor(scalar, format, tensor.sizes, {});
  int bytes = ir::byte_size(scalar);
  result.values = zeros(result.count(), bytes);
  for_each_entry(tensor, [&](std::span<const int64_t> point, int64_t position) {
    int64_t place = 0;
    for (const ir::Level& level : format.levels)
      place = place * extent(level, tensor.sizes) + level_coordinate(level, point[level.dimension]);
    Number number = load_number(tensor.scalar, tensor.value(position));
    if (!store_number(scalar, number, result.values.data() + place * bytes)) refuse(point, scalar, number);
  });
  return result;
}

} // namespace

Entries::Entries(ir::Scalar scalar, std::vector<int64_t> shape)
    : scalar(scalar), sizes(std::move(shape)), coordinates(sizes.size()), value_bytes(ir::byte_size(scalar)) {}

void Entries::reserve(int64_t entries) {
  for (Column& column : coordinates) column.reserve(entries);
  values.reserve(entries * value_bytes);
}

bool Entries::add(std::span<const int64_t> point, Number value) {
  for (size_t d = 0; d < point.size(); ++d) coordinates[d].push_back(point[d]);
  values.resize(values.size() + value_bytes);
  return store_number(scalar, value, values.data() + count++ * value_bytes);
}

void Entries::append(const Entries& more) {
  for (size_t d = 0; d < coordinates.size(); ++d)
    coordinates[d].insert(coordinates[d].end(), more.coordinates[d].begin(), more.coordinates[d].end());
  values.insert(values.end(), more.values.begin(), more.values.end());
  count += more.count;
}

Tensor pack(Entries entries, const ir::Format& format) {
  check_blocks(format, entries.sizes);
  return Packer(entries, format).pack();
}

Tensor convert(Tensor tensor, ir::Scalar scalar, const ir::Format& format) {
  if (tensor.scalar == scalar && tensor.format == format) return tensor;
  if (format.is_dense()) return convert_to_dense(tensor, scalar, format);
  Entries entries(scalar, tensor.sizes);
  bool drops_zeros = tensor.format.is_dense();
  for_each_entry(tensor, [&](std::span<const int64_t> point, int64_t position) {
    Number number = load_number(tensor.scalar, tensor.value(position));
    if (!(drops_zeros && number.is_zero()) && !entries.add(point, number)) refuse(point, scalar, number);
  });
  return pack(std::move(entries), format);
}

} // namespace sparsec::data
