// Declares a command and its arguments. This keeps CLI11, which is slow to compile, in one file.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace ripwalk::cli {

class Command {
 public:
  Command(CLI::App& app, std::span<char*> words) : app_(&app), words_(words) {}

  // `names` is "-o,--output" for an option and "TRACE" for a positional argument, which is
  // required. `value` is what the help calls the value. A vector takes one value each time.
  void flag(const char* names, bool& into, const char* help);
  void option(const char* names, const char* value, std::string& into, const char* help);
  void option(const char* names, const char* value, uint64_t& into, const char* help);
  void option(const char* names, const char* value, double& into, const char* help);
  void option(const char* names, const char* value, std::vector<std::string>& into,
              const char* help);
  // A number of bytes, which K, M, G or T multiplies by a power of 1,024.
  void size(const char* names, std::optional<uint64_t>& into, const char* help);
  void choice(const char* names, const std::vector<std::string>& choices, std::string& into,
              const char* help);
  // For a positional argument that has been declared.
  void allow_without(const char* name);
  // The first positional argument and all after it, options or not.
  void rest(const char* name, std::vector<std::string>& into, const char* help);
  // The arguments that follow "--", if there are any.
  void after_dashes(const char* name, std::vector<std::string>& into, const char* help);
  // Later options are listed under this heading.
  void section(const char* heading);
  void examples(const char* text);

 private:
  void take_last_words(const char* name, std::vector<std::string>& into, const char* help,
                       std::string_view marker);

  CLI::App* app_;
  std::span<char*> words_;  // the whole command line
};

// Runs a command once its arguments are parsed, and gives the exit status.
using Action = std::function<int()>;

Action declare_run(Command& command);
Action declare_record(Command& command);
Action declare_attach(Command& command);
Action declare_diff(Command& command);
Action declare_show(Command& command);
Action declare_state(Command& command);
Action declare_why(Command& command);
Action declare_replay(Command& command);
Action declare_stats(Command& command);

// As for env(1) and timeout(1), apart from any status that the program is likely to have.
constexpr int run_failure_status = 125;
constexpr int trouble_status = 2;

struct CommandEntry {
  const char* name;
  const char* summary;
  Action (*declare)(Command&);
  int failure_status;  // for an Error or wrong arguments
};

int run_command_line(const std::vector<CommandEntry>& commands, int argc, char** argv);

}  // namespace ripwalk::cli
