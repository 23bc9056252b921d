// Which step last wrote each byte of a process's memory.
#pragma once

#include <map>

#include "model/address.h"
#include "output/html/data/track.h"

namespace ripwalk::output::html {

class LastWriters {
 public:
  void note(AddressRange range, StepIndex writer);
  // The latest for any byte of the range, or `never`.
  StepIndex of(AddressRange range) const;

 private:
  // Each entry holds up to the next one.
  std::map<Address, StepIndex> writers_ = {{Address{}, never}};
};

}  // namespace ripwalk::output::html
