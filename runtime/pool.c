// Device memory, cached in eight size classes for each power of two.
#include "runtime/pool.h"

#include <stdlib.h>

#include "runtime/context.h"

enum { STEPS = 8, SMALLEST = 256 };
static const size_t largest = (size_t)1 << 56;

static size_t class_bytes(int size_class) {
  return (size_t)(STEPS + size_class % STEPS) * (SMALLEST / STEPS) << (size_class / STEPS);
}

static int class_of(size_t bytes) {
  if (bytes <= SMALLEST) return 0;
  int size_class = (63 - __builtin_clzll(bytes / SMALLEST)) * STEPS;
  while (class_bytes(size_class) < bytes) ++size_class;
  return size_class;
}

static bool is_cacheable(const sparsec_context* context, Use use) {
  return use != USE_CALLER && !context->device->exact;
}

static void count_as(Pool* pool, Block* block, Use use) {
  block->use = use;
  pool->used[use] += block->bytes;
  if (pool->used[USE_SCRATCH] > pool->peak_scratch) pool->peak_scratch = pool->used[USE_SCRATCH];
}

/// A cached block that wastes at most half of itself.
static Block* reuse(Pool* pool, Block** classes, size_t bytes) {
  int first = class_of(bytes);
  for (int size_class = first; size_class < first + STEPS; ++size_class) {
    Block* block = classes[size_class];
    if (!block) continue;
    classes[size_class] = block->next;
    pool->cached_bytes -= block->capacity;
    return block;
  }
  return NULL;
}

static Block* allocate(sparsec_context* context, size_t capacity) {
  Block* block = sparsec_new(context, sizeof(Block));
  if (!block) return NULL;
  block->capacity = capacity;
  block->pointer = context->device->allocate(context, capacity);
  if (!block->pointer) {
    sparsec_pool_trim(context);
    block->pointer = context->device->allocate(context, capacity);
  }
  if (block->pointer) return block;
  free(block);
  return NULL;
}

static Block* find(sparsec_context* context, size_t bytes, Use use) {
  if (bytes > largest) return NULL;
  if (!is_cacheable(context, use)) return allocate(context, bytes);
  Pool* pool = &context->pool;
  bool capturing = context->device->is_capturing && context->device->is_capturing(context);
  Block* block = capturing && use == USE_SCRATCH ? reuse(pool, pool->captured, bytes) : NULL;
  if (!block) block = reuse(pool, pool->cached, bytes);
  if (!block) block = allocate(context, class_bytes(class_of(bytes)));
  if (block) block->captured = capturing;
  return block;
}

Block* sparsec_pool_take(sparsec_context* context, size_t bytes, Use use) {
  Block* block = find(context, bytes, use);
  if (!block) {
    sparsec_raise(context, SPARSEC_OUT_OF_MEMORY, "out of memory: cannot allocate %zu bytes on %s", bytes,
                  context->name);
    return NULL;
  }
  block->bytes = bytes;
  block->next = NULL;
  count_as(&context->pool, block, use);
  return block;
}

static void release(sparsec_context* context, Block* block) {
  sparsec_wait(context);
  context->device->release(context, block->pointer);
  free(block);
}

void sparsec_pool_give(sparsec_context* context, Block* block) {
  if (!block) return;
  Pool* pool = &context->pool;
  pool->used[block->use] -= block->bytes;
  if (is_cacheable(context, block->use)) {
    sparsec_block_push(&(block->captured ? pool->captured : pool->cached)[class_of(block->capacity)], block);
    pool->cached_bytes += block->capacity;
  } else release(context, block);
}

void sparsec_pool_give_all(sparsec_context* context, Block** list) {
  while (*list) {
    Block* block = *list;
    *list = block->next;
    sparsec_pool_give(context, block);
  }
}

void sparsec_pool_reassign(sparsec_context* context, Block* block, Use use) {
  if (!block) return;
  context->pool.used[block->use] -= block->bytes;
  count_as(&context->pool, block, use);
}

static void release_classes(sparsec_context* context, Block** classes) {
  for (int size_class = 0; size_class < POOL_CLASSES; ++size_class)
    while (classes[size_class]) {
      Block* block = classes[size_class];
      classes[size_class] = block->next;
      context->pool.cached_bytes -= block->capacity;
      release(context, block);
    }
}

void sparsec_pool_trim(sparsec_context* context) { release_classes(context, context->pool.cached); }

void sparsec_pool_close(sparsec_context* context) {
  sparsec_pool_trim(context);
  release_classes(context, context->pool.captured);
}

void sparsec_block_push(Block** list, Block* block) {
  block->next = *list;
  *list = block;
}

Block* sparsec_block_remove(Block** list, const void* pointer) {
  while (*list && (*list)->pointer != pointer) list = &(*list)->next;
  Block* block = *list;
  if (block) *list = block->next;
  return block;
}
