// The decoded instructions of all processes, and each process's index of them by address.
#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "tracer/known_site.h"

namespace ripwalk::tracer {

struct Process;

// Sinks keep pointers to sites, so none is ever freed. Code that comes back, in another process or
// after a change, gets its old site.
class SiteStore {
 public:
  KnownSite& intern(KnownSite site);

 private:
  std::deque<KnownSite> sites_;
  std::unordered_multimap<uint64_t, KnownSite*> by_address_;
};

class SiteCache {
 public:
  SiteCache(Process& process, SiteStore& store) : process_(process), store_(store) {}

  // The instruction that is there now. Null if the bytes can't be read or decoded.
  KnownSite* at(Address rip, Architecture architecture);
  // The code there, or its place in the scope, has changed.
  void forget(AddressRange range);

 private:
  static constexpr size_t page_size = 4096;

  // A page's sites, with its bytes so that each instruction needn't be read by itself.
  struct Page {
    std::vector<uint8_t> code;  // and enough of the next page for its last instruction
    std::unordered_map<uint32_t, KnownSite*> sites;
  };

  KnownSite* decode(Address rip, Architecture architecture, Page& page);
  bool is_current(const KnownSite& site) const;

  Process& process_;
  SiteStore& store_;
  std::map<uint64_t, Page> pages_;
};

}  // namespace ripwalk::tracer
