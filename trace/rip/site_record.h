// A site as the catalog of a .rip file holds it, after its operation.
#pragma once

#include <algorithm>

#include "model/site.h"
#include "trace/rip/bytes.h"

namespace ripwalk::trace {

// Functions and source lines each count from 1 in the order of their descriptions; 0 is none.
struct SiteLinks {
  uint64_t function = 0;
  uint64_t source = 0;
};

inline constexpr std::array site_texts = {&Site::assembly, &Site::loc, &Site::src, &Site::inlined,
                                          &Site::target};

inline void write_site(ByteWriter& out, const Site& site, SiteLinks links) {
  for (const uint64_t number :
       {links.function, links.source, static_cast<uint64_t>(site.flow), uint64_t{site.loads_rsp},
        static_cast<uint64_t>(site.architecture), site.rip.value, uint64_t{site.bytes.size}})
    out.number(number);
  out.raw(site.bytes.span());
  for (const auto text : site_texts) out.text(site.*text);
}

inline SiteLinks read_site(ByteReader& in, Site& site) {
  const SiteLinks links{in.number(), in.number()};
  site.flow = static_cast<Flow>(in.number_below(static_cast<uint64_t>(Flow::ret) + 1));
  site.loads_rsp = in.number_below(2);
  site.architecture = static_cast<Architecture>(in.number_below(2));
  site.rip = {in.number()};
  site.bytes.size = in.number_below(max_instruction_size + 1);
  in.raw(std::span(site.bytes.data).first(site.bytes.size));
  for (const auto text : site_texts) site.*text = in.text();
  return links;
}

}  // namespace ripwalk::trace
