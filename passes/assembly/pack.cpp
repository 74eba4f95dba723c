// Builds a format's arrays from sorted, distinct entries, one level at a time.
#include "passes/assembly/entries.h"

namespace sparsec::passes {
namespace {

class Packer {
public:
  Packer(const Entries& entries, Val tensor, const Vals& sizes, const std::string& name)
      : entries(entries), b(*tensor.builder), tensor(tensor), format(*tensor.type().format), sizes(sizes), name(name),
        count(b.i64(1)), position([](Val entry) { return entry.builder->i64(0); }) {}
  Packer(const Packer&) = delete;
  Packer& operator=(const Packer&) = delete;

  void emit() {
    for (size_t n = 0; n < format.levels.size(); ++n) {
      const LevelKind kind = format.levels[n].kind;
      if (kind == LevelKind::Dense) add_dense(n);
      else if (kind == LevelKind::TwoOfFour) add_two_of_four(n);
      else if (kind != LevelKind::Singleton) add_compressed(n);
    }
    const Val values = pack_values();
    b.create(Opcode::Adopt, joined(joined(joined({tensor}, sizes), arrays), {values}), Types{});
    for (const Val array : joined(scratch, entries.coordinates)) b.free(array);
  }

private:
  Val null(Scalar element) const { return b.zero(Type::pointer(element)); }

  Val part(size_t level, Val entry) const {
    return StoredLevel{format.levels[level]}.part_of(entries.at(entry).coordinates[format.levels[level].dimension]);
  }

  /// The first entry at or after a position of the last level built.
  Val first_entry(Val wanted) const {
    return partition_point(b.i64(0), entries.count, [&](Val entry) { return position(entry) < wanted; });
  }

  void add_dense(size_t level) {
    const Val extent = extent_of(format.levels[level], sizes);
    position = [this, level, extent, parent = position](Val entry) {
      const Val start = parent(entry) * extent;
      return start + part(level, entry);
    };
    count = count * extent;
    arrays = joined(arrays, {count, null(format.index), null(format.index)});
  }

  void write_positions(Val positions, Val parents, const std::function<Val(Val)>& before, bool all_have_entries) {
    if (!all_have_entries)
      return b.map(parents + 1, "write positions",
                   [&](Val parent) { b.store(positions, parent, before(first_entry(parent)).to(format.index)); });
    b.map(entries.count + 1, "write positions", [&](Val entry) {
      auto parent_of = [&](Val at, Val exists, Val otherwise) {
        return b.choose(exists, [&] { return Vals{position(at)}; }, [&] { return Vals{otherwise}; })[0];
      };
      const Val own = parent_of(entry, entry < entries.count, parents);
      const Val previous = entry - 1, is_first = parent_of(previous, entry > 0, b.i64(-1)) != own;
      b.store(positions, own, before(entry).to(format.index), {.mask = is_first});
    });
  }

  /// With the singletons below it.
  void add_compressed(size_t first) {
    size_t end = first + 1;
    while (end < format.levels.size() && format.levels[end].kind == LevelKind::Singleton) ++end;
    const Val parents = count;
    // How many positions the entries before one take. On the last level each takes its own.
    std::function<Val(Val)> before = [](Val entry) { return entry; };
    count = entries.count;
    if (end < format.levels.size()) {
      const Val starts = scratch.emplace_back(b.alloc(format.index, entries.count + 1).named("starts"));
      b.map(entries.count, "mark new coordinates", [&](Val entry) {
        const Val previous = max(entry - 1, 0), own = position(entry);
        Val is_new = own != position(previous);
        for (size_t level = first; level < end; ++level) {
          const Val coordinate = part(level, entry);
          is_new = is_new | (coordinate != part(level, previous));
        }
        b.store(starts, entry, (is_new | (entry == 0)).to(format.index));
      });
      count = scan_total(starts, entries.count);
      before = [starts](Val entry) { return resize(starts[entry], Scalar::I64); };
    }
    const Val positions = b.alloc(format.index, parents + 1).named("pos");
    write_positions(positions, parents, before, first > 0 && format.levels[first - 1].kind != LevelKind::Dense);
    Vals coordinates;
    for (size_t level = first; level < end; ++level) {
      coordinates.push_back(b.alloc(format.index, count).named("crd"));
      arrays = joined(arrays, {count, level == first ? positions : null(format.index), coordinates.back()});
    }
    b.map(entries.count, "write coordinates", [&](Val entry) {
      const Val at = before(entry), is_new = end < format.levels.size() ? at != before(entry + 1) : b.boolean(true);
      for (size_t level = first; level < end; ++level)
        b.store(coordinates[level - first], at, part(level, entry).to(format.index), {.mask = is_new});
    });
    position = [before](Val entry) { return before(entry + 1) - 1; };
  }

