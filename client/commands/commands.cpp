#include "client/commands/commands.h"

#include "client/commands/compile.h"
#include "client/commands/doctor.h"
#include "client/commands/inspect/inspect.h"
#include "client/commands/maintenance.h"
#include "client/commands/stats.h"
#include "client/formats/report.h"
#include "client/journal/explain.h"
#include "proto/support/build_id.h"
#include "proto/support/files.h"

#include <CLI/CLI.hpp>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/Program.h>

using namespace llvm;

namespace postlink::client {
namespace {

constexpr int usageError = 2;

class CommandLine {
public:
  CommandLine() {
    app_.set_version_flag("--version", "postlink " + version().str());
    app_.require_subcommand(1);
    app_.failure_message(complaintOf);
    app_.footer("To link through postlink, put it in front of the compiler:\n"
                "  postlink icpx -fsycl a.o b.o -o app\n"
                "  cmake -DCMAKE_CXX_LINKER_LAUNCHER=postlink ...\n\n"
                "Exit codes: 0 for success, 1 for a failure, 2 for a wrong command line.\n"
                "In front of a compiler, they are the compiler's.");
    addCompile();
    addInspect();
    addExplain();
    addStats();
    addCache();
    add("config", "Show each setting and where its value came from", "", showSettings);
    add("doctor", "Check the toolchain, the daemon, the cache and the farm", "", doctor);
    add("start", "Start the daemon now. A link starts it when needed", "", start);
    add("stop", "Stop the daemons once their jobs are done", "", [](Session &session) {
      Expected<bool> wasRunning = session.connection().stopAllDaemons();
      if (wasRunning && !*wasRunning)
        outs() << "No daemon is running.\n";
      return wasRunning.takeError();
    });
    add("shim-dir", "Print the folder to give to the compiler's -B", "", [](Session &) {
      outs() << shimDirectory() << '\n';
      return Error::success();
    }).footer("Example:\n  icpx -fsycl -B \"$(postlink shim-dir)\" a.o b.o -o app");
  }

  bool knows(const std::string &word) {
    return word.starts_with("-") || word == "help" || is_contained(commandsOf(app_), word);
  }

  // Nothing if the word is a program to launch, or like no command.
  std::optional<std::string> commandMeantBy(StringRef word) {
    for (const std::string &name : commandsOf(app_))
      if (word.edit_distance(name) <= 2 && !sys::findProgramByName(word))
        return name;
    return std::nullopt;
  }

  int run(std::vector<std::string> arguments) {
    if (arguments.empty()) {
      errs() << app_.help();
      return usageError;
    }
    if (arguments.front() == "help") {
      arguments.erase(arguments.begin());
      arguments.emplace_back("--help");
    }
    try {
      app_.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
    } catch (const CLI::ParseError &error) {
      return app_.exit(error) == 0 ? 0 : usageError;
    }
    Expected<Settings> settings = loadSettings();
    if (!settings)
      return report(settings.takeError());
    Session session(*settings);
    Error error = chosen_(session);
    return error ? report(std::move(error)) : 0;
  }

private:
  using Action = std::function<Error(Session &)>;

  static std::vector<std::string> commandsOf(const CLI::App &app) {
    std::vector<std::string> names;
    for (const CLI::App *command : app.get_subcommands({}))
      names.push_back(command->get_name());
    return names;
  }

  static std::string complaintOf(const CLI::App *app, const CLI::Error &error) {
    std::string path = "postlink";
    while (!app->get_subcommands().empty()) {
      app = app->get_subcommands().front();
      path += " " + app->get_name();
    }
    std::vector<std::string> commands = commandsOf(*app);
    std::string problem =
        commands.empty() ? error.what() : "expected one of " + join(commands, ", ");
    return path + ": " + problem + "\nSee: " + path + " --help\n";
  }

  CLI::App &add(const std::string &name, const std::string &description, const std::string &example,
                Action action) {
    return *app_.add_subcommand(name, description)
                ->footer("Example:\n  postlink " + name + example)
                ->callback([this, action = std::move(action)] { chosen_ = action; });
  }

  template <class Value>
  static void addChoice(CLI::App &command, const std::string &flag, Value &value,
                        const std::string &description,
                        std::vector<std::pair<std::string, Value>> choices) {
    auto names = make_first_range(choices);
    command
        .add_option_function<std::string>(
            flag,
            [&value, choices](const std::string &given) {
              for (const auto &[name, meaning] : choices)
                if (name == given)
                  value = meaning;
            },
            description)
        ->check(CLI::IsMember(std::vector<std::string>(names.begin(), names.end())))
        ->take_last();
  }

  static Error showSettings(Session &session) {
    v1::Capabilities daemon =
        session.connection().queryRunningDaemon().value_or(v1::Capabilities());
    for (Settings::Shown setting : session.settings().shown) {
      for (const v1::Capabilities::Setting &inForce : daemon.settings())
        if (inForce.key() == setting.key && inForce.value() != setting.value)
          setting = {setting.key, inForce.value(),
                     "the running daemon; after `postlink stop`, " + setting.value + " from " +
                         setting.origin};
      outs() << formatv("{0,-50} # {1}\n", (setting.key + " = " + setting.value).str(),
                        setting.origin);
    }
    return Error::success();
  }

