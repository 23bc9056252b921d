#include "cli/command.h"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>

#include "cli/diagnostics.h"
#include "model/error.h"

namespace ripwalk::cli {
namespace {

CLI::Option* describe(CLI::Option* option, const std::string& value) {
  return option->option_text(value)->required(option->get_positional());
}

// CLI11's own conversion reads 010 as 8, and takes "", "nan" and numbers that overflow.
template <typename Number>
void add_number(CLI::App& app, const char* names, const char* value, Number& into, Number most,
                const char* expected, const char* help) {
  const auto read = [=, &into](const std::string& text) {
    const char* const end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, into);
    if (error != std::errc() || stop != end || !(Number{} <= into && into <= most))
      throw CLI::ValidationError(names, fmt::format("'{}' is not {}", text, expected));
  };
  describe(app.add_option_function<std::string>(names, read, help), value);
}

// "4096", "500K", "1.5G" or "2GiB".
std::optional<uint64_t> parse_size(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::toupper(static_cast<uint8_t>(letter)));
  double size = 0;
  const auto [stop, error] =
      std::from_chars(text.data(), text.data() + text.size(), size, std::chars_format::fixed);
  std::string_view unit = stop;
  if (const size_t power = std::string_view("KMGT").find(*stop); power != std::string_view::npos) {
    size *= static_cast<double>(uint64_t{1024} << 10 * power);
    unit.remove_prefix(unit.substr(1) == "IB" ? 2 : 1);
  }
  const bool is_in_range = size == 0 || (size >= 1 && size < 0x1p63);
  if (error != std::errc() || !is_in_range || !(unit.empty() || unit == "B")) return std::nullopt;
  return static_cast<uint64_t>(size);
}

int status_of(const Error& error, const CommandEntry& command) {
  switch (error.kind()) {
    case Error::Kind::program_not_runnable: return 126;
    case Error::Kind::program_not_found: return 127;
    default: return command.failure_status;
  }
}

int perform(const Action& action, const CommandEntry& command) {
  try {
    return action();
  } catch (const Error& error) {
    spdlog::error("{}", error.what());
    return status_of(error, command);
  } catch (const std::exception& error) {
    spdlog::error("{}", error.what());
    return command.failure_status;
  }
}

}  // namespace

void Command::flag(const char* names, bool& into, const char* help) {
  app_->add_flag(names, into, help);
}

void Command::option(const char* names, const char* value, std::string& into, const char* help) {
  describe(app_->add_option(names, into, help), value);
}

void Command::option(const char* names, const char* value, uint64_t& into, const char* help) {
  add_number(*app_, names, value, into, UINT64_MAX, "a whole number of 0 or more", help);
}

void Command::option(const char* names, const char* value, double& into, const char* help) {
  add_number(*app_, names, value, into, 1e9, "a number from 0 to 1e9", help);
}

void Command::option(const char* names, const char* value, std::vector<std::string>& into,
                     const char* help) {
  describe(app_->add_option(names, into, help), value)->allow_extra_args(false);
}

void Command::size(const char* names, std::optional<uint64_t>& into, const char* help) {
  const auto read = [names, &into](const std::string& text) {
    into = parse_size(text);
    if (!into)
      throw CLI::ValidationError(names, fmt::format("'{}' is not a size such as 500M or 2G", text));
  };
  describe(app_->add_option_function<std::string>(names, read, help), "SIZE");
}

void Command::choice(const char* names, const std::vector<std::string>& choices, std::string& into,
                     const char* help) {
  describe(app_->add_option(names, into, help), fmt::to_string(fmt::join(choices, "|")))
      ->check(CLI::IsMember(choices));
}

void Command::rest(const char* name, std::vector<std::string>& into, const char* help) {
  take_last_words(name, into, help, {});
  app_->get_option(name)->required();
  app_->positionals_at_end();
}

void Command::after_dashes(const char* name, std::vector<std::string>& into, const char* help) {
  take_last_words(name, into, help, "--");
}

// CLI11 splits an argument such as "[a,b]" in two, so the words are taken as they were given.
void Command::take_last_words(const char* name, std::vector<std::string>& into, const char* help,
                              std::string_view marker) {
  CLI::Option* option = app_->add_option(name, into, help)->option_text("[ARG...]");
  app_->final_callback([app = app_, words = words_, option, &into, name, marker] {
    const size_t count = std::ranges::count(app->parse_order(), option);
    if (count > 0 && !marker.empty() && words.last(count + 1).front() != marker)
      throw CLI::ValidationError(name, "must follow " + std::string(marker));
    const auto given = words.last(count);
    into.assign(given.begin(), given.end());
  });
}

void Command::allow_without(const char* name) { app_->get_option(name)->required(false); }

void Command::section(const char* heading) { app_->option_defaults()->group(heading); }

void Command::examples(const char* text) { app_->footer(std::string("Examples:\n") + text); }

int run_command_line(const std::vector<CommandEntry>& commands, int argc, char** argv) {
  start_diagnostics();
  CLI::App app("Traces a program instruction by instruction, on the real CPU.", "ripwalk");
  app.set_version_flag("--version", "ripwalk " RIPWALK_VERSION);
  app.require_subcommand(1);
  std::vector<Action> actions;
  for (const CommandEntry& entry : commands) {
    Command command(*app.add_subcommand(entry.name, entry.summary),
                    {argv, static_cast<size_t>(argc)});
    actions.push_back(entry.declare(command));
  }

  const std::string name = argc > 1 ? argv[1] : "";
  const auto chosen = std::ranges::find(commands, name, &CommandEntry::name);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help_or_version) {
    return app.exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    if (chosen != commands.end()) {
      spdlog::error("{}; see 'ripwalk {} --help'", error.what(), name);
      return chosen->failure_status;
    }
  }
  if (chosen == commands.end()) {
    spdlog::error("{}; see 'ripwalk --help'",
                  name.empty() ? "a command is needed" : "'" + name + "' is not a command");
    return trouble_status;
  }
  return perform(actions[chosen - commands.begin()], *chosen);
}

}  // namespace ripwalk::cli
