// The decoded instructions of all processes, and each process's index of them by address.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "tracer/code/known_site.h"

namespace ripwalk::tracer {

struct Process;

// Sites by address. Instructions lie close together, so one entry covers a line of them.
class SiteIndex {
 public:
  KnownSite*& operator[](Address address) {
    if (address.value / line_size != latest_number_) {
      latest_number_ = address.value / line_size;
      latest_ = &lines_[latest_number_];
    }
    return (*latest_)[address.value % line_size];
  }

 private:
  static constexpr size_t line_size = 32;
  using Line = std::array<KnownSite*, line_size>;

  std::unordered_map<uint64_t, Line> lines_;
  uint64_t latest_number_ = UINT64_MAX;
  Line* latest_ = nullptr;
};

// Code that comes back, in another process or after a change, gets its old site.
class SiteStore {
 public:
  KnownSite& intern(KnownSite&& site);
  // Generated code has no end and soon falls out of use, so its sites count for more. A large
  // program, such as a compiler, keeps coming back to half a million sites of its files.
  size_t weight() const { return weight_; }
  // Frees all the others. Their ids aren't given out again.
  void keep_only(const std::unordered_set<const Site*>& kept);

 private:
  void add_to_index(KnownSite& site);

  std::vector<std::unique_ptr<KnownSite>> sites_;
  SiteIndex newest_;
  size_t weight_ = 0;
  uint32_t next_id_ = 0;
};

class SiteCache {
 public:
  SiteCache(Process& process, SiteStore& store) : process_(process), store_(store) {}

  // The instruction that is there now. Null if the bytes can't be read or decoded.
  // Code can change with no sign of it, as when another process writes to its file, so this looks.
  KnownSite* at(Address rip, Architecture architecture);
  // The same without looking. It is for the burst engine, whose copies do that themselves.
  KnownSite* last_seen_at(Address rip, Architecture architecture) {
    return find_or_decode(rip, architecture, pages_[rip.value / page_size]);
  }
  // The code there, or its place in the scope, has changed.
  void forget(AddressRange range);
  void forget_all() { pages_.clear(); }

 private:
  // A page's sites, with its bytes so that each instruction needn't be read by itself.
  struct Page {
    std::vector<uint8_t> code;  // and enough of the next page for its last instruction
    SiteIndex sites;
  };

  KnownSite* find_or_decode(Address rip, Architecture architecture, Page& page);
  KnownSite* decode(Address rip, Architecture architecture, Page& page);

  Process& process_;
  SiteStore& store_;
  std::map<uint64_t, Page> pages_;
};

}  // namespace ripwalk::tracer
