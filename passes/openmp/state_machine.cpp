// Generic mode. The block's last warp is the main thread's: its first lane runs the sequential code, and the other
// lanes only keep it company at barriers. For each `parallel` it puts the region's number and arguments in shared
// memory and wakes the workers, who dispatch on the number and meet it again when they are done. Number 0 ends them.
//
// Not every GPU has barriers for a part of a block, so the main warp takes part in the workers' own: each of those is a
// pair, and between the two the main warp reads whether the region goes on.
#include "passes/openmp/crew.h"

namespace sparsec::passes {
namespace {

class StateMachine {
public:
  StateMachine(Rewriter& rewriter, const Op& target, int workers, int warp_size, const Rewriter::Hook& lower)
      : rewriter(rewriter), b(rewriter.b), target(target), workers(workers), warp_size(warp_size), lower(lower),
        next(word("next_region")), busy(word("busy")) {
    for (const Op* parallel : outermost(target, is_parallel)) {
      Task& task = tasks.emplace_back(Task{parallel, parallel->operands});
      unite(task.arguments, captures(*parallel));
      std::erase_if(task.arguments, [&](const Value* value) {
        return value->constant || value->is(Opcode::Local) || !target.region().encloses(value->home());
      });
      for (const Value* value : task.arguments)
        task.slots.push_back(b.local(value->type.scalar, 1, Space::Shared).named(value->name));
    }
  }

  void emit() {
    b.if_(b.thread_id() < workers, [&] { work(); }, [&] { lead(); });
  }

private:
  struct Task {
    const Op* parallel;
    Values arguments; // from the sequential code
    Vals slots;

    bool waits() const { return holds(*parallel, needs_whole_crew); }
  };

  Val word(const char* name) { return b.local(Scalar::I32, 1, Space::Shared).named(name); }
  Val read(Val slot) { return b.load(slot, b.i32(0)); }
  void meet() { b.create(Opcode::Barrier, {}, Types{}, {{"threads", workers + warp_size}}); }

  void work() {
    auto is_woken = [&](const Vals&) {
      meet();
      return read(next) != 0;
    };
    b.while_({}, is_woken, [&](const Vals&) {
      const Val number = read(next);
      for (size_t n = 0; n < tasks.size(); ++n) b.if_(number == int64_t(n + 1), [&] { perform(tasks[n]); });
      meet();
      return Vals{};
    });
  }

  void perform(const Task& task) {
    b.location = task.parallel->location;
    Rewriter worker = rewriter.nested();
    for (size_t n = 0; n < task.slots.size(); ++n)
      worker.bind(task.arguments[n], read(task.slots[n]).named(task.arguments[n]->name));
    const Crew crew{b, workers, warp_size, [&] {
                      meet();
                      meet();
                    }};
    crew.run_parallel(worker, *task.parallel, lower);
    if (!task.waits()) return;
    b.store(busy, b.i32(0), b.i32(0), {.mask = crew.leads()});
    meet();
  }

  void lead() {
    const Val is_main = (b.thread_id() == workers).named("is_main");
    Rewriter main = rewriter.nested([&](Rewriter& inner, const Op& op) {
      if (is_parallel(op)) fork(inner, op, is_main);
      return is_parallel(op) || lower(inner, op);
    });
    auto agree = [&](Rewriter& inner, Value* control) {
      return b.is_on_host(inner(control)) ? inner(control) : b.shuffle(inner(control), b.i32(0), b.i32(warp_size));
    };
    const Skeleton skeleton{is_parallel, [&](Rewriter& inner, const Ops& run) { run_where(inner, run, is_main); },
                            agree};
    skeleton.rewrite(main, target.region());
    b.store(next, b.i32(0), b.i32(0), {.mask = is_main});
    meet();
  }

  void fork(Rewriter& main, const Op& parallel, Val is_main) {
    const auto task = std::ranges::find(tasks, &parallel, &Task::parallel);
    b.if_(is_main, [&] {
      for (size_t n = 0; n < task->slots.size(); ++n) b.store(task->slots[n], b.i32(0), main(task->arguments[n]));
      b.store(next, b.i32(0), b.i32(task - tasks.begin() + 1));
      if (task->waits()) b.store(busy, b.i32(0), b.i32(1));
    });
    meet();
    if (!task->waits()) return meet();
    auto goes_on = [&](const Vals&) {
      meet();
      const Val still_busy = read(busy) != 0;
      meet();
      return still_busy;
    };
    b.while_({}, goes_on, [](const Vals&) { return Vals{}; });
  }

  Rewriter& rewriter;
  Builder& b;
  const Op& target;
  int workers, warp_size;
  const Rewriter::Hook& lower;
  Val next, busy;
  std::vector<Task> tasks;
};

} // namespace

void emit_state_machine(Rewriter& rewriter, const Op& target, int workers, int warp_size, const Rewriter::Hook& lower) {
  StateMachine(rewriter, target, workers, warp_size, lower).emit();
}

} // namespace sparsec::passes
