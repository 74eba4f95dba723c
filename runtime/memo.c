// Memos: what generated code works out once for a pattern, and keeps with it.
#include <stdlib.h>
#include <string.h>

#include "runtime/tensor.h"

struct Memo {
  Memo* next;
  Block* allocations;
  const char* key; // a copy, since a memo may outlive the code that made it
  int64_t parameter_count;
  int64_t numbers[]; // the parameters, then the words
};

static bool is_format_check(const char* key) { return strcmp(key, "check") == 0; }

const int64_t* sparsec_abi_recall(const sparsec_tensor* tensor, const char* key, const int64_t* parameters,
                                  int64_t parameter_count) {
  static const int64_t zeros[64];
  if (!tensor->pattern) return NULL;
  for (const Memo* memo = tensor->pattern->memos; memo; memo = memo->next)
    if (memo->parameter_count == parameter_count && strcmp(memo->key, key) == 0 &&
        (parameter_count == 0 || memcmp(memo->numbers, parameters, parameter_count * sizeof(int64_t)) == 0))
      return memo->numbers + parameter_count;
  return tensor->pattern->checked && is_format_check(key) ? zeros : NULL;
}

const int64_t* sparsec_abi_remember(sparsec_context* context, const sparsec_tensor* tensor, const char* key,
                                    const int64_t* parameters, int64_t parameter_count, const int64_t* words,
                                    int64_t word_count, uint64_t allocations) {
  if (!sparsec_require_contents(context, tensor)) return NULL;
  // A check that failed on the device must not count as passed.
  if (is_format_check(key) && !sparsec_settle(context)) return NULL;
  size_t number_bytes = (parameter_count + word_count) * sizeof(int64_t), key_bytes = strlen(key) + 1;
  Memo* memo = sparsec_new(context, sizeof(Memo) + number_bytes + key_bytes);
  if (!memo) return NULL;
  memo->key = memcpy((char*)memo->numbers + number_bytes, key, key_bytes);
  memo->parameter_count = parameter_count;
  for (int64_t i = 0; i < parameter_count; ++i) memo->numbers[i] = parameters[i];
  for (int64_t i = 0; i < word_count; ++i, allocations >>= 1) {
    memo->numbers[parameter_count + i] = words[i];
    void* pointer = NULL;
    if (allocations & 1) memcpy((void*)&pointer, &words[i], sizeof pointer);
    // An allocation that is not the call's any more came from a nested memo, which keeps it.
    Block* block = sparsec_block_remove(&context->call.scratch, pointer);
    sparsec_pool_reassign(context, block, USE_MEMO);
    if (block) sparsec_block_push(&memo->allocations, block);
  }
  memo->next = tensor->pattern->memos;
  tensor->pattern->memos = memo;
  return memo->numbers + parameter_count;
}

void sparsec_memos_free(sparsec_context* context, Memo* memos) {
  while (memos) {
    Memo* next = memos->next;
    sparsec_pool_give_all(context, &memos->allocations);
    free(memos);
    memos = next;
  }
}
