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
  bool is_installed() const { return mapping_.is_held(); }
  // In the process.
  AddressRange range() const { return {address_of(0), address_of(layout::size)}; }
  Address address_of(size_t offset) const { return {mapping_.acquired + offset}; }

  // Keeps the branch table and so much of the code. Throws an Error if the system refuses.
  void install(attach::Injection& injection, pid_t tid, size_t code_size);
  // Also cleans up after an install() that a crash has cut short.
  void withdraw(attach::Injection& injection);
  // Gives the system back all pages but the first `code_size` bytes of code. They read as zeros.
  void shrink(size_t code_size);

 private:
  // Something in the process, by the results of the calls that make it and that remove it.
  struct Resource {
    bool is_held() const { return acquired >= 0 && released < 0; }

    int64_t acquired = -1;
    int64_t released = -1;
  };

  void reserve(attach::Injection& injection);
  void share(attach::Injection& injection, pid_t tid, size_t code_size);
  void close_descriptor(attach::Injection& injection);

  AreaView view_;
  Resource mapping_;
  Resource descriptor_;
};

// For a throwaway process: makes the calls that the engine would inject, with the same arguments.
// Gives whether they all succeed.
bool rehearse_injected_calls();

}  // namespace ripwalk::tracer::burst
