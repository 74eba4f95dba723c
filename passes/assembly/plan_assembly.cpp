// The general way to a result with a pattern of its own: expand the candidates, sort them, fold equal ones, and pack
// the levels. It is parallel, repeats bit for bit, and is right for any statement and format.
#include "passes/assembly/expand.h"
#include "passes/loops/statements.h"

namespace sparsec::passes {
namespace {

class Assembly {
public:
  explicit Assembly(Site& site)
      : site(site), b(site.b), statement(site.statement), destination(statement.destinations()[0]),
        format(*destination->type.format), element(destination->type.scalar), sizes(site.sizes_of(destination)),
        generator(generating_reduction(site.dependence)), loops(site, plan_candidates(site.dependence, generator)) {}

  void emit() {
    if (statement.op.code == Opcode::Scatter) scatter();
    else if (generator) fold_terms();
    else
      finish(Expansion{site, loops, [&](Evaluator& at, const Entries::Keep& keep) { keep_value(at, keep); },
                       std::identity()}
                 .run(no_results())
                 .sort(format, sizes));
  }

private:
  Entries no_entries(const Types& values) const {
    return Entries::allocate(b.i64(0), format.is_dense() ? Scalar::I64 : format.index, format.rank, values);
  }
  Entries no_results() const { return no_entries(element == Scalar::Pattern ? Types{} : Types{element}); }
  Vals as_result(Val value) const { return element == Scalar::Pattern ? Vals{} : Vals{value.to(element)}; }

  void finish(const Entries& entries) const { pack(entries, site.host(destination), sizes, quoted_name(destination)); }

  void keep_value(Evaluator& at, const Entries::Keep& keep) const {
    const Val present = at(statement.present());
    keep(present, {at(statement.subscripts()), as_result(at(statement.values()[0]))});
  }

  /// Folds the terms that `keep_term` hands over, for each point of the result.
  Entries fold(const Accumulators& accumulators, const Entries& initial,
               const std::function<void(Evaluator&, const Entries::Keep&)>& keep_term) const {
    auto settle = [&](const Entries& entries) { return entries.sort_and_fold(format, sizes, accumulators); };
    return Expansion{site, loops, keep_term, settle}.run(initial);
  }

  void fold_terms() const {
    const Accumulators accumulators(site, {generator}, [](const Op&) { return true; });
    const Entries folded = fold(accumulators, no_entries(types_of(accumulators.identities)),
                                [&](Evaluator& at, const Entries::Keep& keep) {
                                  const Vals term = accumulators.term(at, b.boolean(true));
                                  keep(term[0], {at(statement.subscripts()), slice(term, 1)});
                                });
    const Entries results =
        no_results().append(folded.count, "finish each entry", [&](Val n, const Entries::Keep& keep) {
          const Entries::Item item = folded.at(n);
          Evaluator at(site);
          for (size_t d = 0; d < item.coordinates.size(); ++d) at.bind(statement.subscripts()[d], item.coordinates[d]);
          accumulators.bind_results(at, item.values, b.boolean(true));
          keep_value(at, keep);
        });
    folded.free();
    finish(results);
  }

  void scatter() const {
    const Accumulators accumulators(site, {&statement.op});
    const Storage& old = site.open(destination);
    const Scalar computed = statement.values()[0]->type.scalar;
    auto old_value = [&](Val position) { return accumulators.holding({old.value_at(position, {}).to(computed)}); };
    Entries initial = no_entries(types_of(accumulators.identities));
    if (!format.is_dense()) {
      const View view(old, {});
      initial = initial.append(view.entry_count(), "list the entries so far", [&](Val n, const Entries::Keep& keep) {
        const View::Entry entry = view.entry({}, n);
        keep(b.boolean(true), {entry.coordinates, old_value(entry.position)});
      });
    }
    const Entries folded = fold(accumulators, initial, [&](Evaluator& at, const Entries::Keep& keep) {
      const Vals term = accumulators.term(at, b.boolean(true)), subscripts = at(statement.subscripts());
      const Val inside = old.contains(subscripts);
      b.if_(term[0] & !inside, [&] { b.fail(site.out_of_range()); });
      keep(term[0] & inside, {subscripts, slice(term, 1)});
    });

    if (format.is_dense()) {
      b.map(folded.count, "add each sum to its element", [&](Val n) {
        const Entries::Item item = folded.at(n);
        const Val position = old.locate(item.coordinates, b.boolean(true)).first;
        b.store(old.values, position,
                accumulators.values_in(accumulators.combine(old_value(position), item.values))[0].to(element));
      });
      return folded.free();
    }
    Entries results =
        Entries::allocate(folded.count, format.index, 0, element == Scalar::Pattern ? Types{} : Types{element});
    b.map(folded.count, "narrow each sum",
          [&](Val n) { results.store(n, {{}, as_result(accumulators.values_in(folded.at(n).values)[0])}); });
    for (const Val array : folded.values) b.free(array);
    results.coordinates = folded.coordinates;
    finish(results);
  }

  Site& site;
  Builder& b;
  const Loop& statement;
  Value* const destination;
  const Format& format;
  const Scalar element;
  const Vals sizes;
  const Op* const generator;
  const Enumeration loops;
};

} // namespace

void plan_assembly(Site& site) {
  const Loop& statement = site.statement;
  if (statement.op.code == Opcode::Assign && !statement.covers_destination()) {
    site.diagnostics.error(statement.op.location, "part of a sparse tensor cannot be assigned");
    return;
  }
  site.diagnostics.remark("plan-loops", statement.op.location,
                          quoted_name(statement.destinations()[0]) +
                              " is assembled by expanding and sorting its candidates");
  site.use_tables();
  Assembly(site).emit();
}

} // namespace sparsec::passes
