// FROSTT files: plain, extended (`RANK ENTRIES`, then the sizes), and ParTI's (`RANK`, then the sizes).
#include <algorithm>

#include "cli/data/lines.h"
#include "ir/text.h"

namespace sparsec::data {
namespace {

/// `lines` is at the first line. A plain vector starts with two numbers as the extended form does, but goes on so.
bool has_header(Lines lines, Wanted wanted) {
  if (lines.word_count() != 2) return lines.word_count() == 1;
  if (wanted.rank != 1) return true;
  for (int n = 0; n < 2 && lines.next(); ++n)
    if (lines.word_count() != 2) return true;
  return false;
}

size_t checked_rank(const Lines& lines, int64_t rank) {
  if (rank > ir::max_rank) lines.fail(concat("the rank is ", rank, ", and the limit is ", ir::max_rank));
  return rank;
}

Entries read_with_header(Lines lines, ir::Scalar scalar) {
  size_t rank = checked_rank(lines, lines.natural(0, "a rank"));
  EntryLayout layout;
  if (lines.word_count() == 2) layout.declared_count = lines.natural(1, "a number of entries");
  if (rank > 0 && (!lines.next() || lines.word_count() != rank))
    lines.fail(concat("the header gives rank ", rank, ", so a line of ", rank, " sizes must follow it"));
  for (size_t d = 0; d < rank; ++d) layout.sizes.push_back(lines.natural(d, "a size"));
  if (Lines first = lines; first.next() && first.word_count() == rank + 2) layout.field = Field::Complex;
  return read_entries(lines, layout, scalar);
}

/// Each size is the largest index in its dimension.
Entries read_plain(const Lines& all, const Lines& first, Wanted wanted) {
  bool is_complex = ir::is_complex(wanted.scalar) && first.word_count() == static_cast<size_t>(wanted.rank) + 2;
  size_t rank = checked_rank(first, first.word_count() - (is_complex ? 2 : 1));
  Entries entries = read_entries(
      all, {std::vector<int64_t>(rank, INT64_MAX), is_complex ? Field::Complex : Field::Real}, wanted.scalar);
  for (size_t d = 0; d < rank; ++d) entries.sizes[d] = std::ranges::max(entries.coordinates[d]) + 1;
  return entries;
}

} // namespace

Contents read_frostt(std::string_view text, Wanted wanted) {
  Lines all(text, '#'), first = all;
  if (!first.next()) throw Error("the file has neither sizes nor entries");
  return has_header(first, wanted) ? read_with_header(first, wanted.scalar) : read_plain(all, first, wanted);
}

void write_frostt(const Tensor& tensor, StagedFile& file) {
  size_t rank = tensor.sizes.size();
  file.write({concat("# extended FROSTT format\n", rank, ' ', tensor.count(), '\n', join(tensor.sizes, " "), '\n'),
              entry_lines(tensor, rank, true)});
}

} // namespace sparsec::data
