#include "symbols/lookup.h"

#include <fnmatch.h>

#include <set>

#include "abi/names/clones.h"
#include "abi/names/function_name.h"
#include "model/parsing.h"
#include "symbols/binary.h"
#include "symbols/demangle.h"

namespace ripwalk::symbols {
namespace {

class Query {
 public:
  Query(std::string_view text, const LoadedFile& file)
      : text_(text),
        architecture_(file.architecture()),
        name_(text),
        hint_(name_.mangled_hint()),
        names_clone_(text.find("[clone ") != std::string_view::npos) {}

  abi::Match match(std::string_view symbol) const {
    if (symbol == text_) return abi::Match::exact;
    if (names_clone_) return demangle(symbol) == text_ ? abi::Match::exact : abi::Match::none;
    if (symbol.find(hint_) == std::string_view::npos || abi::is_piece(symbol))
      return abi::Match::none;
    const std::string_view original = abi::without_clone_suffix(symbol);
    if (original == text_) return abi::Match::exact;
    const std::string name = demangle(original);
    if (name == text_) return abi::Match::exact;
    // "thunk to f()", "TLS init function for x" and their kin are not what they name.
    if (original.starts_with("_ZT") || original.starts_with("_ZG")) return abi::Match::none;
    return name_.match(abi::FunctionName(name), architecture_);
  }

  // gcc records no linkage name, and so no scopes, for a function with internal linkage.
  bool may_be(const Die& function) const {
    return match(function.symbol()) != abi::Match::none ||
           (!is_mangled(function.symbol()) &&
            abi::FunctionName(function.name()).last_parts(1) == name_.last_parts(1));
  }

 private:
  std::string_view text_;
  Architecture architecture_;
  abi::FunctionName name_;
  std::string_view hint_;
  bool names_clone_;
};

std::optional<uint64_t> parse_number(std::string_view text) {
  take_prefix(text, " ");
  const std::optional<uint64_t> number = take_number(text);
  return text.empty() ? number : std::nullopt;
}

std::vector<Address> find_line(const LoadedFile& file, const std::string& source, uint64_t line) {
  std::optional<uint64_t> nearest;
  std::map<const void*, ElfAddress> firsts;  // for each function or inlined copy
  DebugInfo& debug_info = file.binary().debug_info();
  for (Unit& unit : debug_info.units()) {
    for (const LineRow& row : unit.statements_in(source)) {
      // Several units may claim an inline function.
      if (row.line < line || row.line > nearest.value_or(row.line) ||
          debug_info.unit_at(row.code.start) != &unit)
        continue;
      if (row.line != nearest) firsts.clear();
      nearest = row.line;
      // A function's cold piece may lie before it.
      const auto code = file.binary().code_at(row.code.start);
      const auto [entry, is_new] =
          firsts.try_emplace(unit.instance_at(row.code.start).identity(), row.code.start);
      const auto chosen = file.binary().code_at(entry->second);
      if (code && chosen && abi::is_cold_piece(chosen->symbol) && !abi::is_cold_piece(code->symbol))
        entry->second = row.code.start;
    }
  }
  std::set<Address> found;
  for (const auto& [instance, address] : firsts) found.insert(file.to_runtime(address));
  return {found.begin(), found.end()};
}

}  // namespace

std::vector<FunctionMatch> find_functions(const LoadedFile& file, std::string_view name) {
  const Query query(name, file);
  std::vector<FunctionMatch> found;
  for (const Symbol& symbol : file.binary().symbols().all()) {
    const abi::Match match = symbol.is_code ? query.match(symbol.name) : abi::Match::none;
    if (match == abi::Match::none) continue;
    const Address entry = file.to_runtime(symbol.range.start);
    if (found.empty() || found.back().entry != entry)
      found.push_back({entry, demangle(symbol.name)});
    FunctionMatch& function = found.back();
    function.exact |= match == abi::Match::exact;
    if (symbol.is_ifunc && !std::exchange(function.is_ifunc, true))
      for (const ElfAddress slot : file.binary().linkage().slots_resolved_by(symbol.range.start))
        function.ifunc_slots.push_back(file.to_runtime(slot));
  }
  return found;
}

bool matches_glob(const LoadedFile& file, const Routine& routine, const std::string& glob) {
  const auto matches = [&](const std::string& name) {
    return fnmatch(glob.c_str(), name.c_str(), 0) == 0;
  };
  if (routine.callee().empty()) return false;
  const std::string whole(routine.callee());
  const std::string_view original = abi::without_clone_suffix(routine.symbol);
  if (whole == glob || (glob.find_first_of("*?") == std::string::npos &&
                        Query(glob, file).match(original) != abi::Match::none))
    return true;
  // Otherwise std::* would take in whatever has a std::string as its result or parameter.
  const std::string demangled = original.empty() ? whole : demangle(original);
  const abi::FunctionName name(demangled);
  if (glob.find('(') != std::string::npos) {
    const std::string from_name = demangled.substr(demangled.find(name.qualified_name()));
    if (matches(whole) || matches(from_name)) return true;
  }
  return matches(name.qualified_name()) || matches(name.last_parts(name.part_count())) ||
         (!is_mangled(original) && matches(whole));
}

Location parse_location(std::string_view text) {
  if (const auto address = parse_number(text.substr(text.starts_with('*'))))
    return {Location::Kind::address, "", *address};
  const size_t mark = text.find_last_of("+:");
  const auto number = mark == std::string_view::npos || mark == 0
                          ? std::nullopt
                          : parse_number(text.substr(mark + 1));
  if (!number) return {Location::Kind::function, std::string(text)};
  std::string_view name = text.substr(0, mark);
  if (text[mark] == '+') {
    if (name.ends_with(' ')) name.remove_suffix(1);
    return {Location::Kind::function, std::string(name), *number};
  }
  // Compilers print a column after the line.
  if (const size_t colon = name.rfind(':'); colon != std::string_view::npos)
    if (const auto line = parse_number(name.substr(colon + 1)))
      return {Location::Kind::line, std::string(name.substr(0, colon)), *line};
  return {Location::Kind::line, std::string(name), *number};
}

std::vector<Address> find_location(const LoadedFile& file, const Location& location) {
  if (location.kind == Location::Kind::line) return find_line(file, location.name, location.number);
  std::vector<Address> found;
  if (location.kind == Location::Kind::address) {
    found.push_back({location.number});
  } else {
    for (const FunctionMatch& function : find_functions(file, location.name))
      found.push_back(function.entry + location.number);
    if (found.empty() && location.name == file.name() && location.number != 0)
      found.push_back(file.to_runtime({location.number}));
  }
  std::erase_if(found, [&](Address address) { return !file.has_code_at(address); });
  return found;
}

bool is_inlined(const LoadedFile& file, std::string_view name) {
  const Query query(name, file);
  return std::ranges::any_of(file.binary().debug_info().units(), [&](Unit& unit) {
    return std::ranges::any_of(unit.inlined_functions(),
                               [&](const Die& function) { return query.may_be(function); });
  });
}

std::optional<Address> find_main(const LoadedFile& file) {
  for (const std::string_view name : {"main.main", "main"})
    for (const Symbol& symbol : file.binary().symbols().all())
      if (symbol.is_code && symbol.name == name) return file.to_runtime(symbol.range.start);
  return std::nullopt;
}

}  // namespace ripwalk::symbols
