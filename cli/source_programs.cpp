#include "cli/source_programs.h"

#include <fmt/format.h>

#include <cstdlib>
#include <fstream>
#include <regex>

#include "cli/diagnostics.h"
#include "model/error.h"
#include "output/text/terminal.h"

namespace ripwalk::cli {
namespace {

namespace fs = std::filesystem;

enum class Language : uint8_t { none, c, cpp, assembly };

Language language_of(const fs::path& file) {
  std::error_code ignored;
  if (!fs::is_regular_file(file, ignored)) return Language::none;
  // A program or a script may have any name, and some file systems mark every file executable.
  std::string start(4, '\0');
  std::ifstream(file).read(start.data(), std::ssize(start));
  if (start == "\177ELF" || start.starts_with("#!")) return Language::none;
  const fs::path ending = file.extension();
  if (ending == ".c") return Language::c;
  if (ending == ".cpp" || ending == ".cc") return Language::cpp;
  return ending == ".s" || ending == ".S" ? Language::assembly : Language::none;
}

bool defines_start(const fs::path& file) {
  const std::regex label(R"(^\s*_start\s*:)");
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);)
    if (std::regex_search(line.substr(0, 80), label)) return true;
  return false;
}

std::string variable_or(const char* name, const char* otherwise) {
  const char* const value = std::getenv(name);
  return value && *value ? value : otherwise;
}

// The user's flags come last, so that they can override the others and name libraries.
std::string command_for(const fs::path& source, Language language, const fs::path& program) {
  const std::string compiler =
      language == Language::cpp ? variable_or("CXX", "c++") : variable_or("CC", "cc");
  // Assembly that is written by hand mostly uses absolute addresses.
  const char* const linking = language == Language::c          ? " -lm"
                              : language != Language::assembly ? ""
                              : defines_start(source)          ? " -nostdlib -static"
                                                               : " -no-pie";
  const std::string flags = variable_or("CFLAGS", "");
  // The compiler would take such a name for an option, or for a file of options.
  const bool needs_folder = source.string().find_first_of("-@") == 0;
  return fmt::format("{} -O0 -g {} -o {}{}{}{}", compiler,
                     output::shell_word((needs_folder ? "." / source : source).string()),
                     output::shell_word(program.string()), linking, flags.empty() ? "" : " ",
                     flags);
}

}  // namespace

SourcePrograms::~SourcePrograms() {
  std::error_code ignored;
  if (!root_.empty()) fs::remove_all(root_, ignored);
}

// Two sources may have one name.
fs::path SourcePrograms::new_folder() {
  if (root_.empty()) {
    std::string name = fs::temp_directory_path() / "ripwalk-XXXXXX";
    if (!::mkdtemp(name.data())) throw_errno("can't make a folder like " + name);
    root_ = name;
  }
  fs::path folder = root_ / std::to_string(built_.size() + 1);
  fs::create_directory(folder);
  return folder;
}

std::string SourcePrograms::program_for(const std::string& name) {
  const Language language = language_of(name);
  if (language == Language::none) return name;
  if (const auto known = built_.find(name); known != built_.end()) return known->second;
  const fs::path program = new_folder() / fs::path(name).stem();
  const std::string command = command_for(name, language, program);
  say(fmt::format("ripwalk: {}\n", output::safe_text(command)));
  // The standard input and output are the program's.
  const int status = std::system((command + " </dev/null >&2").c_str());  // NOLINT(*-env33-c)
  if (status > 0 || !fs::exists(program))
    throw Error(fmt::format("can't run {}: it could not be built", name),
                Error::Kind::program_not_runnable);
  return built_[name] = program;
}

}  // namespace ripwalk::cli
