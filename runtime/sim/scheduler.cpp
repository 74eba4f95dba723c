// Runs the threads of a launch, and serves the hooks that they call.
#include "runtime/sim/scheduler.h"

#include <algorithm>
#include <utility>

#include "runtime/sim/shared_memory.h"

namespace sparsec::sim {
namespace {

using std::to_string;

enum class State : uint8_t { Ready, Done, Barrier, WarpBarrier, Shuffle, Ballot };

constexpr int barrier_ids = 16;

bool is_warp_meeting(State state) { return state >= State::WarpBarrier; }

struct Thread {
  State state = State::Ready;
  int32_t operand = 0;        // the lane of a shuffle, or the id of a barrier
  const char* site = nullptr; // where it waits
  uint64_t given = 0, received = 0;
  Fiber* fiber = nullptr;
};

struct Barrier {
  int arrived = 0, count = 0;
  const char* site = nullptr; // of the first to arrive
};

const char* spelling(State state) {
  return state == State::Barrier       ? "barrier"
         : state == State::WarpBarrier ? "warp barrier"
         : state == State::Shuffle     ? "shuffle"
                                       : "ballot";
}

std::string describe_access(int kind, int bytes) {
  const char* name = kind == SPARSEC_SIM_READ ? "a read" : kind == SPARSEC_SIM_WRITE ? "a write" : "an atomic update";
  return std::string(name) + " of " + to_string(bytes) + " bytes";
}

class Scheduler {
public:
  Scheduler(sparsec_context* context, Machine& machine, const Launch& launch);
  ~Scheduler();
  void run();

  // The hooks, which run on the current thread's fiber.
  int thread() const { return current_; }
  void access_global(const void* address, int bytes, int alignment, int kind, const char* site);
  void access_shared(const void* address, int bytes, int alignment, int kind, const char* site);
  void* shared_array(int64_t bytes, const char* site);
  void barrier(int id, int count, const char* site);
  uint64_t wait(State state, uint64_t given, int32_t operand, const char* site);

  void run_kernel() const { kernel_.function(launch_.arguments, block_, slice_, launch_.blocks, launch_.slices); }

private:
  int64_t in_order(int64_t index, int64_t count) const { return machine_.reverse ? count - 1 - index : index; }
  int lanes_of(int warp) const { return std::min(warp_size_, size_ - warp * warp_size_); }

  void run_block();
  bool run_warp(int warp);
  void resume(int thread);
  bool complete_meeting(int warp);
  void arrive(int id);
  void report_deadlock();
  void report(int thread, const char* site, const std::string& problem);
  void check_alignment(const void* address, int bytes, int alignment, int kind, const char* site);

  /// Takes the message as a function, so that its strings are freed before the thread's stack is abandoned.
  template <typename Message> [[noreturn, gnu::noinline, gnu::cold]] void stop(const char* site, Message message) {
    report(current_, site, message());
    threads_[current_].fiber->abandon();
  }

