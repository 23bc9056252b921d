// A private file without a name, in TMPDIR by default. It vanishes with its last descriptor.
#pragma once

#include <string>

#include "model/descriptor.h"

namespace ripwalk::trace {

class ScratchFile {
 public:
  ScratchFile();
  explicit ScratchFile(const std::string& folder);

  int descriptor() const { return descriptor_.get(); }
  // This process can open it again by this path.
  std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor()); }

 private:
  Descriptor descriptor_;
};

}  // namespace ripwalk::trace
