// Random race-free nests give the same results promoted, unpromoted, and with their directives removed.
// SPARSEC_NESTS=N tries more of them.
#include <cstdlib>
#include <random>

#include "ir/text.h"
#include "tests/openmp/places.h"

namespace sparsec::test {
namespace {

/// Team `i` owns row `i` of X and Y. Its parallel code reads one of them anywhere, and writes the other at `j`.
class Generator {
public:
  explicit Generator(unsigned seed) : random(seed) {}

  /// Directives of the nest start with '@'.
  std::string program() {
    std::string text = "const M = 5; const N = 75;\n"
                       "fn row_sum(X: i64[M, N], i: i64, n: i64) -> i64 {\n var s: i64 = 0;\n if n < 0 { return 7; }\n"
                       "@parallel for reduction(+: s)\n for j in 0..n { s += X[i, j]; }\n return s;\n}\n"
                       "kernel f() -> (total: i64, hits: i64, check: i64) {\n var X: i64[M, N]; var Y: i64[M, N];\n"
                       " X[i, j] = 31 * i + j * j;\n#pragma omp target\n";
    text +=
        concat("@teams distribute reduction(+: total) ", pick({"", "num_teams(1)", "num_teams(3)", "num_teams(7)"}));
    text += concat(" ", pick({"", "thread_limit(1)", "thread_limit(33)", "thread_limit(70)"}));
    text += concat("\nfor i in 0..M {\n var s: i64 = i; var t: i64 = 1;\n", block(2), " total += s + 3 * t;\n}\n");
    return text + " check = sum[i, j]((X[i, j] + 5 * Y[i, j]) * (i * N + j + 1));\n}\n";
  }

private:
  std::string pick(std::initializer_list<const char*> choices) { return choices.begin()[random() % choices.size()]; }
  std::string scalar() { return pick({"s", "t", "i", "X[i, 3]", "Y[i, N - 1]", "s * t % 11", "row_sum(X, i, t % 9)"}); }
  std::string threads() {
    return pick({"", "", " num_threads(1)", " num_threads(5)", " num_threads(37)", " num_threads(i + 30)"});
  }

  std::string shared_loop() {
    std::string text = pick({"", " schedule(static)", " schedule(static, 4)"});
    text += pick({"\nfor j in 0..N", "\nfor j in 0..0", "\nfor j in i..N step 3", "\nfor j in 0..abs(t) % N"});
    return text;
  }

  std::string elementwise() {
    std::string loop = shared_loop();
    return concat(loop, " { ", pick({"Y[i, j] += X[i, N - 1 - j] + t;", "X[i, j] = Y[i, (j + 7) % N] - j * t;"}),
                  " }\n");
  }

  std::string block(int depth) {
    std::string text;
    for (unsigned n = 1 + random() % 4; n > 0; --n) text += statement(depth);
    return text;
  }

  std::string statement(int depth) {
    std::string name = concat("v", ++names), value = scalar(), count = threads();
    switch (random() % (depth > 0 ? 10 : 7)) {
    case 0: return concat(pick({" s += ", " t = 1 + ", " X[i, 3] += ", " Y[i, N - 1] -= "}), value, ";\n");
    case 1:
      return concat(" let ", name, " = ", value, ";\n s += 1;\n@parallel for", count,
                    "\nfor j in 0..N { Y[i, j] += ", name, "; }\n");
    case 2: return concat("@parallel for", count, elementwise());
    case 3: return concat("@parallel for reduction(+: s)", count, shared_loop(), " { s += X[i, j] ^ t; }\n");
    case 4: return concat("@parallel for", count, shared_loop(), " {\n@atomic\n hits += X[i, j] % 5; }\n");
    case 5: return concat(" if ", value, " % 7 == 0 { continue; }\n");
    case 6: {
      std::string first = elementwise();
      return concat("@parallel", count, "\n{ for k in 0..abs(t) % 3 {\n@for", first,
                    "@single\n s += k + Y[i, 0];\n if k == 1 { break; }\n", "@for reduction(max: s)", shared_loop(),
                    " { s = max(s, X[i, j]); }\n} }\n");
    }
    case 7: {
      std::string yes = block(depth - 1);
      return concat(" if ", value, " % 2 == 0 {\n", yes, "} else {\n", block(depth - 1), "}\n");
    }
    case 8: return concat(" for ", name, " in 0..", value, " % 3 {\n", block(depth - 1), "}\n");
    default:
      return concat(" var ", name, ": i32 = 0;\n while ", name, " < 3 { ", name, " += 1;\n", block(depth - 1),
                    " if s % 4 == 0 { break; } }\n");
    }
  }

  std::mt19937 random;
  int names = 0;
};

std::string with_directives(const std::string& text, std::string_view start) {
  std::string source;
  for (char c : text) source += c == '@' ? start : std::string_view(&c, 1);
  return source;
}

TEST_CASE("random nests give what they give sequentially") {
  const char* more = std::getenv("SPARSEC_NESTS");
  Scratch scratch;
  for (int seed = 0; seed < (more ? std::stoi(more) : 10); ++seed) {
    std::string text = Generator(seed).program(), source = with_directives(text, "#pragma omp ");
    std::string expected = succeed(run_at(scratch.write("sequential.sk", with_directives(text, "// ")), places[0]));
    for (const Words& place : places) {
      INFO("seed ", seed, ", ", join(place, " "), "\n", source);
      CHECK(succeed(run_at(scratch.write("nest.sk", source), place)) == expected);
    }
  }
}

} // namespace
} // namespace sparsec::test
