// Random sparse formats: those with names, and any order and mix of levels.
#include "tests/oracle/generate.h"

namespace sparsec::oracle {
namespace {

Format written_out(int rank, Random& random) {
  Format format = row_major(rank);
  format.name.clear();
  std::vector<Level>& levels = format.levels;
  random.shuffle(levels);
  if (random.percent(20)) {
    Level& outer = levels[random.below(rank)];
    outer.split = Level::Quotient;
    outer.block = random.pick({2, 3, 4});
    levels.push_back({outer.dimension, Level::Dense, Level::Remainder, outer.block});
  }
  for (Level& level : levels) level.kind = random.percent(60) ? Level::Compressed : Level::Dense;
  if (levels.size() > 1 && random.percent(20)) {
    const size_t first = random.below(levels.size() - 1);
    for (size_t l = first; l < levels.size(); ++l) levels[l].kind = l == first ? Level::Nonunique : Level::Singleton;
  }
  return format;
}

} // namespace

Format generate_sparse_format(int rank, bool may_pad, Random& random) {
  for (;;) {
    Format format = rank == 2 && random.percent(30) ? named_format("csr")
                    : random.percent(65)            ? random.pick(named_formats(rank))
                                                    : written_out(rank, random);
    if (random.percent(20)) format.index = Type::I64;
    if (!format.is_dense() && (may_pad || !format.pads())) return format;
  }
}

} // namespace sparsec::oracle
