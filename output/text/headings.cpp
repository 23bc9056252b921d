#include "output/text/headings.h"

#include "abi/names/clones.h"
#include "output/text/calls.h"
#include "output/text/instruction_text.h"
#include "output/text/names.h"

namespace ripwalk::output {

using analysis::ThreadState;

Headings::SiteTexts Headings::place_of(const Site& site) {
  std::string_view name = site.function ? site.function->name : function_of(site.loc);
  if (site.function && !site.function->src.empty()) name = without_parameters(name);
  const std::string function =
      terminal_.paint(Style::function,
                      name.empty() ? "unnamed code" : brief_name(name, page_.least_room() * 2 / 3));
  const std::string source = source_text(site, {page_.least_room() + 4, terminal_.colour});
  return {&*texts_.insert(function).first, &*texts_.insert(source).first,
          site.source || !site.inlined.empty()};
}

const std::string& Headings::caller_text(const Site& caller) {
  constexpr size_t name_width = 30;
  const auto [entry, added] = callers_.try_emplace(&caller);
  if (added)
    entry->second = brief_name(without_parameters(function_of(caller.loc)), name_width) +
                    (caller.src.empty() ? "" : ", " + brief_src(caller.src));
  return entry->second;
}

void Headings::append_origin(const Site& site, const ThreadState& before) {
  const Site* const last = before.last_site;
  const auto calls = before.calls.activations();
  const bool jumped =
      last && before.last_flow != Flow::call && !abi::is_stub(function_of(last->loc));
  const Site* const caller = jumped ? last : calls.empty() ? nullptr : calls.back().call;
  const bool names_module =
      site.function && site.function->src.empty() && !site.function->module.empty();
  if (names_module) append_safe(line_.append(" in "), site.function->module);
  if (caller && !caller->loc.empty() && (last || arrival_ != Arrival::by_signal)) {
    if (names_module) line_ += ',';
    line_.append(jumped ? " by a jump from " : " called from ").append(caller_text(*caller));
  }
  if (page_.has_slid()) {
    append_decimal(line_.append(" (depth "), page_.depth());
    line_ += ')';
  }
}

void Headings::show_entry(const Site& site, const SiteTexts& place, const ThreadState& before) {
  line_ = *place.function;
  if (!site.function)
    append_safe(line_, std::string_view(site.loc).substr(function_of(site.loc).size()));
  else if (site.rip == site.function->range.start)
    append_arguments(line_, *site.function, terminal_, before);
  const size_t bare = line_.size();
  terminal_.open(line_, Style::faint);
  const size_t origin = (line_ += ' ').size();
  append_origin(site, before);
  if (line_.size() == origin)
    line_.resize(bare);
  else
    terminal_.close(line_);
  page_.wrapped(line_);
}

void Headings::show(const Site& site, const SiteTexts& place, const ThreadState& before,
                    std::string& remark, size_t column) {
  const Site* const last = before.last_site;
  const bool enters = before.enters_function_at(site);
  // A return needs no heading, since its remark or the source line says where it leads.
  const bool has_returned = last ? before.last_flow == Flow::ret && function_
                                 : arrival_ == Arrival::by_return && place.has_source_text;
  if (enters)
    show_entry(site, place, before);
  else if (place.function != function_ && !has_returned)
    page_.line("in " + *place.function);
  function_ = place.function;

  if (place.source == source_ && !enters && !has_returned) return;
  source_ = place.source;
  if (source_->empty()) return;
  if (place.has_source_text) return page_.line(*source_);
  const size_t used = column + display_width(remark) + display_width(*source_);
  if (used + 2 > page_.room()) return page_.line(*source_);
  remark.append(page_.room() - used, ' ').append(*source_);
}

}  // namespace ripwalk::output
