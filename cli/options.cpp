// The options, their help text, and the checks that need no file. The only user of CLI11.
#include "cli/options.h"

#include <CLI/CLI.hpp>
#include <charconv>

#include "cli/response_files.h"
#include "ir/text.h"
#include "passes/pipeline.h"

namespace sparsec::cli {
namespace {

using Words = std::vector<std::string>;

constexpr const char* compile_examples = R"(Commands:
  sparsec run FILE ...        compile a kernel and call it on data files
  sparsec bench FILE ...      the same, and time it

Examples:
  sparsec spmv.sk -o spmv.ptx --target sm_90 --report spmv.json
  sparsec spmv.sk -o spmv.o --header spmv.h --target sm_80,gfx942,cpu
  sparsec spmv.sk --passes all --explain
  sparsec run spmv.sk -i A=matrix.mtx -i x=x.npy -o y=y.npy

@FILE stands for the arguments in FILE.
Exit status: 0 done, 1 an error in the source or the data, 2 a wrong command line, 3 a bug in sparsec.)";

constexpr const char* run_examples =
    R"(Data files: .mtx, .mtx.gz, .tns, .tns.gz, .npy, .npz. Any file loads into any format.

Examples:
  sparsec run spmv.sk -i A=matrix.mtx -i x=x.npy -o y=y.npy
  sparsec run axpy.sk -i alpha=2.5 -i x=x.npy -i y=y.npy --device sim --target gfx942
  sparsec bench spmv.sk -i A=matrix.mtx.gz -i x=x.npy --device cuda --json time.json)";

struct OutputKind {
  std::string_view name, suffix;
  Emit emit;
};

constexpr OutputKind output_kinds[] = {
    {"ptx", ".ptx", Emit::Ptx},  {"hsaco", ".hsaco", Emit::CodeObject}, {"device-obj", "", Emit::DeviceObject},
    {"obj", ".o", Emit::Object}, {"shared", ".so", Emit::Shared},       {"header", ".h", Emit::Header},
    {"ir", ".skir", Emit::Ir},   {"llvm", ".ll", Emit::Llvm},           {"asm", ".s", Emit::Assembly},
};

struct DeviceKind {
  std::string_view name;
  Device device;
};

constexpr DeviceKind device_kinds[] = {{"auto", Device::Auto},
                                       {"cuda", Device::Cuda},
                                       {"hip", Device::Hip},
                                       {"cpu", Device::Cpu},
                                       {"sim", Device::Simulator}};

template <class Table> std::string names(const Table& table) {
  return join(table, ", ", [](const auto& row) { return row.name; });
}

template <class Table> const auto& look_up(const Table& table, std::string_view name, std::string_view what) {
  for (const auto& row : table)
    if (row.name == name) return row;
  throw UsageError(concat("unknown ", what, " '", name, "'; choose from ", names(table)));
}

Binding split_binding(const std::string& word, std::string_view option) {
  size_t equals = word.find('=');
  if (equals == 0 || equals == std::string::npos || equals + 1 == word.size())
    throw UsageError(concat(option, " takes NAME=VALUE, not '", word, "'"));
  return {word.substr(0, equals), word.substr(equals + 1)};
}

void list_passes(std::ostream& out) {
  for (const passes::Pass& pass : passes::pipeline())
    out << std::left << std::setw(24) << pass.name << pass.summary << '\n';
}

class Parser {
public:
  explicit Parser(Command command) {
    options.command = command;
    app.get_formatter()->column_width(30);
    app.set_help_flag("-h,--help", "print this text");
    app.set_version_flag("--version", "sparsec " SPARSEC_VERSION, "print the version");
    app.add_option("FILE", options.source, "the source: .sk, or textual IR if it ends in .skir")->type_name("");
    if (command == Command::Compile) declare_compile();
    else declare_run();
    declare_shared();
  }

