// A matrix's entries as the items of a sort.
#include "passes/assembly/transpose_source.h"

namespace sparsec::passes {
namespace {

using enum Scalar;

constexpr int landmark_distance = 256;

/// The integer that carries an element, or each part of a complex one.
Scalar carrier_of(Scalar element) {
  const int bytes = byte_size(real_part(element));
  return bytes == 1 ? U8 : bytes == 2 ? U16 : bytes == 4 ? U32 : U64;
}

Val reinterpret(Val value, Scalar to) {
  return is_float(value.scalar()) || is_float(to) ? value.builder->bitcast(value, to) : value.to(to);
}

} // namespace

EntrySource::EntrySource(const Storage& matrix, const Target& target, Scalar index, bool carries_elements)
    : b(*matrix.handle.builder), matrix(matrix), rows(matrix.levels[0]), columns(matrix.levels[1]), index(index),
      carries_elements(carries_elements) {
  if (!target.is_gpu() || !columns.has_positions()) return;
  const Val count = ceil_div(columns.count, landmark_distance) + 1;
  landmarks = b.alloc(columns.positions.scalar(), count).named("landmarks");
  b.map(count, "find the rows of some entries", [&](Val n) {
    const Val parent = columns.parent(min(n * landmark_distance, columns.count - 1), {b.i64(0), rows.count});
    b.store(landmarks, n, parent.to(landmarks.scalar()));
  });
}

void EntrySource::free() const {
  if (landmarks.exists()) b.free(landmarks);
}

KeyedArrays EntrySource::arrays() const {
  const Scalar element = matrix.handle.scalar();
  Vals payloads{b.zero(Type::pointer(index))};
  if (carries_elements) payloads.resize(is_complex(element) ? 3 : 2, b.zero(Type::pointer(carrier_of(element))));
  return {columns.coordinates, payloads};
}

Vals EntrySource::payloads_at(Val parent, Val position) const {
  Vals payloads{(rows.has_coordinates() ? rows.coordinate(parent) : parent).to(index)};
  if (!carries_elements) return payloads;
  Vals parts{matrix.values[position]};
  if (is_complex(parts[0].scalar())) parts = {b.apply(Opcode::Re, parts), b.apply(Opcode::Im, parts)};
  for (const Val part : parts) payloads.push_back(reinterpret(part, carrier_of(part.scalar())));
  return payloads;
}

Val EntrySource::element_of(const Vals& payloads) const {
  if (!matrix.values.exists()) return b.boolean(true);
  const Scalar element = matrix.handle.scalar();
  if (!carries_elements) return b.zero(element);
  Vals parts;
  for (const Val bits : slice(payloads, 1)) parts.push_back(reinterpret(bits, real_part(element)));
  return is_complex(element) ? b.apply(Opcode::Complex, parts) : parts[0];
}

SortSource EntrySource::source(Val is_used) const {
  return {is_used, std::bind_front(&EntrySource::gather, this), std::bind_front(&EntrySource::walk, this)};
}

std::vector<Vals> EntrySource::gather(Val base, const Vals& offsets) const {
  Vals positions;
  for (const Val offset : offsets) positions.push_back(base + resize(offset, I64));
  // The elements are on their way while the rows are sought.
  for (const Val position : positions)
    if (carries_elements) matrix.values[position];
  Vals parents = positions;
  if (columns.has_positions()) {
    const Val low = landmarks[quotient(positions.front(), landmark_distance)];
    const Val high = landmarks[quotient(positions.back(), landmark_distance) + 1];
    // All the searches take the same steps, so that their loads overlap.
    const Body halve = [&](Vals state) {
      const Val half = (state.back() + 1) >> 1;
      for (size_t n = 0; n < positions.size(); ++n) {
        const Val probe = state[n] + half, start = columns.positions[resize(probe, I64)];
        state[n] = b.select(start <= positions[n].to(start.scalar()), probe, state[n]);
      }
      state.back() = state.back() - half;
      return state;
    };
    auto is_open = [](const Vals& state) { return state.back() > 0; };
    parents = b.while_(joined(Vals(positions.size(), low), {high - low}), is_open, halve);
  }
  std::vector<Vals> payloads(arrays().payloads.size());
  for (size_t n = 0; n < positions.size(); ++n) {
    const Vals item = payloads_at(resize(parents[n], I64), positions[n]);
    for (size_t payload = 0; payload < item.size(); ++payload) payloads[payload].push_back(item[payload]);
  }
  return payloads;
}

void EntrySource::walk(Val first, Val last, const SortSource::Visit& visit) const {
  if (!columns.has_positions())
    return b.for_(first, last, b.i64(1), [&](Val position) { visit(position, payloads_at(position, position)); });
  const Body walk_row = [&](const Vals& state) {
    const Val parent = state[0], end = min(columns.first_child(parent + 1), last);
    b.for_(state[1], end, b.i64(1), [&](Val position) { visit(position, payloads_at(parent, position)); });
    return Vals{parent + 1, end};
  };
  auto has_more = [&](const Vals& state) { return state[1] < last; };
  b.while_({columns.parent(first, {b.i64(0), rows.count}), first}, has_more, walk_row);
}

} // namespace sparsec::passes
