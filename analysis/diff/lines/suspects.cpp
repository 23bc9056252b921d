#include "analysis/diff/lines/suspects.h"

#include <algorithm>

#include "abi/call_traits.h"

namespace ripwalk::analysis::diff {
namespace {

using Kind = Operation::Kind;
using Rank = Suspect::Rank;

Rank rank_of(const Code& code) {
  return code.is_edited() ? Rank::edited : code.is_new ? Rank::new_code : Rank::computed;
}

const Blame& outside_blame() {
  static const Blame blame = std::make_shared<Suspect>(Suspect{Rank::outside});
  return blame;
}

// The value that it moved has turned out to differ.
Blame convicted(const Blame& mover) {
  if (mover->rank >= Rank::noise) return mover;
  if (mover->rank == Rank::outside) return noise_blame();
  auto suspect = std::make_shared<Suspect>(*mover);
  suspect->rank = rank_of(*mover->code);
  return suspect;
}

bool is_vague(const Act::Input& input) { return input.value == some_address; }

bool has_input(const Act& act, const Act::Input& input) {
  return std::ranges::count(act.inputs(), input.value, &Act::Input::value) != 0;
}

// Such as a table or a string that was edited.
bool reads_changed_data(const Acts& pair) {
  return pair[0]->reads_static_data && pair[1]->reads_static_data &&
         std::ranges::all_of(pair[0]->inputs(), [&](const Act::Input& input) {
           return !input.is_address || has_input(*pair[1], input);
         });
}

// Such as a hash of a pointer. The distance between two pointers is an ordinary number.
bool is_made_from_address(const Act& act) {
  return act.is(Kind::computation) && !act.is_vague &&
         std::ranges::count_if(act.inputs(), [](const Act::Input& input) {
           return is_vague(input) && !input.is_address;
         }) == 1;
}

}  // namespace

const Blame& likelier(const Blame& a, const Blame& b) {
  if (!a || !b) return a ? a : b;
  if (a->rank != b->rank) return a->rank > b->rank ? a : b;
  return (a->rank < Rank::noise ? a->time >= b->time : a->time <= b->time) ? a : b;
}

const Blame& noise_blame() {
  static const Blame blame = std::make_shared<Suspect>(Suspect{Rank::noise});
  return blame;
}

Blame Suspects::differing_input(const Acts& pair) const {
  return likeliest_input(*pair[side_],
                         [&](const Act::Input& one) { return !has_input(*pair[1 - side_], one); });
}

Blame Suspects::blame_for_differing(const Acts& pair, const Blame& input) const {
  const Act& act = *pair[side_];
  const Code& code = *act.code;
  if (reaches(input, Rank::noise)) return input;
  if (is_made_from_address(act)) return noise_blame();

  const Blame mover = likelier(input, likeliest_input(act, is_vague));
  if (rank_of(code) == Rank::computed && reaches(mover, Rank::moved_by_change))
    return convicted(mover);
  const bool is_same_work = pair[0]->code->operation.shape == pair[1]->code->operation.shape;
  if (input == outside_blame() && is_same_work && !code.is_edited()) return noise_blame();
  if (code.is_recompiled || code.is_edited() || (!input && reads_changed_data(pair))) {
    const std::shared_ptr<Suspect> own = suspect(pair, rank_of(code));
    own->is_value = !act.is(Kind::branch);
    return own;
  }
  return reaches(mover, Rank::moved) ? convicted(mover) : nullptr;
}

Blame Suspects::blame_for_lone(const Acts& heads) const {
  const Act& act = *heads[side_];
  const Blame input =
      likeliest_input(act, [&](const Act::Input& one) { return act.is_vague || !is_vague(one); });
  if (is_made_from_address(act) || input == noise_blame()) return noise_blame();
  if (!act.code->is_recompiled) return is_real(input) ? input : nullptr;
  return likelier(input, accuse(heads));
}

Blame Suspects::accuse(const Acts& acts, Rank least) const {
  return suspect(acts, std::max(least, rank_of(*acts[side_]->code)));
}

std::shared_ptr<Suspect> Suspects::suspect(const Acts& acts, Rank rank) const {
  auto made = std::make_shared<Suspect>(Suspect{rank, 0, acts[side_]->named});
  for (size_t side = 0; side < 2; ++side) {
    made->values[side].size = 0;
    if (!acts[side]) continue;
    made->time += acts[side]->step;
    made->at[side] = {acts[side]->step, acts[side]->code->site};
    made->values[side] = acts[side]->shown;
  }
  return made;
}

Blame Suspects::held_by(const Act::Input& input) const {
  if (input.reg != Register::end) return registers_[index_of(input.reg)];
  Blame blame;
  for (const Interval<Blame>& part : memory_.overlapping(input.range))
    blame = likelier(blame, part.value);
  return blame;
}

Blame Suspects::likeliest_input(const Act& act, const auto& counts) const {
  Blame blame;
  for (const Act::Input& input : act.inputs())
    if (counts(input)) blame = likelier(blame, held_by(input));
  return blame;
}

// For a value that couldn't be compared.
Blame Suspects::passed_on(const Acts& heads) const {
  const Act& act = *heads[side_];
  const Code& code = *act.code;
  Blame input =
      likeliest_input(act, [](const Act::Input& one) { return !one.is_address || !is_vague(one); });
  if (act.is(Kind::upkeep) || reaches(input, Rank::moved_by_change)) return input;
  if (rank_of(code) != Rank::computed) return suspect(heads, Rank::moved_by_change);
  return code.is_recompiled && input != outside_blame() ? suspect(heads, Rank::moved) : input;
}

void Suspects::take_equal(const Acts& heads) {
  const Act& act = *heads[side_];
  const bool was_compared = act.folded || (act.code->operation.is_work() && !act.is_vague);
  Blame blame = was_compared ? nullptr : passed_on(heads);
  // The two may have stored one value in different places.
  if (act.is(Kind::store) && act.writes_stack)
    if (const Blame place = likeliest_input(act, is_vague); reaches(place, Rank::moved_by_change))
      blame = likelier(blame, place);
  take_differing(act, blame);
}

void Suspects::take_differing(const Act& act, const Blame& blame) {
  if (act.folded) return take_folded(*act.folded, blame);
  const x86::Semantics& semantics = act.code->operation.semantics;
  for (const x86::RegisterWrite& output : semantics.outputs)
    registers_[index_of(output.part.reg)] = blame;
  if (semantics.flags_written != 0) registers_[index_of(Register::rflags)] = blame;
  set(act.written, blame);
}

void Suspects::take_folded(const Folded& folded, const Blame& blame) {
  const std::vector<Argument>& arguments = folded.call.args;
  const bool copies =
      abi::traits_of(folded.call.name).has(abi::CallTraits::copies) && arguments.size() >= 3;
  const Blame& made = blame ? blame : outside_blame();
  const Blame written =
      copies
          ? likelier(blame, held_by({.range = range_at({arguments[1].value}, arguments[2].value)}))
          : made;
  for (const AddressRange range : folded.writes) set(range, written);
  for (size_t i = 0; i < register_count; ++i)
    if (folded.registers.present[i]) registers_[i] = made;
}

void Suspects::set(AddressRange range, const Blame& blame) {
  if (blame)
    memory_.insert({range, blame});
  else
    memory_.erase(range);
}

void Suspects::note_outside(AddressRange range) { set(range, outside_blame()); }

Blame Suspects::likeliest_in_registers() const {
  Blame blame;
  for (const Blame& held : registers_) blame = likelier(blame, held);
  return blame;
}

}  // namespace ripwalk::analysis::diff