  sparsec_context* context_;
  Machine& machine_;
  const Launch& launch_;
  const sparsec_abi_kernel& kernel_;
  int size_, warp_size_, warps_;
  SharedMemory shared_;
  std::vector<Thread> threads_;
  std::vector<Fiber*> idle_;
  std::array<Barrier, barrier_ids> barriers_;
  int32_t block_ = 0, slice_ = 0;
  int current_ = 0, unfinished_ = 0;
  bool stopped_ = false;
};

/// Hooks have no parameter for it.
thread_local Scheduler* running = nullptr;

Scheduler::Scheduler(sparsec_context* context, Machine& machine, const Launch& launch)
    : context_(context), machine_(machine), launch_(launch), kernel_(launch.variant->kernels[launch.kernel]),
      size_(static_cast<int>(kernel_.threads)), warp_size_(static_cast<int>(launch.variant->warp_size)),
      warps_((size_ + warp_size_ - 1) / warp_size_), shared_(warp_size_, warps_), threads_(size_) {
  for (const auto& fiber : machine.fibers) idle_.push_back(fiber.get());
  running = this;
}

Scheduler::~Scheduler() {
  stopped_ = true;
  for (Thread& thread : threads_)
    if (thread.fiber) thread.fiber->resume(); // it sees that the launch has stopped, and gives up
  machine_.traffic.end_launch();
  running = nullptr;
}

void Scheduler::report(int thread, const char* site, const std::string& problem) {
  std::string block = to_string(block_) + (launch_.slices > 1 ? ", slice " + to_string(slice_) : "");
  sparsec_raise(context_, SPARSEC_DEVICE_ERROR, "%s: %s (kernel %s, block %s, thread %d)", site, problem.c_str(),
                kernel_.name, block.c_str(), thread);
  stopped_ = true;
}

void Scheduler::run() {
  int64_t count = int64_t{launch_.blocks} * launch_.slices;
  for (int64_t i = 0; i < count && !stopped_; ++i) {
    block_ = static_cast<int32_t>(in_order(i, count) % launch_.blocks);
    slice_ = static_cast<int32_t>(in_order(i, count) / launch_.blocks);
    run_block();
  }
}

void Scheduler::run_block() {
  for (Thread& thread : threads_) thread.state = State::Ready;
  unfinished_ = size_;
  shared_.start_block();
  while (unfinished_ && !stopped_) {
    bool moved = false;
    for (int i = 0; i < warps_ && !stopped_; ++i) moved |= run_warp(static_cast<int>(in_order(i, warps_)));
    if (!moved) report_deadlock();
  }
}

bool Scheduler::run_warp(int warp) {
  int lanes = lanes_of(warp);
  bool moved = false;
  do {
    for (int i = 0; i < lanes && !stopped_; ++i) {
      int thread = warp * warp_size_ + static_cast<int>(in_order(i, lanes));
      if (threads_[thread].state != State::Ready) continue;
      resume(thread);
      moved = true;
    }
    if (machine_.count_sectors) machine_.traffic.flush();
  } while (!stopped_ && complete_meeting(warp));
  return moved;
}

void Scheduler::resume(int index) {
  Thread& thread = threads_[index];
  if (!thread.fiber) {
    if (idle_.empty()) {
      auto number = static_cast<int>(machine_.fibers.size());
      machine_.fibers.push_back(std::make_unique<Fiber>(number, [] { running->run_kernel(); }));
      idle_.push_back(machine_.fibers.back().get());
    }
    thread.fiber = idle_.back();
    idle_.pop_back();
  }
  current_ = index;
  if (!thread.fiber->resume()) return;
  idle_.push_back(std::exchange(thread.fiber, nullptr));
  thread.state = State::Done;
  --unfinished_;
}

bool Scheduler::complete_meeting(int warp) {
  Thread* lanes = &threads_[warp * warp_size_];
  int count = lanes_of(warp);
  State state = lanes[0].state;
  if (!is_warp_meeting(state)) return false;
  uint64_t votes = 0;
  for (int lane = 0; lane < count; ++lane) {
    if (lanes[lane].state != state || lanes[lane].site != lanes[0].site) return false;
    votes |= (lanes[lane].given & 1) << lane;
  }
  for (int lane = 0; lane < count; ++lane) {
    int source = lanes[lane].operand;
    if (source < 0 || source >= count) {
      report(warp * warp_size_ + lane, lanes[0].site,
             "a shuffle reads lane " + to_string(source) + " of a warp of " + to_string(count));
      return false;
    }
    lanes[lane].received = state == State::Shuffle ? lanes[source].given : votes;
    lanes[lane].state = State::Ready;
  }
  if (state == State::WarpBarrier) shared_.synchronize(1U << warp);
  return true;
}

void Scheduler::report_deadlock() {
  auto find = [&](int first, int count, auto predicate) {
    return static_cast<int>(std::find_if(&threads_[first], &threads_[first] + count, predicate) - threads_.data());
  };
  int waiter = find(0, size_, [](const Thread& thread) { return is_warp_meeting(thread.state); });
  if (waiter == size_) waiter = find(0, size_, [](const Thread& thread) { return thread.state == State::Barrier; });
  const Thread& waiting = threads_[waiter];
  bool in_warp = is_warp_meeting(waiting.state);
  int first = in_warp ? waiter - waiter % warp_size_ : 0, count = in_warp ? lanes_of(waiter / warp_size_) : size_;
  int absent = find(first, count, [&](const Thread& thread) {
    return thread.state != waiting.state || (in_warp ? thread.site != waiting.site : thread.operand != waiting.operand);
  });
  const Thread& missing = threads_[absent];
  std::string where = missing.state == State::Done
                          ? "has returned"
                          : "waits at the " + std::string(spelling(missing.state)) + " of " + missing.site;
  report(waiter, waiting.site,
         "thread " + to_string(absent) + " misses this " + spelling(waiting.state) + ": it " + where);
}

uint64_t Scheduler::wait(State state, uint64_t given, int32_t operand, const char* site) {
  Thread& thread = threads_[current_];
  thread.state = state;
  thread.given = given;
  thread.operand = operand;
  thread.site = site;
  if (state == State::Barrier) arrive(operand);
  thread.fiber->suspend();
  if (stopped_) thread.fiber->abandon();
  return thread.received;
}

void Scheduler::arrive(int id) {
  Barrier& barrier = barriers_[id];
  if (++barrier.arrived < (barrier.count ? barrier.count : size_)) return;
  uint32_t warps = 0;
  for (int index = 0; index < size_; ++index) {
    Thread& thread = threads_[index];
    if (thread.state != State::Barrier || thread.operand != id) continue;
    thread.state = State::Ready;
    warps |= 1U << (index / warp_size_);
  }
  shared_.synchronize(warps);
  barrier = {};
}

void Scheduler::barrier(int id, int count, const char* site) {
  if (id < 0 || id >= barrier_ids || count < 0 || count > size_)
    stop(site, [&] { return "this block has no barrier " + to_string(id) + " for " + to_string(count) + " threads"; });
  Barrier& barrier = barriers_[id];
  if (barrier.arrived == 0) barrier = {0, count, site};
  if (barrier.count != count)
    stop(site, [&] { return "this barrier's count differs from that of " + std::string(barrier.site); });
  if (count == 0 && barrier.site != site)
    stop(site, [&] { return "other threads miss this barrier: they wait at that of " + std::string(barrier.site); });
  wait(State::Barrier, 0, id, site);
}

inline void Scheduler::check_alignment(const void* address, int bytes, int alignment, int kind, const char* site) {
  if (alignment > 1 && reinterpret_cast<uintptr_t>(address) & (alignment - 1))
    stop(site, [=] {
      return describe_access(kind, bytes) + " is misaligned: it needs a multiple of " + to_string(alignment);
    });
}

inline void Scheduler::access_global(const void* address, int bytes, int alignment, int kind, const char* site) {
  if (!machine_.memory.contains(address, bytes, site))
    stop(site, [=, this] { return describe_access(kind, bytes) + " is " + machine_.memory.explain(address); });
  check_alignment(address, bytes, alignment, kind, site);
  if (machine_.count_sectors) machine_.traffic.record(kernel_.name, site, current_ % warp_size_, address, bytes);
}

void Scheduler::access_shared(const void* address, int bytes, int alignment, int kind, const char* site) {
  check_alignment(address, bytes, alignment, kind, site);
  if (!shared_.access(current_, address, bytes, static_cast<sparsec_sim_access>(kind), site))
    stop(site, [=, this] { return describe_access(kind, bytes) + " " + shared_.problem(); });
}

void* Scheduler::shared_array(int64_t bytes, const char* site) {
  int64_t limit = launch_.variant->shared_bytes;
  void* array = bytes <= limit ? shared_.array(site, bytes) : nullptr;
  if (!array || shared_.total_bytes() > limit)
    stop(site, [=, this] {
      return "a block needs " + to_string(shared_.total_bytes() + (array ? 0 : bytes)) +
             " bytes of shared memory, beyond the limit of " + launch_.variant->target + ", which is " +
             to_string(limit);
    });
  return array;
}

} // namespace

void simulate(sparsec_context* context, Machine& machine, const Launch& launch) {
  Scheduler(context, machine, launch).run();
}

} // namespace sparsec::sim

using sparsec::sim::running;
using sparsec::sim::State;

int32_t sparsec_sim_thread() { return running->thread(); }

void sparsec_sim_global(const void* address, int32_t bytes, int32_t alignment, int32_t access, const char* site) {
  running->access_global(address, bytes, alignment, access, site);
}

void sparsec_sim_shared(const void* address, int32_t bytes, int32_t alignment, int32_t access, const char* site) {
  running->access_shared(address, bytes, alignment, access, site);
}

void* sparsec_sim_shared_array(int64_t bytes, const char* site) { return running->shared_array(bytes, site); }

void sparsec_sim_barrier(int32_t id, int32_t count, const char* site) { running->barrier(id, count, site); }

void sparsec_sim_warp_barrier(const char* site) { running->wait(State::WarpBarrier, 0, 0, site); }

uint32_t sparsec_sim_shuffle(uint32_t value, int32_t lane, const char* site) {
  return static_cast<uint32_t>(running->wait(State::Shuffle, value, lane, site));
}

uint64_t sparsec_sim_ballot(int32_t predicate, const char* site) {
  return running->wait(State::Ballot, predicate != 0, 0, site);
}