  std::optional<Options> parse(Words arguments, std::ostream& out) && {
    std::ranges::reverse(arguments); // as CLI11 takes them
    try {
      app.parse(arguments);
    } catch (const CLI::Success& request) {
      app.exit(request, out);
      return std::nullopt;
    } catch (const CLI::ParseError& error) {
      throw UsageError(concat(error.what(), "; see '", app.get_name(), " --help'"));
    }
    if (wants_pass_list) {
      list_passes(out);
      return std::nullopt;
    }
    if (options.source.empty()) throw UsageError(concat("no source file; see '", app.get_name(), " --help'"));
    if (options.command == Command::Compile && options.emit == Emit::Nothing) options.emit = implied_output();
    if (options.emit != Emit::Nothing && options.output.empty()) options.output = standard_output;
    return std::move(options);
  }

private:
  /// An option that may be repeated; `take` sees each value.
  CLI::Option* add(const char* name, const char* value, const std::string& help,
                   const std::function<void(const std::string&)>& take) {
    CLI::callback_t take_all = [take](const Words& words) {
      for (const std::string& word : words) take(word);
      return true;
    };
    return app.add_option(name, take_all, help)->type_name(value)->take_all();
  }

  void add_text(const char* name, const char* value, const char* help, std::string& text) {
    app.add_option(name, text, help)->type_name(value);
  }

  void declare_compile() {
    app.name("sparsec")->description("Compiles sparse tensor kernels for NVIDIA and AMD GPUs and for the CPU.");
    app.footer(compile_examples);
    add_text("-o,--output", "OUT", ".ptx .hsaco .o .so .h .skir .ll .s, or - for standard output", options.output);
    add("--emit", "KIND", concat("whatever OUT is called: ", names(output_kinds)),
        [&](const std::string& word) { options.emit = look_up(output_kinds, word, "kind of output").emit; });
    add_text("--header", "FILE", "also write the C declarations", options.header);
    add_text("--runtime-dir", "DIR", "where a .so looks for the runtime, after its own directory",
             options.runtime_directory);
  }

  void declare_run() {
    bool measures = options.command == Command::Bench;
    app.name(measures ? "sparsec bench" : "sparsec run");
    app.description(measures ? "Times a kernel on data that stays on the device." : "Calls a kernel on data files.");
    app.footer(run_examples);
    add("-i,--input", "NAME=FILE", "an input; a scalar can also be NAME=VALUE",
        [&](const std::string& word) { options.inputs.push_back(split_binding(word, "-i")); });
    add("-o,--output", "NAME=FILE",
        measures ? "save a result of the first call" : "save a result instead of printing it",
        [&](const std::string& word) { options.results.push_back(split_binding(word, "-o")); });
    add_text("--kernel", "NAME", "which kernel, if the file has several", options.kernel);
    add("--device", "D", "auto (a GPU if there is one), cuda, hip, cpu, or sim (a simulated GPU)",
        [&](const std::string& word) { options.device = look_up(device_kinds, word, "device").device; });
    add("--threads", "N", "on cpu: how many threads", [&](const std::string& word) {
      if (!CLI::detail::lexical_cast(word, options.threads) || options.threads < 1)
        throw UsageError(concat("--threads takes a positive integer, not '", word, "'"));
    });
    app.add_flag("--sim-reverse", options.reverse, "on sim: run blocks and lanes from last to first");
    app.add_flag("--sim-sectors", options.count_sectors, "on sim: count the 32-byte sectors of each memory access");
    if (!measures) return;
    app.add_option("--seconds", options.seconds, "how long to measure (default 0.5)")
        ->check(CLI::Range(0.0, 3600.0).description(""))
        ->type_name("S");
    add_text("--json", "FILE", "also write the times as JSON", options.json);
  }

