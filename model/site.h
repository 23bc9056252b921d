// All that is fixed about an instruction at an address: worked out once, shared by its executions.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/address.h"
#include "model/program.h"

namespace ripwalk {

constexpr size_t max_instruction_size = 15;

struct InstructionBytes {
  std::array<uint8_t, max_instruction_size> data{};  // zero past `size`
  uint8_t size = 0;

  friend bool operator==(const InstructionBytes&, const InstructionBytes&) = default;
  std::span<const uint8_t> span() const { return {data.data(), size}; }
};

enum class Flow : uint8_t {
  next,
  conditional,  // jcc, loop, jrcxz
  jump,         // also a call of the next instruction, which only fetches its own address
  system_call,
  // From here on the call stack may change.
  indirect_jump,
  call,  // direct or indirect
  ret,
};

enum class Syntax : uint8_t { intel, att };

// Sites, and what they point to, live as long as the tracer or reader that made them, unless the
// sink lets the tracer free them.
struct Site {
  uint32_t id = 0;  // dense within a trace
  Flow flow = Flow::next;
  bool loads_rsp = false;  // rsp gets a value that may lie on another stack
  Architecture architecture = Architecture::x86_64;
  Address rip;
  const Function* function = nullptr;
  const SourceLine* source = nullptr;  // null if the text isn't known
  InstructionBytes bytes;
  std::string assembly;  // in the header's syntax
  std::string loc;       // "function+0xN", else "module+0xN", else empty
  std::string src;       // "file:line"
  std::string inlined;   // the innermost inlined function
  std::string target;    // the name, outside this function, that a branch or operand points to

  Address next_rip() const { return rip + bytes.size; }
  bool enters_allocator() const {
    return function && function->allocator != Allocator::none && rip == function->range.start;
  }
  // A call, a return, or a jump that may be a tail call.
  bool may_leave_function() const {
    return flow >= Flow::indirect_jump || (flow != Flow::next && !target.empty());
  }
};

// "main" for "main+0x4".
inline std::string_view function_of(std::string_view loc) {
  return loc.substr(0, loc.rfind("+0x"));
}

// What one consumer keeps for each site, made on first use. References stay valid.
template <typename T>
class SiteTable {
 public:
  template <typename Make>
  T& get(const Site& site, const Make& make) {
    if (site.id >= entries_.size()) [[unlikely]]
      entries_.resize(site.id + 1);
    std::unique_ptr<T>& entry = entries_[site.id];
    if (!entry) [[unlikely]]
      entry = std::make_unique<T>(make(site));
    return *entry;
  }

 private:
  std::vector<std::unique_ptr<T>> entries_;
};

}  // namespace ripwalk
