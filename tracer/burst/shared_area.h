// Puts the memory that layout.h describes into a process, and takes it out again.
#pragma once

#include <optional>

#include "attach/injection.h"
#include "tracer/burst/layout.h"

namespace ripwalk::tracer::burst {

// The program is left no descriptor, and its children inherit nothing. The tracer's view stays
// where it is throughout, and the code in it runs at any address.
class SharedArea {
 public:
  SharedArea();
  SharedArea(const SharedArea&) = delete;
  ~SharedArea();

  AreaView view() const { return view_; }
  bool is_installed() const { return start_.has_value(); }
  // In the process.
  AddressRange range() const { return {*start_, *start_ + layout::size}; }
  Address address_of(size_t offset) const { return *start_ + offset; }

  // Keeps the branch table and so much of the code. Throws an Error if the system refuses.
  void install(attach::Injection& injection, pid_t tid, size_t code_size);
  void withdraw(attach::Injection& injection);

 private:
  void share(attach::Injection& injection, pid_t tid, uint64_t descriptor, size_t code_size);

  AreaView view_;
  std::optional<Address> start_;
};

// Whether a process with ripwalk's own seccomp filters survives the calls that install() makes.
bool own_filters_allow_area();

}  // namespace ripwalk::tracer::burst
