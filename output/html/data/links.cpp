#include "output/html/data/links.h"

#include "analysis/origins/inputs.h"
#include "output/answers/origins_report.h"

namespace ripwalk::output::html {

void Links::add(const analysis::Link* link, std::span<const analysis::LinkId> sources) {
  constexpr int32_t no_link = -1;
  int32_t words = link ? 0 : no_link;
  if (link && (link->is_origin() || link->call))
    words = static_cast<int32_t>(pool_.add([&](trace::JsonText& json) {
      json.object([&] {
        json.key("text").string(link_source_text(*link, page_terminal));
        if (link->is_origin()) json.key("rank").number(rank_of(*link));
        json.flag_if_set("untraced", !link->site);
      });
    }));
  const uint64_t step = link ? link->step : last_step_;
  links_.insert(links_.end(), {static_cast<int32_t>(step - std::exchange(last_step_, step)), words,
                               static_cast<int32_t>(sources.size())});
  ++count_;
  for (const analysis::LinkId source : sources)
    links_.push_back(static_cast<int32_t>(count_ - source));
}

void Links::note(StepIndex from, const analysis::ThreadState& thread, Register reg, uint64_t mask) {
  const analysis::LinkId link = mask == 0 ? 0 : graph.link_of(thread, reg, mask);
  RegisterLinks& track = registers_[thread.number][reg];
  track.changes.push_back(from - std::exchange(track.from, from));
  track.changes.push_back(static_cast<int32_t>(link - std::exchange(track.link, link)));
}

void Links::write(trace::JsonText& json) const {
  json.object([&] {
    write_numbers(json.key("links"), links_);
    json.key("registers").object([&] {
      for (const auto& [thread, registers] : registers_)
        for (const auto& [reg, track] : registers)
          write_numbers(json.key(std::to_string(static_cast<uint32_t>(thread)) + ' ' +
                                 std::to_string(index_of(reg))),
                        track.changes);
    });
  });
}

}  // namespace ripwalk::output::html
