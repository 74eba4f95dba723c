// Recognizes a product of sparse matrices, and gives its schedules the operands, the terms and the result.
#include "passes/assembly/product.h"

#include "passes/assembly/merge_operands.h"
#include "passes/loops/enumeration.h"

namespace sparsec::passes {
namespace {

/// A GPU's groups keep this much for each column, and a copy of the term for each product that a thread holds.
constexpr int most_accumulator_bytes = 32;

int dimension_of(const Op* read, const Value* index) { return Read{*read}.subscripts()[0] == index ? 0 : 1; }

/// The condition's read, if its subscripts are these two indices over their whole dimensions.
const Op* read_at(const Value* condition, const Value* first, const Value* second) {
  if (!condition->is(Opcode::Read)) return nullptr;
  const Read read{*condition->op};
  if (read.format().rank != 2 || !lists_entries(read.format()) || !contains(read.subscripts(), first) ||
      !contains(read.subscripts(), second))
    return nullptr;
  for (int d = 0; d < 2; ++d)
    if (!spans(read.subscripts()[d], read.tensor(), d)) return nullptr;
  return condition->op;
}

bool has_small_terms(const Op& reduce) {
  int bytes = 0;
  for (const Value* term : Loop{reduce}.values()) bytes += byte_size(term->type.scalar);
  return bytes <= most_accumulator_bytes && Loop{reduce}.reductions().empty();
}

std::optional<Product::Shape> find_shape(Site& site) {
  const Loop& statement = site.statement;
  const Op* reduce = generating_reduction(site.dependence);
  if (!reduce || !statement.covers_destination() || Loop{*reduce}.indices().size() != 1 || !has_small_terms(*reduce))
    return std::nullopt;
  const Format& format = *statement.destinations()[0]->type.format;
  if (!has_dense_rows(format)) return std::nullopt;
  Product::Shape shape{.reduce = reduce,
                       .row = statement.subscripts()[format.levels[0].dimension],
                       .inner = Loop{*reduce}.indices()[0],
                       .column = statement.subscripts()[format.levels[1].dimension]};
  const Values indices{shape.row, shape.inner, shape.column};
  const Support support = support_of(site.dependence, Loop{*reduce}.present(), indices);
  if (support.size() != 1 || support[0].size() != 2) return std::nullopt;
  for (const Value* condition : support[0]) {
    if (const Op* read = read_at(condition, shape.row, shape.inner)) shape.x = read;
    if (const Op* read = read_at(condition, shape.inner, shape.column)) shape.y = read;
  }
  return shape.x && shape.y ? std::optional(shape) : std::nullopt;
}

/// Whether the condition is true wherever these are.
bool follows(Site& site, Value* condition, const Values& given) {
  const Val residual = site.residual(
      condition, [&](const Value* value) { return contains(given, value) ? std::optional(true) : std::nullopt; });
  return residual.exists() && residual.is(1);
}

bool has_every_term(Site& site, const Product::Shape& shape) {
  return follows(site, Loop{*shape.reduce}.present(), {shape.x->result(), shape.y->result()});
}

View view_by(Site& site, const Op* read, const Value* key, bool numbered_rows) {
  View view(site.storage(Read{*read}.tensor()), {dimension_of(read, key)}, numbered_rows);
  if (view.is_sorted_copy()) remark_on_transposition(site, *read);
  return view;
}

} // namespace

Product::Product(Site& site, const Context& context, const Shape& shape)
    : site(site), b(site.b), context(context), shape(shape), x(view_by(site, shape.x, shape.row, true)),
      y(view_by(site, shape.y, shape.inner, false)), index(site.statement.destinations()[0]->type.format->index),
      x_index(x.levels()[1].coordinates.scalar()), y_index(y.levels()[1].coordinates.scalar()),
      rows(site.extent(shape.row)), columns(site.extent(shape.column)),
      positions(b.alloc(index, rows + 1).named("pos")),
      accumulators(site, {shape.reduce}, [&](const Op&) { return has_every_term(site, shape); }) {
  if (y.is_sorted_copy() || !has_dense_rows(Read{*shape.y}.format())) find_y_rows();
}

/// A table of all Y's rows could be far larger than the operands.
void Product::find_y_rows() {
  for (const char* name : {"y_first", "y_last"}) y_spans.push_back(b.alloc(y_index, x.entry_count()).named(name));
  b.map(x.entry_count(), "product: find the selected rows", [&](Val x_entry) {
    const Span span = y.span(Vals(2, inner(x_entry)), b.boolean(true));
    store_all(y_spans, x_entry, {span.first.to(y_index), span.last.to(y_index)});
  });
}

Span Product::x_row(Val row) const {
  const Val wide = resize(row, Scalar::I64);
  return {x.entries_before(wide).to(x_index), x.entries_before(wide + 1).to(x_index)};
}

Span Product::y_row(Val x_entry) const {
  if (!y_spans.empty()) return {y_spans[0][x_entry], y_spans[1][x_entry]};
  const Val row = inner(x_entry);
  return {y.entries_before(row).to(y_index), y.entries_before(row + 1).to(y_index)};
}

Val Product::first_column(const Span& span) const {
  const Val any = span.first < span.last;
  return b.select(any, b.load(y.levels()[1].coordinates, span.first, {.mask = any, .constant = true}),
                  no_column(b, y_index));
}

Vals Product::term(Val row, Val x_entry, Val y_entry) const {
  Evaluator at(site);
  at.bind(shape.row, resize(row, Scalar::I64));
  at.bind(shape.inner, inner(x_entry));
  at.bind(shape.column, resize(column(y_entry), Scalar::I64));
  auto stand_on = [&](const Read& read, const View& view, Val entry) {
    const Val position = view.is_sorted_copy() ? view.matrix_rows().order[entry] : entry;
    at.located.push_back({read.tensor(), at(read.subscripts()), resize(position, Scalar::I64)});
  };
  stand_on({*shape.x}, x, x_entry);
  stand_on({*shape.y}, y, y_entry);
  const Vals term = accumulators.term(at, b.boolean(true));
  return b.select(term[0], slice(term, 1), accumulators.identities);
}

Vals Product::no_bounds() const { return {b.i64(0), no_column(b, y_index), b.integer(y_index, -1)}; }

Vals Product::widen(const Vals& bounds, Val x_entry) const {
  const Span span = y_row(x_entry);
  const Val any = span.first < span.last, least = first_column(span);
  const Val greatest = b.load(y.levels()[1].coordinates, span.last - 1, {.mask = any, .constant = true});
  return {bounds[0] + resize(span.last - span.first, Scalar::I64), min(bounds[1], least),
          b.select(any, max(bounds[2], greatest), bounds[2])};
}

void Product::allocate() {
  const Value* destination = site.statement.destinations()[0];
  b.create(Opcode::Scan, {positions, rows}, Types{});
  // No row has 2^31 entries, so a sum that wraps is negative before it is positive again.
  if (index == Scalar::I32)
    b.map(rows + 1, "product: check the result's size",
          [&](Val row) { b.if_(positions[row] < 0, [&] { b.fail(too_many_entries(destination)); }); });
  const Val size = resize(b.fetch(positions, rows), Scalar::I64);
  const Scalar element = destination->type.scalar;
  entries = Entries::allocate(size, index, 1, element == Scalar::Pattern ? Types{} : Types{element});
  if (!has_every_term(site, shape) || !follows(site, site.statement.present(), {shape.reduce->result()}))
    kept = b.alloc(index, size + 1).named("kept");
}

void Product::store(Val position, Val row, Val column, const Vals& folded) const {
  Evaluator at(site);
  at.bind(shape.row, resize(row, Scalar::I64));
  at.bind(shape.column, resize(column, Scalar::I64));
  accumulators.bind_results(at, folded, b.boolean(true));
  b.store(entries.coordinates[0], position, resize(column, index));
  for (const Val values : entries.values) b.store(values, position, at(site.statement.values()[0]).to(values.scalar()));
  if (kept.exists()) b.store(kept, position, at(site.statement.present()).to(index));
}

void Product::drop_absent_entries() {
  const Entries present = entries.allocate_like(scan_total(kept, entries.count));
  b.map(entries.count, "product: keep the present entries", [&](Val n) {
    const Val place = kept[n];
    b.if_(place != kept[n + 1], [&] { present.store(place, entries.at(n)); });
  });
  b.map(rows + 1, "product: move the rows' starts",
        [&](Val row) { b.store(positions, row, kept[b.load(positions, row)]); });
  b.free(kept);
  entries.free();
  entries = present;
}

void Product::hand_over() {
  for (const Val array : y_spans) b.free(array);
  if (kept.exists()) drop_absent_entries();
  Value* destination = site.statement.destinations()[0];
  adopt_rows(entries, positions, site.host(destination), site.sizes_of(destination));
}

Val no_column(Builder& b, Scalar index) { return b.integer(index, index == Scalar::I32 ? INT32_MAX : INT64_MAX); }

Vals load_all(const Vals& arrays, Val at) {
  Vals values;
  for (const Val array : arrays) values.push_back(at.builder->load(array, at));
  return values;
}

void store_all(const Vals& arrays, Val at, const Vals& values) {
  for (size_t n = 0; n < arrays.size(); ++n) at.builder->store(arrays[n], at, values[n]);
}

bool plan_product(Site& site, const Context& context) {
  const std::optional<Product::Shape> shape = find_shape(site);
  if (!shape) return false;
  site.diagnostics.remark("plan-loops", site.statement.op.location,
                          quoted_name(site.statement.destinations()[0]) +
                              " is a product of sparse matrices, which is counted and then filled row by row");
  Product product(site, context, *shape);
  if (context.target.is_gpu()) schedule_product_on_gpu(product);
  else schedule_product_on_cpu(product);
  product.hand_over();
  return true;
}

} // namespace sparsec::passes
