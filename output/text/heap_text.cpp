#include "output/text/heap_text.h"

#include <fmt/format.h>

#include "analysis/heap/heap_picture.h"
#include "model/counts.h"
#include "output/text/name_width.h"
#include "output/text/names.h"

namespace ripwalk::output {
namespace {

// "An" goes before eight, eleven and eighteen.
std::string_view article_for(uint64_t number) {
  while (number >= 1000) number /= 1000;
  return number == 11 || number == 18 || std::to_string(number).starts_with('8') ? "an" : "a";
}

}  // namespace

std::string block_name(const analysis::HeapBlock& block, const Type* type) {
  const uint64_t count = type ? analysis::count_in(block, *type) : 0;
  return fmt::format("{}-byte {}{}", grouped(block.range.size()),
                     count > 0 ? brief_name(type->name, name_width) : "block",
                     count > 1 ? fmt::format("[{}]", count) : "");
}

std::string spot_text(Address address, const analysis::HeapBlock& block, const Type* type) {
  const auto [start, end] = block.range;
  const std::string where = address < start    ? counted(start - address, "byte") + " before"
                            : address == start ? "at the start of"
                            : address < end    ? counted(address - start, "byte") + " into"
                            : address == end   ? "just past the end of"
                                             : counted(address - end, "byte") + " past the end of";
  return fmt::format("{} {} {}", where, article_for(block.range.size()), block_name(block, type));
}

std::string call_place_text(const Site& site) {
  const analysis::SourcePlace place =
      analysis::own_place_of(site).value_or(analysis::SourcePlace{function_of(site.loc), site.src});
  if (place.src.empty()) return "in " + brief_place(site.loc, site.rip, name_width);
  return fmt::format("at {} in {}", brief_src(place.src),
                     brief_name(without_parameters(place.function), name_width));
}

std::string heap_call_text(const analysis::HeapCall& call, Callers callers) {
  if (!call.path[0].site) return fmt::format("before step {}", call.done_at);
  std::string text = fmt::format("{} (step {})", call_place_text(*call.path[0].site), call.step());
  for (const analysis::CallStep caller : std::span(call.path).subspan(1))
    if (caller.site && callers == Callers::shown)
      text += ", called " + call_place_text(*caller.site);
  return text;
}

std::string lifetime_text(const analysis::HeapBlock& block) {
  return "allocated " + heap_call_text(block.allocated) +
         (block.freed ? ", freed " + heap_call_text(*block.freed) : "");
}

}  // namespace ripwalk::output
