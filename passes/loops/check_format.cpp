// The check that a caller's arrays obey their format, so that no kernel reads astray or merges wrongly.
// Every read here is in bounds whatever the arrays hold.
#include "ir/text.h"
#include "passes/loops/statements.h"

namespace sparsec::passes {
namespace {

constexpr int place_bits = 56;
constexpr int64_t last_place = (int64_t(1) << place_bits) - 1;

/// A rule holds at each of `count` places.
struct Rule {
  Val count;
  std::function<Val(Val)> is_broken;
  std::string message;
};

Rule position_rule(const StoredLevel& level, Val parents, size_t n) {
  auto is_broken = [&level, parents](Val at) {
    Builder& b = *at.builder;
    const Val here = level.positions[at].to(Scalar::I64), next = level.positions[min(at + 1, parents)].to(Scalar::I64);
    const Val starts_wrong = at == 0, descends = next < here;
    const Val ends_wrong = b.select(at == parents, here != level.count, descends);
    return (starts_wrong & (here != 0)) | ends_wrong;
  };
  return {
      parents + 1, is_broken,
      concat("the positions of level ", n, " must ascend from 0 to the number of entries, and fail to at index {}")};
}

Rule range_rule(const StoredLevel& level, size_t n) {
  auto is_broken = [&level](Val at) { return level.coordinate(at).to(Scalar::U64) >= level.extent.to(Scalar::U64); };
  return {level.count, is_broken,
          concat("the coordinate at index {} of level ", n, " is out of range; coordinates count from 0")};
}

/// `run` is a level and the singletons below it, which are ordered together.
Rule order_rule(std::span<const StoredLevel> run, Val parents, size_t n) {
  auto is_broken = [run, parents](Val at) {
    Builder& b = *at.builder;
    const Val previous = max(at - 1, 0);
    Val ascends = b.boolean(false);
    for (auto level = run.rbegin(); level != run.rend(); ++level) {
      const Val before = level->coordinate(previous), here = level->coordinate(at);
      ascends = b.select(before == here, ascends, before < here);
    }
    auto continues_segment = [&] { return Vals{run[0].first_child(run[0].parent(at, {b.i64(0), parents})) != at}; };
    return b.choose(ascends, [&] { return Vals{b.boolean(false)}; }, continues_segment)[0];
  };
  return {run[0].count, is_broken,
          concat("the coordinates of level ", n, " are unsorted or repeated at index {}; sort them and sum duplicates ",
                 "(in SciPy, sum_duplicates())")};
}

std::vector<Rule> rules_of(const Storage& storage) {
  std::vector<Rule> rules;
  const std::span<const StoredLevel> levels(storage.levels);
  for (size_t n = 0; n < levels.size(); ++n) {
    const Val parents = n > 0 ? levels[n - 1].count : storage.root.last;
    if (levels[n].has_positions()) rules.push_back(position_rule(levels[n], parents, n));
    if (levels[n].has_coordinates() && levels[n].kind != LevelKind::TwoOfFour)
      rules.push_back(range_rule(levels[n], n));
    if (!levels[n].has_coordinates() || levels[n].kind == LevelKind::Singleton) continue;
    size_t length = 1;
    while (!levels[n + length - 1].unique) ++length;
    rules.push_back(order_rule(levels.subspan(n, length), parents, n));
  }
  return rules;
}

} // namespace

void check_format(const Storage& storage, const std::string& name) {
  Builder& b = *storage.handle.builder;
  b.memo(storage.handle, "check", {}, [&] {
    const std::vector<Rule> rules = rules_of(storage);
    Val places = b.i64(0);
    for (const Rule& rule : rules) places = max(places, rule.count);
    // The greatest code is that of the first broken rule, at its first place.
    auto rank_of = [&](const Rule& rule) { return int64_t(rules.size()) - (&rule - rules.data()); };
    const Val worst = b.alloc(Scalar::I64, b.i64(1)).named("fault");
    b.clear(worst, b.i64(1));
    b.map(places, "check the format", [&](Val at) {
      Val rank = b.i64(0);
      for (const Rule& rule : rules) {
        const Val broken = b.choose(
            at < rule.count, [&] { return Vals{rule.is_broken(at)}; }, [&] { return Vals{b.boolean(false)}; })[0];
        rank = max(rank, b.select(broken, b.i64(rank_of(rule)), b.i64(0)));
      }
      b.if_(rank > 0, [&] {
        const Val high = rank << place_bits;
        b.atomic("max", worst, b.i64(0), high | (last_place - at));
      });
    });
    const Val code = b.fetch(worst, b.i64(0));
    b.free(worst);
    for (const Rule& rule : rules)
      b.if_(code >> place_bits == rank_of(rule),
            [&] { b.fail(name + ": " + rule.message, {last_place - (code & last_place)}); });
    return Vals{};
  });
}

} // namespace sparsec::passes