  static Error start(Session &session) {
    session.connection().prepareForLink();
    return session.connection().call([](Connection::Stub &stub, grpc::ClientContext &context) {
      setShortDeadline(context);
      v1::Capabilities capabilities;
      grpc::Status status = stub.GetCapabilities(&context, {}, &capabilities);
      return !status.ok() || capabilities.build() == buildId()
                 ? status
                 : grpc::Status(grpc::ABORTED, "it is from another build");
    });
  }

  void addCompile() {
    CLI::App &command = add("compile", "Link, split and lower device code without the driver",
                            " a.o b.o --split=kernel -o out",
                            [this](Session &session) { return compile(compile_, session); });
    command.add_option("inputs", compile_.inputs, "Bitcode, textual IR, fat objects and archives")
        ->required();
    command
        .add_option("-o,--output", compile_.outputFolder, "Folder for images.table and the images")
        ->required();
    addChoice(command, "--split", compile_.split,
              "One image for all, per source (default) or per kernel",
              {{"none", v1::Options::SPLIT_NONE},
               {"source", v1::Options::SPLIT_SOURCE},
               {"kernel", v1::Options::SPLIT_KERNEL}});
    addChoice(command, "--spec-const", compile_.specConstants,
              "Specialization constants for a JIT (default) or from a buffer",
              {{"native", v1::Options::SPEC_CONSTANTS_NATIVE},
               {"emulation", v1::Options::SPEC_CONSTANTS_EMULATION}});
    addChoice(command, "--lto", compile_.lto,
              "Optimize across inputs: not at all, dead kernel arguments (default), or fully",
              {{"off", v1::Options::LTO_OFF},
               {"dae", v1::Options::LTO_DAE},
               {"full", v1::Options::LTO_FULL}});
    addChoice(command, "-O", compile_.optimizationLevel,
              "The level of --lto=full (default 2). -O0 also keeps ESIMD functions for debugging",
              {{"0", 0}, {"1", 1}, {"2", 2}, {"3", 3}});
    addChoice(command, "--emit", compile_.emit,
              "Bitcode (default), text, or SPIR-V, which needs DPC++",
              {{"bc", Emit::Bitcode}, {"ll", Emit::Text}, {"spv", Emit::Spirv}});
    command
        .add_option("--device-lib", compile_.deviceLibraries,
                    "A library to take needed functions from")
        ->allow_extra_args(false);
    command.add_flag("--no-split-esimd", compile_.keepEsimdWithScalarCode,
                     "Keep ESIMD and scalar code in one image, as invoke_simd needs");
    command.add_option("--target", compile_.target,
                       "Which code to take from fat objects, such as spir64");
  }

  void addInspect() {
    CLI::App &command =
        add("inspect", "Show the images, kernels and properties in a file", " ./app",
            [this](Session &session) { return inspect(inspect_, session); });
    command
        .add_option("files", inspect_.paths,
                    "Tables, .prop files, LLVM IR, fat objects, archives or programs")
        ->required();
    command.add_flag("--json", inspect_.json, "Print one JSON object");
  }

  void addExplain() {
    CLI::App &command =
        add("explain", "Say where a link's time went, what it redid and why", " app",
            [this](Session &session) { return explain(explain_, session.settings()); });
    command.add_option(
        "link", explain_.link,
        "A number from --list, or part of the output's path. Default: the last link");
    command.add_flag("--list", explain_.list, "List the recorded links");
  }

  void addCache() {
    CLI::App &command =
        add("cache", "Verify, trim or clear the cache, also while links run", " trim --size 2G",
            [this](Session &session) { return maintainCache(maintenance_, session); });
    command.require_subcommand(1);
    auto addTask = [&](const std::string &name, const std::string &description,
                       v1::MaintenanceRequest::Task task) {
      return command.add_subcommand(name, description)
          ->footer("Example:\n  postlink cache " + name)
          ->callback([this, task] { maintenance_.set_task(task); });
    };
    addTask("verify", "Read every entry, and remove those that are damaged",
            v1::MaintenanceRequest::TASK_VERIFY);
    addTask("trim", "Evict what was used least recently", v1::MaintenanceRequest::TASK_TRIM)
        ->add_option_function<uint64_t>(
            "--size", [this](uint64_t bytes) { maintenance_.set_max_bytes(bytes); },
            "Down to this size, such as 2G. Default: max_size")
        ->transform(CLI::AsSizeValue(false).description(""))
        ->type_name("SIZE");
    addTask("clear", "Remove every entry", v1::MaintenanceRequest::TASK_CLEAR);
  }

  void addStats() {
    CLI::App &command = add("stats", "Show hits, misses and the size of the cache", " --json",
                            [this](Session &session) { return showStats(stats_, session); });
    command.add_flag("--json", stats_.json, "Print one JSON object");
    command.add_flag("-z,--zero", stats_.zero, "Set the counters to zero");
  }

  CLI::App app_{"postlink makes SYCL links fast, by doing and caching the device link in a daemon.",
                "postlink"};
  Action chosen_;
  CompileOptions compile_;
  InspectOptions inspect_;
  ExplainOptions explain_;
  StatsOptions stats_;
  v1::MaintenanceRequest maintenance_;
};

} // namespace

std::optional<int> runSubcommand(ArrayRef<std::string> arguments) {
  CommandLine commandLine;
  if (arguments.empty() || commandLine.knows(arguments.front()))
    return commandLine.run(arguments);
  std::optional<std::string> meant = commandLine.commandMeantBy(arguments.front());
  if (!meant)
    return std::nullopt;
  errs() << "postlink: there is no command '" << arguments.front() << "'; did you mean '" << *meant
         << "'?\n";
  return usageError;
}

} // namespace postlink::client
