// Device memory, cached by size class. All of a context's work is on one stream, so a freed block can be reused at
// once.
#pragma once
#include <stdbool.h>

#include "sparsec.h"

/// Whose bytes a block counts as.
typedef enum Use { USE_SCRATCH, USE_MEMO, USE_TENSOR, USE_CALLER, USE_COUNT } Use;

typedef struct Block {
  void* pointer;
  size_t bytes, capacity;
  Use use;
  bool captured; // a graph may write it at any later time, so only other captured calls may reuse it
  struct Block* next;
} Block;

enum { POOL_CLASSES = 8 * 56 };

typedef struct Pool {
  Block* cached[POOL_CLASSES];
  Block* captured[POOL_CLASSES];
  size_t used[USE_COUNT];
  size_t peak_scratch, cached_bytes;
} Pool;

#pragma GCC visibility push(hidden)

/// Null after raising an error.
Block* sparsec_pool_take(sparsec_context* context, size_t bytes, Use use);
/// Accepts null.
void sparsec_pool_give(sparsec_context* context, Block* block);
/// Gives back a whole list, and empties it.
void sparsec_pool_give_all(sparsec_context* context, Block** list);
/// Accepts null.
void sparsec_pool_reassign(sparsec_context* context, Block* block, Use use);
void sparsec_pool_trim(sparsec_context* context);
/// Trims, and frees what graphs captured too.
void sparsec_pool_close(sparsec_context* context);

void sparsec_block_push(Block** list, Block* block);
/// Takes the block that starts at `pointer` out of the list; null if it has none.
Block* sparsec_block_remove(Block** list, const void* pointer);

#pragma GCC visibility pop
