// The devices and modes in which a target region must give the same results.
#pragma once
#include "tests/cli/invoke.h"

namespace sparsec::test {

using Words = std::vector<std::string>;

inline const std::vector<Words> places = {
    {"--device", "cpu"},
    {"--device", "sim", "--sim-reverse"},
    {"--device", "sim", "--no-spmdize"},
    {"--device", "sim", "--target", "gfx942"},
    {"--device", "sim", "--target", "gfx942", "--sim-reverse", "--no-spmdize"},
};

inline Words run_at(const std::string& source, Words place) {
  place.insert(place.begin(), {"run", source, "--verify-each", "--link", SPARSEC_EXTERNS});
  return place;
}

} // namespace sparsec::test
