// A thread's stack as people draw it: frames of slots, each with its role.
#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "analysis/machine/variable_part.h"
#include "analysis/values/value.h"

namespace ripwalk::analysis {

struct StackSlot {
  enum class Role : uint8_t {
    unnamed,
    return_address,
    saved_rbp,  // its value is the address of the caller's such slot
    variable,
    left_out,  // a long run of unnamed words
  };

  Role role = Role::unnamed;
  AddressRange range;
  const VariablePart* variable = nullptr;  // "p.x"; it has a type, and is the StackPainter's
  const Site* call = nullptr;              // that pushed a return address, if it is known
  bool in_red_zone = false;                // below rsp
  // What the slot points to, if it is a known word and an address.
  AddressKind points_to = AddressKind::unknown;

  size_t known = 0;                 // its bytes up to the first unknown one, and no more than 256
  uint64_t word = 0;                // they are here if they fit
  std::vector<uint8_t> long_bytes;  // or else here

  std::span<const uint8_t> bytes() const {
    return known > 8 ? long_bytes : std::span(reinterpret_cast<const uint8_t*>(&word), known);
  }
  // Its bytes as a number, if there are 8 at most and all are known.
  std::optional<uint64_t> value() const {
    return known != 0 && known <= 8 && known == range.size() ? std::optional(word) : std::nullopt;
  }
};

struct StackFrame {
  Frame frame;                   // with no cfa where the frame's top is unknown
  std::vector<StackSlot> slots;  // from high addresses to low, without gaps
};

struct StackPicture {
  std::vector<StackFrame> frames;  // outermost first; none if rsp is unknown
  size_t outer_frames = 0;         // those that were left out
  std::optional<Address> rsp;
  std::optional<Address> rbp;
};

struct StackLimits {
  size_t frames = 64;
  size_t unnamed_words = 32;  // in a row
  // Below rsp the function's variables are shown, and at least this many bytes.
  uint64_t red_zone_bytes = 0;
};

// Keeps what the pictures of one trace have in common, and must outlive them.
class StackPainter {
 public:
  explicit StackPainter(Containers containers = Containers::split) : containers_(containers) {}

  // The thread is about to run `next`, which is null if that isn't known.
  StackPicture paint(const ThreadState& thread, const Site* next, StackLimits limits = {});

 private:
  class Painting;

  // The bytes of a variable that get a slot of their own.
  struct Piece {
    uint64_t offset;
    uint64_t size;
    VariablePart part;
  };

  std::vector<Piece> split(const Variable& variable) const;
  const std::vector<Piece>& pieces_of(const Variable& variable);
  bool uses_red_zone(const Site& next);

  Containers containers_;
  std::unordered_map<const Variable*, std::vector<Piece>> pieces_;
  std::unordered_map<const Site*, bool> red_zone_users_;
};

}  // namespace ripwalk::analysis