  /// A group with fewer than two entries is padded with its lowest free columns.
  void add_two_of_four(size_t level) {
    const Val bytes = ceil_div(count, 2), fields = b.alloc(Scalar::U8, bytes).named("crd");
    b.map(bytes, "write the columns of groups", [&](Val byte) {
      Val packed = b.i64(0);
      for (int half = 0; half < 2; ++half) {
        const Val group = byte * 2 + half, first = first_entry(group), size = first_entry(group + 1) - first;
        b.if_(size > 2, [&] { b.fail(name + " has more than two entries in a group of four"); });
        auto column = [&](int n) {
          return b.choose(size > n, [&] { return Vals{part(level, first + n)}; }, [&] { return Vals{b.i64(0)}; })[0];
        };
        const Val low = column(0), high = column(1);
        const Vals pair = b.select(size > 1, Vals{low, high}, Vals{b.i64(0), max(low, 1)});
        packed = packed | ((pair[0] | (pair[1] << 2)) << (4 * half));
      }
      b.store(fields, byte, packed.to(Scalar::U8));
    });
    position = [this, level, parent = position](Val entry) {
      const Val group = parent(entry), previous = max(entry - 1, 0), next = min(entry + 1, entries.count - 1);
      const Val shares_previous = parent(previous) == group, follows = shares_previous & (entry > 0);
      const Val shares_next = parent(next) == group, leads = shares_next & (next > entry);
      const Val is_late = part(level, entry) > 0, is_second = follows | (is_late & !leads);
      const Val start = group * 2;
      return start + is_second.to(Scalar::I64);
    };
    count = count * 2;
    arrays = joined(arrays, {count, null(format.index), fields});
  }

  Val pack_values() {
    if (tensor.scalar() == Scalar::Pattern) return null(Scalar::U8);
    if (!format.pads()) return entries.values[0];
    const Val values = b.alloc(tensor.scalar(), count).named("values");
    b.clear(values, count);
    b.map(entries.count, "write values among the padding", [&](Val entry) {
      const Val value = entries.values[0][entry];
      b.store(values, position(entry), value);
    });
    scratch.push_back(entries.values[0]);
    return values;
  }

  const Entries& entries;
  Builder& b;
  const Val tensor;
  const Format& format;
  const Vals& sizes;
  const std::string& name;

  Val count;                        // of the positions of the last level built
  std::function<Val(Val)> position; // of an entry, there
  Vals arrays, scratch;
};

} // namespace

void pack(const Entries& entries, Val tensor, const Vals& sizes, const std::string& name) {
  Packer(entries, tensor, sizes, name).emit();
}

void adopt_rows(const Entries& entries, Val positions, Val tensor, const Vals& sizes) {
  Builder& b = *tensor.builder;
  const Format& format = *tensor.type().format;
  const Val null = b.zero(positions.type());
  Vals operands = joined({tensor}, sizes);
  if (format.rank == 2) operands = joined(operands, {extent_of(format.levels[0], sizes), null, null});
  const Val values = entries.values.empty() ? b.zero(Type::pointer(Scalar::U8)) : entries.values[0];
  b.create(Opcode::Adopt, joined(operands, {entries.count, positions, entries.coordinates[0], values}), Types{});
}

} // namespace sparsec::passes
