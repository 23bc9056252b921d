// libdw maps the files that it opens by itself: split units' .dwo files. Truncating one, as a
// rebuild may, would kill ripwalk with SIGBUS.
#pragma once

#include <elfutils/libdw.h>

#include <set>

namespace ripwalk::symbols {

class MappedFiles {
 public:
  // Puts a copy of the file in place of its mapping, once. libdw's pointers into it stay right.
  void detach(Dwarf* opened_by_libdw);

 private:
  std::set<const Dwarf*> detached_;
};

}  // namespace ripwalk::symbols
