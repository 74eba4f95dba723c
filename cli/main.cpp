// The `sparsec` program.
#include <iostream>

#include "cli/driver.h"

int main(int argc, char** argv) {
  return sparsec::cli::run_command_line({argv + 1, argv + argc}, std::cout, std::cerr);
}
