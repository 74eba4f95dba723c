// The declarations that every file starts with.
#pragma once
#include <string_view>

namespace sparsec::frontend {

constexpr std::string_view prelude = R"sk(
fn nonzero(a) = if a != 0 then a else none;
semiring min_plus { add(a, b) = min(a, b); mul(a, b) = if a == inf || b == inf then inf else a + b; zero = inf; }
semiring max_plus { add(a, b) = max(a, b); mul(a, b) = if a == -inf || b == -inf then -inf else a + b; zero = -inf; }
semiring max_times { add(a, b) = max(a, b); mul(a, b) = a * b; zero = 0; }
semiring max_min { add(a, b) = max(a, b); mul(a, b) = min(a, b); zero = -inf; }
semiring or_and { add(a, b) = a || b; mul(a, b) = a && b; zero = false; }
semiring plus_pair { add(a, b) = a + b; mul(a, b) = 1; zero = 0; }
)sk";

} // namespace sparsec::frontend
