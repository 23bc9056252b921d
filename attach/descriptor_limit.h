// The limit on ripwalk's own open files, of which each traced process takes two.
#pragma once

#include <sys/resource.h>

#include "model/descriptor.h"

namespace ripwalk::attach {

// Lifts the soft limit to the hard one. A program must not be launched meanwhile, since it would
// inherit that.
class RaisedDescriptorLimit {
 public:
  RaisedDescriptorLimit() {
    getrlimit(RLIMIT_NOFILE, &old_);
    const rlimit raised{old_.rlim_max, old_.rlim_max};
    setrlimit(RLIMIT_NOFILE, &raised);
  }
  RaisedDescriptorLimit(const RaisedDescriptorLimit&) = delete;
  ~RaisedDescriptorLimit() { setrlimit(RLIMIT_NOFILE, &old_); }

 private:
  rlimit old_{};
};

// Whether few more files can be opened than this new one, which has the lowest free number.
inline bool is_near_descriptor_limit(const Descriptor& newest) {
  constexpr rlim_t reserve = 32;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return newest && newest.get() + reserve > limit.rlim_cur;
}

}  // namespace ripwalk::attach