  void declare_shared() {
    app.option_defaults()->group("Compiling");
    add("--target", "T,...", "cpu, sm_75 to sm_120, gfx90a, gfx942, gfx1100", [&](const std::string& word) {
      const ir::Target* target = &look_up(ir::all_targets(), word, "target");
      if (!std::ranges::count(options.targets, target)) options.targets.push_back(target);
    })->delimiter(',');
    add("-D", "NAME=VALUE", "override a const, type or format",
        [&](const std::string& word) { options.frontend.defines.push_back(split_binding(word, "-D")); });
    add("-I", "DIR", "look here for imports",
        [&](const std::string& word) { options.frontend.include_dirs.push_back(word); });
    app.add_flag("--unordered", options.lowering.unordered, "allow float atomics; last bits may differ between runs");
    app.add_flag_callback(
        "--no-spmdize", [&] { options.lowering.spmdize = false; }, "leave generic regions unpromoted");
    app.add_flag_callback(
        "--no-bounds-checks", [&] { options.frontend.bounds_checks = false; },
        "trust the subscripts in target regions");
    add("--link", "FILE.bc", "LLVM bitcode that defines extern fns",
        [&](const std::string& word) { options.links.push_back(word); });
    add("--tune", "NAME=N", "override a choice of a schedule", [&](const std::string& word) { tune(word); });

    app.option_defaults()->group("Messages");
    add_text("--report", "FILE", "write kernels, launches and messages as JSON, also on failure", options.report);
    app.add_flag("--explain", options.explain, "say what the passes decided, and why");
    add("--diagnostics", "text|json", "how to print messages", [&](const std::string& word) {
      if (word != "text" && word != "json") throw UsageError(concat("--diagnostics is text or json, not '", word, "'"));
      options.json_diagnostics = word == "json";
    });
    add("-W", "error", "make warnings errors", [&](const std::string& word) {
      if (word != "error") throw UsageError(concat("unknown option -W", word, "; there is only -Werror"));
      options.warnings_are_errors = true;
    });

    app.option_defaults()->group("Looking inside");
    add("--passes", "P,...|all", "run these passes; for code, the whole pipeline follows",
        [&](const std::string& word) {
          if (word == "all") std::ranges::copy(passes::pipeline(), std::back_inserter(options.passes));
          else options.passes.push_back(look_up(passes::pipeline(), word, "pass"));
        })
        ->delimiter(',');
    add("--print-after", "P|all", "print the IR after this pass, on standard error", [&](const std::string& word) {
      options.print_after = word == "all" ? "all" : look_up(passes::pipeline(), word, "pass").name;
    });
    app.add_flag("--verify-each", options.verify_each, "verify the IR after each pass");
    app.add_flag("--list-passes", wants_pass_list, "print the pipeline");
    app.add_flag("--time-passes", options.time_passes, "print the time of each stage");
  }

  void tune(const std::string& word) {
    auto [name, digits] = split_binding(word, "--tune");
    const char* end = digits.data() + digits.size();
    auto [stop, error] = std::from_chars(digits.data(), end, options.lowering.tuning[name]);
    if (error != std::errc{} || stop != end) throw UsageError(concat("--tune takes an integer, not '", digits, "'"));
  }

  Emit implied_output() const {
    for (const OutputKind& kind : output_kinds)
      if (!kind.suffix.empty() && options.output.ends_with(kind.suffix)) return kind.emit;
    if (!options.passes.empty() && (options.output.empty() || options.output == standard_output)) return Emit::Ir;
    if (!options.output.empty())
      throw UsageError(concat("the name '", options.output, "' does not say what to write; add --emit with one of ",
                              names(output_kinds)));
    bool has_purpose = !options.report.empty() || !options.header.empty() || !options.print_after.empty() ||
                       options.explain || options.time_passes;
    if (!has_purpose) throw UsageError("no output; add -o with a name that ends in .ptx, .hsaco, .o, .so, .h or .skir");
    return Emit::Nothing;
  }

  CLI::App app;
  Options options;
  bool wants_pass_list = false;
};

} // namespace

std::optional<Options> parse_options(const Words& arguments, std::ostream& out) {
  Words words = expand_response_files(arguments);
  std::string first = words.empty() ? "" : words.front();
  Command command = first == "run" ? Command::Run : first == "bench" ? Command::Bench : Command::Compile;
  if (command != Command::Compile) words.erase(words.begin());
  return Parser(command).parse(std::move(words), out);
}

} // namespace sparsec::cli
