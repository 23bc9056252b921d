#include "analysis/diff/calls/callees.h"

#include <algorithm>

#include "analysis/diff/noise_sources.h"
#include "analysis/words.h"

namespace ripwalk::analysis::diff {
namespace {

std::string_view without_wrapping(std::string_view name) {
  if (name.find('(') != std::string_view::npos) return name.substr(0, name.find(" [clone "));
  name = name.substr(0, name.find('.'));
  if (name.starts_with("__") && name.ends_with("_chk")) return name.substr(2, name.size() - 6);
  for (const std::string_view prefix : {"__isoc99_", "__isoc23_"})
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  return name;
}

std::string_view common_name(std::string_view spelling) {
  const std::string_view name = without_wrapping(spelling);
  if (is_any(name, {"puts", "putchar", "fprintf", "fputs", "fputc", "putc", "fwrite"}))
    return "printf";
  if (is_any(name, {"atoi", "atol", "atoll", "strtoll"})) return "strtol";
  if (name.starts_with("operator delete(")) return "operator delete";  // with or without a size
  if (name == "atof") return "strtod";
  if (name == "getchar") return "getc";
  return name == "bcmp" ? "memcmp" : name;
}

bool is_implementation_detail(std::string_view name) {
  const std::string_view head = name.substr(0, name.find_first_of("(<"));
  return name.starts_with('_') || head.find("std::") != std::string_view::npos ||
         head.find("__gnu_cxx::") != std::string_view::npos;
}

// Compilers know these, and expand them or work them out, even without -O.
bool is_built_in(const ComparedFunctions::ComparedFunction& callee) {
  const std::string_view name = callee.name;
  return callee.is_in_libm ||
         is_any(name, {"memcpy", "memmove", "memset", "memcmp", "memchr", "mempcpy"}) ||
         is_any(name, {"strlen", "strnlen", "strcpy", "stpcpy", "strncpy", "strcat", "strcmp",
                       "strncmp", "strchr", "strrchr", "strstr"}) ||
         is_any(name, {"abs", "labs", "llabs", "toupper", "tolower", "isdigit", "htons", "htonl",
                       "ntohs", "ntohl"}) ||
         is_any(name, {"__ctype_b_loc", "__ctype_tolower_loc", "__ctype_toupper_loc",
                       "__errno_location", "__tls_get_addr"});
}

size_t side_with_fewer_calls(const ComparedFunctions::ComparedFunction& callee) {
  return callee.calls[0] < callee.calls[1] ? 0 : 1;
}

bool manages_memory(std::string_view name) {
  return is_any(name, {"malloc", "calloc", "free"}) || name.starts_with("operator new") ||
         name.starts_with("operator delete");
}

}  // namespace

CalleeId ComparedFunctions::id_of(const std::string& name) {
  const auto [spelling, is_new] = by_spelling_.try_emplace(name);
  if (!is_new) return spelling->second;
  const auto [entry, added] = by_name_.try_emplace(std::string(common_name(name)), callees_.size());
  if (added) callees_.push_back({entry->first});
  return spelling->second = entry->second;
}

void ComparedFunctions::find_optimised_builds() {
  for (const ComparedFunction& callee : callees_)
    for (size_t side = 0; side < 2; ++side)
      is_optimised_[side] |= callee.is_traced && callee.calls[side] != 0 &&
                             !callee.has_frame[side] && !callee.name.starts_with('_');
  for (size_t side = 0; side < 2; ++side)
    is_optimised_[side] |= std::ranges::any_of(
        callees_, [&](const ComparedFunction& callee) { return callee.is_inlined[side]; });
}

bool ComparedFunctions::flatten_recursion() {
  find_optimised_builds();
  bool any = false;
  for (ComparedFunction& callee : callees_) {
    callee.only_outermost = callee.calls_itself && callee.calls[0] != callee.calls[1] &&
                            is_optimised_[side_with_fewer_calls(callee)];
    any |= callee.only_outermost;
  }
  if (any)
    for (ComparedFunction& callee : callees_) callee.calls = {};
  return any;
}

bool ComparedFunctions::any_gives_noise() const {
  return std::ranges::any_of(callees_, [](const ComparedFunction& callee) {
    return noise_from(callee.name) >= Noise::process_id;
  });
}

std::vector<std::string> ComparedFunctions::ignore_inlined() {
  std::vector<std::string> names;
  for (ComparedFunction& callee : callees_) {
    const bool is_accessor =
        is_implementation_detail(callee.name) && callee.name.ends_with(") const");
    callee.is_ignored = callee.is_in_cxx_header || is_accessor ||
                        (callee.calls[0] != callee.calls[1] &&
                         may_lack_calls(callee, side_with_fewer_calls(callee)));
    if (callee.is_ignored && !callee.is_in_cxx_header && !is_implementation_detail(callee.name))
      names.push_back(callee.name);
  }
  return names;
}

bool ComparedFunctions::may_lack_calls(const ComparedFunction& callee, size_t side) const {
  if (is_built_in(callee)) return true;
  // Inlining a library's header also brings up calls that the other build doesn't make.
  if (is_implementation_detail(callee.name))
    return callee.is_traced || is_optimised_[0] || is_optimised_[1];
  if (!is_optimised_[side]) return false;
  return manages_memory(callee.name) ||
         (callee.is_traced && (callee.calls[side] == 0 || callee.is_inlined[side]));
}

std::optional<std::string> printed_text(const Call& call) {
  const std::string_view name = without_wrapping(call.name);
  const auto text_of = [](const Argument& argument) -> std::optional<std::string> {
    if (argument.type == ArgumentType::character)
      return std::string(1, static_cast<char>(argument.value));
    return argument.text_cut ? std::nullopt : argument.text;
  };
  const auto first = std::ranges::find_if(call.args, [](const Argument& argument) {
    return argument.type == ArgumentType::string || argument.type == ArgumentType::character;
  });
  if (common_name(name) != "printf" || first == call.args.end()) return std::nullopt;
  std::optional<std::string> text = text_of(*first);
  if (!text) return std::nullopt;
  if (name == "puts") return *text + '\n';
  if (!name.ends_with("printf") || text->find('%') == std::string::npos) return text;
  if (!is_any(*text, {"%s", "%s\n", "%c"}) || first + 1 == call.args.end()) return std::nullopt;
  const std::optional<std::string> inserted = text_of(first[1]);
  return inserted ? std::optional(*inserted + text->substr(2)) : std::nullopt;
}

}  // namespace ripwalk::analysis::diff
