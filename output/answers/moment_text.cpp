#include "output/answers/moment_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "output/text/names.h"
#include "output/text/numbers.h"
#include "x86/flags.h"

namespace ripwalk::output {

std::string moment_text(const analysis::Machine& machine, const analysis::Position& position) {
  constexpr size_t name_width = 50;
  std::string text = position.crash    ? "at the " + safe_text(position.crash->name)
                     : position.at_end ? "after the last step"
                                       : fmt::format("before step {}", position.step);
  if (machine.threads().size() > 1) text += ", " + named(position.thread->number);
  if (!position.frame.loc.empty()) text += ", in " + brief_loc(position.frame.loc, name_width);
  if (!position.frame.src.empty()) text += ", " + brief_src(position.frame.src);
  return position.crashed_later ? text + "; the crash came later, outside the traced scope" : text;
}

std::string flags_text(uint64_t rflags, uint64_t mask) {
  std::string text;
  for (uint64_t bit = 1; bit <= flag::overflow; bit <<= 1)
    if (std::ranges::count(x86::named_flags, mask & bit, &x86::NamedFlag::bit))
      append_flags(text.append(text.empty() ? "" : " "), rflags, bit);
  return text;
}

}  // namespace ripwalk::output
