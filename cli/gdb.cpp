#include "cli/gdb.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "attach/find_program.h"
#include "model/error.h"

namespace ripwalk::cli {

std::string find_gdb() try { return attach::find_program("gdb"); } catch (const Error&) {
  throw Error(
      "replay needs gdb, which is not in PATH; install it, on Debian with 'apt install gdb'");
}

void become_gdb(const std::string& gdb, const std::string& trace,
                const std::vector<std::string>& options,
                const std::vector<std::string>& gdb_arguments) {
  // Paths pass through the environment, so that neither GDB nor its shell takes them for commands.
  const auto by_name = [](const std::string& name, const std::string& value) {
    if (::setenv(name.c_str(), value.c_str(), 1) != 0) throw_errno("can't start gdb");
    return fmt::format(R"( "${}")", name);
  };
  std::string target = "with print symbol-loading off -- target remote | exec" +
                       by_name("RIPWALK_PROGRAM", std::filesystem::read_symlink("/proc/self/exe")) +
                       " replay --stdio";
  for (size_t i = 0; i < options.size(); ++i)
    target += by_name(fmt::format("RIPWALK_OPTION_{}", i), options[i]);
  target += by_name("RIPWALK_TRACE", std::filesystem::absolute(trace));
  by_name("RIPWALK_COMMANDS", gdb_commands);

  std::vector<std::string> words = {
      gdb,           "-quiet", "-ex",
      "set sysroot", "-ex",    "python import os; exec(os.environ['RIPWALK_COMMANDS'], {})",
      "-ex",         target};
  words.insert(words.end(), gdb_arguments.begin(), gdb_arguments.end());
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  ::execv(gdb.c_str(), argv.data());
  throw_errno("can't run " + gdb);
}

}  // namespace ripwalk::cli
