// What the command line asks for.
#pragma once
#include <iosfwd>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "frontend/frontend.h"
#include "ir/target.h"
#include "passes/pass.h"

namespace sparsec::cli {

/// The command line is wrong, whatever the files hold. The message is one line for the user.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

enum class Command { Compile, Run, Bench };
enum class Emit { Nothing, Ptx, CodeObject, DeviceObject, Object, Shared, Header, Ir, Llvm, Assembly };
enum class Device { Auto, Cuda, Hip, Cpu, Simulator };

using Targets = std::vector<const ir::Target*>;

/// `NAME=VALUE`.
using Binding = std::pair<std::string, std::string>;

/// The path that stands for standard output.
constexpr std::string_view standard_output = "-";

struct Options {
  Command command = Command::Compile;
  std::string source;
  Targets targets; // empty: the default for the output or the device
  frontend::Options frontend;
  passes::Options lowering;
  std::vector<passes::Pass> passes;
  std::string print_after;
  bool verify_each = false, time_passes = false, explain = false, json_diagnostics = false, warnings_are_errors = false;
  std::string report;
  std::vector<std::string> links;

  // To compile.
  Emit emit = Emit::Nothing;
  std::string output, header, runtime_directory;

  // To run or measure.
  std::string kernel;
  Device device = Device::Auto;
  std::vector<Binding> inputs, results;
  int threads = 0;
  bool reverse = false, count_sectors = false;
  double seconds = 0.5;
  std::string json;
};

/// `arguments` omit the program's name. Gives nothing if they ask only for text, such as `--help`, which goes to `out`.
std::optional<Options> parse_options(const std::vector<std::string>& arguments, std::ostream& out);

} // namespace sparsec::cli
