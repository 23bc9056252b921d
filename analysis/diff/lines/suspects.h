// Keeps, for each register and byte of one run, the act that is to blame if it differs.
#pragma once

#include <memory>

#include "analysis/diff/lines/acts.h"
#include "model/interval_map.h"

namespace ripwalk::analysis::diff {

// The same moment in both runs. A side that has no act left has null.
using Acts = Both<const Act*>;

struct Suspect {
  enum class Rank : uint8_t {
    // These say where a value came from, and not that it differs.
    outside,  // the arguments, or a folded call
    moved,    // by a recompiled function
    moved_by_change,
    // From here on the other run has made another value, or none.
    noise,  // for a reason that isn't in the code
    computed,
    new_code,
    edited,
  };

  Rank rank = Rank::noise;
  uint64_t time = 0;
  const Code* code = nullptr;
  Both<StepLocation> at;  // only their steps and sites
  Both<Number> values{};  // of size 0 where there is none
  bool is_value = false;  // both runs do the same there, with other values
};

// Null where nothing is to blame.
using Blame = std::shared_ptr<const Suspect>;

inline bool reaches(const Blame& blame, Suspect::Rank rank) { return blame && blame->rank >= rank; }
inline bool is_real(const Blame& blame) { return reaches(blame, Suspect::Rank::computed); }
// The higher rank. Then the earlier to differ, or the later to move.
const Blame& likelier(const Blame& a, const Blame& b);
const Blame& noise_blame();

class Suspects {
 public:
  explicit Suspects(size_t side) : side_(side) {}

  // These take the act of this side. All but the last may give null.
  Blame differing_input(const Acts& pair) const;
  Blame blame_for_differing(const Acts& pair, const Blame& input) const;
  Blame blame_for_lone(const Acts& heads) const;
  Blame accuse(const Acts& acts, Suspect::Rank least = Suspect::Rank::computed) const;

  // Each act ends in one of these two.
  void take_differing(const Act& act, const Blame& blame);
  void take_equal(const Acts& heads);

  void note_outside(AddressRange range);
  Blame likeliest_in_registers() const;

 private:
  Blame held_by(const Act::Input& input) const;
  Blame likeliest_input(const Act& act, const auto& counts) const;
  Blame passed_on(const Acts& heads) const;
  std::shared_ptr<Suspect> suspect(const Acts& acts, Suspect::Rank rank) const;
  void set(AddressRange range, const Blame& blame);
  void take_folded(const Folded& folded, const Blame& blame);

  size_t side_;
  std::array<Blame, register_count> registers_;
  IntervalMap<Interval<Blame>> memory_;
};

}  // namespace ripwalk::analysis::diff
