#include "tracer/scope/name_search.h"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "model/error.h"

namespace ripwalk::tracer {

const std::vector<NameSearch::Match>& NameSearch::find_in(const symbols::LoadedFile& file,
                                                          const std::string& text, Kind kind) {
  const auto [answer, is_new] = answers_.try_emplace({&file, text, kind});
  std::vector<Match>& matches = answer->second;
  if (!is_new) return matches;
  if (std::ranges::find(searched_, &file) == searched_.end()) searched_.push_back(&file);

  const symbols::Location location = symbols::parse_location(text);
  if (kind == Kind::function || location.name == text)
    for (symbols::FunctionMatch& function : symbols::find_functions(file, text))
      matches.push_back({&file, std::move(function)});
  if (matches.empty() && (kind == Kind::location || location.name != text))
    for (const Address address : symbols::find_location(file, location))
      matches.push_back({&file, {.entry = address, .exact = true}});
  return matches;
}

std::vector<NameSearch::Match> NameSearch::find(const std::string& text, Kind kind,
                                                const symbols::LoadedFile* executable,
                                                Files libraries) {
  std::vector<Match> matches;
  if (executable) {
    executables_.insert(executable);
    matches = find_in(*executable, text, kind);
  }
  if (matches.empty())
    for (const symbols::LoadedFile* binaries : libraries)
      std::ranges::copy(find_in(*binaries, text, kind), std::back_inserter(matches));
  const auto is_exact = [](const Match& match) { return match.function.exact; };
  if (std::ranges::any_of(matches, is_exact)) std::erase_if(matches, std::not_fn(is_exact));
  if (!matches.empty()) found_.insert(text);
  return matches;
}

std::string NameSearch::explain_missing(const char* option, const std::string& text) const {
  const symbols::Location location = symbols::parse_location(text);
  const auto missing = [&](std::string_view cause) {
    return fmt::format("{} {}: {}", option, text, cause);
  };
  if (location.kind == symbols::Location::Kind::line)
    return missing("no loaded file has code at that line; check it, and compile with -g");
  if (location.kind == symbols::Location::Kind::address)
    return missing(
        "no loaded file has code at that address; take one from a trace's rip, or write one from "
        "objdump as FILE+0xN");
  for (const symbols::LoadedFile* file : searched_)
    if (location.number != 0 &&
        (location.name == file->name() || !symbols::find_functions(*file, location.name).empty()))
      return missing("there is no code at that offset");
  for (const symbols::LoadedFile* executable : executables_)
    if (symbols::is_inlined(*executable, location.name))
      return missing(
          "it was inlined into all its callers; trace a caller, or compile with -fno-inline");
  const std::vector<std::string> near = symbols::near_names(searched_, location.name);
  if (near.empty())
    return missing("no loaded file defines that function; 'nm -C PROGRAM' lists the names");
  return missing(fmt::format("no loaded file defines that function; did you mean {}?",
                             fmt::join(near, " or ")));
}

void NameSearch::check_all_found(const Scope& scope) const {
  for (const std::string& function : scope.functions)
    if (!was_found(function)) throw Error(explain_missing("--function", function));
  if (!scope.from.empty() && !was_found(scope.from))
    throw Error(explain_missing("--from", scope.from));
  if (!scope.to.empty() && !was_found(scope.to))
    spdlog::warn("{}", explain_missing("--to", scope.to));
}

}  // namespace ripwalk::tracer
