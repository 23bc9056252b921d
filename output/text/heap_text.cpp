#include "output/text/heap_text.h"

#include <fmt/format.h>

#include <ranges>

#include "analysis/heap/heap_picture.h"
#include "model/counts.h"
#include "output/text/name_width.h"
#include "output/text/names.h"

namespace ripwalk::output {
namespace {

std::string place_text(analysis::SourcePlace place) {
  return fmt::format("at {} in {}", brief_src(place.src),
                     brief_name(without_parameters(place.function), name_width));
}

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
  return place_text(place);
}

std::string heap_call_text(const analysis::HeapCall& call, Callers callers) {
  if (!call.path[0].site) return fmt::format("before step {}", call.done_at);
  std::string text = fmt::format("{} (step {})", call_place_text(*call.path[0].site), call.step());
  if (callers == Callers::hidden) return text;
  std::vector<std::string> places;
  for (const analysis::CallStep one : call.path) {
    if (!one.site) break;
    places.push_back(call_place_text(*one.site));
    for (const std::vector<analysis::SourcePlace> inlined = analysis::own_places_of(*one.site);
         const analysis::SourcePlace place : inlined | std::views::drop(1))
      places.push_back(place_text(place));
  }
  for (size_t i = 1; i < std::min(places.size(), call.path.size()); ++i)
    text += ", called " + places[i];
  return text;
}

std::string lifetime_text(const analysis::HeapBlock& block) {
  return "allocated " + heap_call_text(block.allocated) +
         (block.freed ? ", freed " + heap_call_text(*block.freed) : "");
}

}  // namespace ripwalk::output
