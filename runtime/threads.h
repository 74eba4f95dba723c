// A pool of threads that share out the tasks of one job at a time.
#pragma once
#include <stdint.h>

#pragma GCC visibility push(hidden)

typedef struct Threads Threads;
typedef void (*Task)(const void* job, int64_t index);

/// `count` includes the thread that runs jobs; the others start with the first job that needs them. Null if out of
/// memory.
Threads* sparsec_threads_new(int count);
/// Accepts null.
void sparsec_threads_delete(Threads* threads);
/// Returns when tasks 0 to `count` - 1 have all run.
void sparsec_threads_run(Threads* threads, Task task, const void* job, int64_t count);

#pragma GCC visibility pop
