// A pool of threads that share out the tasks of one job at a time.
//
// Tasks are numbered on from job to job. A job is over when its tasks are done, not when every worker has seen it, so
// a worker that is asleep or descheduled delays nothing, and one that comes late finds no number left to claim.
#include "runtime/threads.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { CACHE_LINE = 64, SPINS = 1 << 13, SPINS_PER_YIELD = 64, CLAIMS_PER_THREAD = 16 };

struct Threads {
  alignas(CACHE_LINE) _Atomic uint64_t end; // of the job's numbers; storing it publishes the next three fields
  uint64_t first;
  Task task;
  const void* job;
  int count;
  atomic_bool stopping;
  alignas(CACHE_LINE) _Atomic uint64_t next;
  alignas(CACHE_LINE) _Atomic uint64_t done;
  alignas(CACHE_LINE) atomic_int sleepers;
  pthread_mutex_t mutex;
  pthread_cond_t wake;
  bool started;
  int worker_count;
  pthread_t* workers;
};

/// The thread that is awaited may be queued on this very core, so a spin gives way now and then.
static void relax(int64_t spin) {
  if (spin % SPINS_PER_YIELD == SPINS_PER_YIELD - 1) sched_yield();
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

/// Runs tasks until all below `end` are claimed. Claims shrink as the job runs out, so that threads finish together.
static void help(Threads* threads, uint64_t end) {
  uint64_t next = atomic_load(&threads->next), finished = 0;
  while (next < end) {
    uint64_t claim = (end - next) / ((uint64_t)threads->count * CLAIMS_PER_THREAD) + 1;
    if (!atomic_compare_exchange_weak(&threads->next, &next, next + claim)) continue;
    for (uint64_t i = 0; i < claim; ++i) threads->task(threads->job, (int64_t)(next + i - threads->first));
    finished += claim;
    next = atomic_load(&threads->next);
  }
  if (finished) atomic_fetch_add(&threads->done, finished);
}

static bool has_news(Threads* threads, uint64_t seen) {
  return atomic_load(&threads->end) != seen || atomic_load(&threads->stopping);
}

static void await_news(Threads* threads, uint64_t seen) {
  for (int spin = 0; spin < SPINS; ++spin) {
    if (has_news(threads, seen)) return;
    relax(spin);
  }
  pthread_mutex_lock(&threads->mutex);
  atomic_fetch_add(&threads->sleepers, 1);
  while (!has_news(threads, seen)) pthread_cond_wait(&threads->wake, &threads->mutex);
  atomic_fetch_sub(&threads->sleepers, 1);
  pthread_mutex_unlock(&threads->mutex);
}

static void wake_sleepers(Threads* threads) {
  if (atomic_load(&threads->sleepers) == 0) return;
  pthread_mutex_lock(&threads->mutex);
  pthread_cond_broadcast(&threads->wake);
  pthread_mutex_unlock(&threads->mutex);
}

static void* work(void* argument) {
  Threads* threads = argument;
  while (!atomic_load(&threads->stopping)) {
    uint64_t end = atomic_load(&threads->end);
    help(threads, end);
    await_news(threads, end);
  }
  return NULL;
}

/// If the system allows fewer workers than were asked for, those share the tasks.
static void start_workers(Threads* threads) {
  sigset_t all, callers;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &callers); // the program's signals are for its own threads
  while (threads->worker_count < threads->count - 1 &&
         pthread_create(&threads->workers[threads->worker_count], NULL, work, threads) == 0)
    ++threads->worker_count;
  pthread_sigmask(SIG_SETMASK, &callers, NULL);
  threads->started = true;
}

Threads* sparsec_threads_new(int count) {
  Threads* threads = aligned_alloc(CACHE_LINE, sizeof(Threads));
  if (!threads) return NULL;
  memset(threads, 0, sizeof(Threads));
  threads->count = count;
  pthread_mutex_init(&threads->mutex, NULL);
  pthread_cond_init(&threads->wake, NULL);
  threads->workers = calloc(count, sizeof(pthread_t));
  if (threads->workers) return threads;
  sparsec_threads_delete(threads);
  return NULL;
}

void sparsec_threads_delete(Threads* threads) {
  if (!threads) return;
  atomic_store(&threads->stopping, true);
  wake_sleepers(threads);
  for (int i = 0; i < threads->worker_count; ++i) pthread_join(threads->workers[i], NULL);
  pthread_cond_destroy(&threads->wake);
  pthread_mutex_destroy(&threads->mutex);
  free(threads->workers);
  free(threads);
}

void sparsec_threads_run(Threads* threads, Task task, const void* job, int64_t count) {
  if (count == 1 || threads->count == 1) {
    for (int64_t i = 0; i < count; ++i) task(job, i);
    return;
  }
  if (!threads->started) start_workers(threads);
  threads->first = atomic_load(&threads->end);
  threads->task = task;
  threads->job = job;
  uint64_t end = threads->first + count;
  atomic_store(&threads->end, end);
  wake_sleepers(threads);
  help(threads, end);
  for (int64_t spin = 0; atomic_load(&threads->done) != end; ++spin) relax(spin);
}
