// The whole program as a function.
#pragma once
#include <iosfwd>
#include <string>
#include <vector>

namespace sparsec::cli {

enum ExitStatus { Done = 0, BadInput = 1, BadCommandLine = 2, InternalError = 3 };

/// Does what `sparsec ARGUMENTS...` does, and gives its exit status. Calls on different threads are independent.
int run_command_line(const std::vector<std::string>& arguments, std::ostream& out, std::ostream& err);

} // namespace sparsec::cli
