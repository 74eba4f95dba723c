// Decides for each `let` whether its readers compute it or it is stored. Leaves no `define`.
#include <set>

#include "ir/text.h"
#include "passes/pipeline.h"
#include "passes/tensor/temporary.h"

namespace sparsec::passes {
namespace {

/// Copies of a `let` with several readers stop here, so that chains of them cannot grow exponentially.
constexpr size_t most_repeated_ops = 400;

/// The ops of a module in program order.
struct Timeline {
  std::vector<const Op*> ops;
  std::unordered_map<const Op*, size_t> start, end;

  void add(const Region& region) {
    for (const auto& op : region.ops) {
      start[op.get()] = ops.size();
      ops.push_back(op.get());
      for (const auto& inner : op->regions) add(*inner);
      end[op.get()] = ops.size();
    }
  }
};

struct Let {
  std::vector<const Op*> readers;
  size_t needed_until = 0; // a write before this point of the timeline would change what a reader sees
  size_t copies = 0;       // of its body, if it is inlined
  std::string why_stored;  // empty if it is inlined
};

class Fusion {
public:
  explicit Fusion(const Module& module) {
    timeline.add(*module.body);
    for (const Op* op : timeline.ops) {
      if (op->code == Opcode::Define) lets[op];
      if (op->code == Opcode::Read && op->operands[0]->is(Opcode::Define))
        lets[op->operands[0]->op].readers.push_back(op);
    }
    // A reader comes after what it reads, so it is decided first.
    for (auto op = timeline.ops.rbegin(); op != timeline.ops.rend(); ++op)
      if ((*op)->code == Opcode::Define) decide(**op);
  }

  bool has_work() const { return !lets.empty(); }

  bool rewrite(Rewriter& rewriter, const Op& op, Diagnostics& diagnostics) {
    if (op.code == Opcode::Define) {
      const std::string& why = lets[&op].why_stored;
      diagnostics.remark("fuse", op.location,
                         quoted_name(op.result()) +
                             (why.empty() ? " is computed where it is read" : " is stored: " + why));
      if (!why.empty()) store(rewriter, op);
      return true;
    }
    if (op.code != Opcode::Read || !op.operands[0]->is(Opcode::Define)) return false;
    rewriter.bind_results(op, read(rewriter, Read{op}, rewriter(Read{op}.valid())));
    return true;
  }

private:
  void decide(const Op& define) {
    Let& let = lets[&define];
    for (const Op* reader : let.readers) {
      const Op* statement = reader;
      while (!statement->has(Statement)) statement = statement->parent->parent;
      const bool inlined = statement->code == Opcode::Define && lets[statement].why_stored.empty();
      let.copies += inlined ? lets[statement].copies : 1;
      let.needed_until = std::max(let.needed_until, inlined ? lets[statement].needed_until : timeline.start[statement]);
      for (const Op* outer = statement; outer->parent != define.parent;) {
        outer = outer->parent->parent;
        if (outer->code != Opcode::If) let.needed_until = std::max(let.needed_until, timeline.end[outer]);
      }
    }
    const Loop loop{define};
    const bool is_small = loop.indices().size() < 2 || is_constant(loop.present(), 1);
    if (const Op* changed = overwritten_operand(define, let.needed_until))
      let.why_stored = quoted_name(changed->result()) + " changes before it is read";
    else if (!loop.reductions().empty() && is_small) let.why_stored = "each reader would repeat its reduction";
    else if (let.copies > 1 && let.copies * (timeline.end[&define] - timeline.start[&define]) > most_repeated_ops)
      let.why_stored = "it is long and has many readers";
  }

  const Op* overwritten_operand(const Op& define, size_t until) {
    std::set<const Op*> operands;
    for (const Op* read : reads_in(define)) operands.insert(declaration_of(read->operands[0]));
    for (size_t n = timeline.end[&define]; n < until; ++n)
      if (const Op& op = *timeline.ops[n]; op.has(Writes))
        for (const auto& result : op.results)
          if (result->type.is_tensor() && operands.contains(declaration_of(result.get())))
            return declaration_of(result.get());
    return nullptr;
  }

  Vals read(Rewriter& rewriter, const Read& read, Val valid) {
    const Op& define = *read.tensor()->op;
    const Vals subscripts = rewriter(read.subscripts());
    const auto found = stored.find(&define);
    return found == stored.end() ? evaluate(rewriter, define, valid, subscripts)
                                 : found->second.read(valid, subscripts);
  }

  /// The body at these subscripts. Where they are not valid, it must touch nothing and loop over nothing.
  Vals evaluate(Rewriter& outer, const Op& define, Val valid, const Vals& subscripts) {
    Builder& b = outer.b;
    for (const Value* index : Loop{define}.indices())
      if (!is_constant(low_of(index), 0)) valid = valid & (outer(low_of(index)) <= subscripts[index->index]);
    Rewriter rewriter = outer.nested([&](Rewriter& inner, const Op& op) {
      if (op.code == Opcode::Read) {
        const Read view{op};
        const Val guard = valid & inner(view.valid());
        Vals found = view.tensor()->is(Opcode::Define)
                         ? read(inner, view, guard)
                         : read_element(inner(view.tensor()), guard, inner(view.subscripts()));
        inner.bind_results(op, found);
        return true;
      }
      if (op.code != Opcode::Reduce || valid.is(1)) return false;
      Vals bounds = inner(op.operands);
      for (size_t n = 0; n < bounds.size(); n += 2)
        if (!b.is_on_host(bounds[n]) || !b.is_on_host(bounds[n + 1]))
          bounds[n + 1] = b.select(valid, bounds[n + 1], bounds[n]);
      auto types = [](const Op& copy) { return yielded_types(copy); };
      inner.bind_results(op, b.create(op.code, bounds, op.attributes,
                                      {inner.region_like(op.region(0)), inner.region_like(op.region(1))}, types));
      return true;
    });
    const Vals yielded = rewriter.inline_region(define.region(), subscripts);
    return {valid & yielded[0], yielded[1]};
  }

  void store(Rewriter& rewriter, const Op& define) {
    const Loop loop{define};
    Vals sizes;
    bool full = is_constant(loop.present(), 1);
    for (const Value* index : loop.indices()) {
      sizes.push_back(rewriter(high_of(index)));
      full &= is_constant(low_of(index), 0);
    }
    using enum Temporary::Layout;
    const auto layout = full ? Dense : sizes.size() < 2 ? DenseFlagged : Sparse;
    const Body body = [&](const Vals& indices) {
      return evaluate(rewriter, define, rewriter.b.boolean(true), indices);
    };
    stored.try_emplace(&define, rewriter.b, layout, define.result()->name, sizes, Types{loop.values()[0]->type}, body);
  }

  Timeline timeline;
  std::unordered_map<const Op*, Let> lets;
  std::unordered_map<const Op*, Temporary> stored;
};

} // namespace

void fuse(Module& module, Context& context) {
  Fusion fusion(module);
  if (!fusion.has_work()) return;
  rewrite(module, [&](Rewriter& rewriter, const Op& op) { return fusion.rewrite(rewriter, op, context.diagnostics); });
}

} // namespace sparsec::passes
