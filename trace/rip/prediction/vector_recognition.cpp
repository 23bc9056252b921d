// Chooses the operation for an instruction with vector operands.
#include <algorithm>
#include <initializer_list>

#include "trace/rip/prediction/recognition.h"
#include "trace/rip/prediction/vector.h"

namespace ripwalk::trace {

namespace {

using x86::Operand;

// Truth tables over `first` and `second`.
constexpr uint8_t table_of_and = 0x88;
constexpr uint8_t table_of_and_not = 0x22;
constexpr uint8_t table_of_or = 0xee;
constexpr uint8_t table_of_xor = 0x66;

class Recognition {
 public:
  Recognition(Operation& op, std::string_view name, const x86::Semantics& semantics)
      : op_(op), name_(name), semantics_(semantics) {
    op.keeps_upper = !take_prefix("v");
    op.size = 16;
    for (const Operand& operand : semantics.operands) {
      const Slot place = take(op, operand);
      if (place == slot::immediate) continue;
      places_.push_back(place);
      if (place >= slot::first_wide && place < slot::zero)
        op.size = std::max(op.size, operand.part.size);
    }
  }

  bool run() {
    if (name_ == "zeroupper") return choose(Verb::clear_upper);
    if (places_.empty()) return false;
    if (semantics_.operands[0].written) op_.destination = places_[0];
    op_.first = places_[places_.size() >= 3 ? 1 : 0];
    op_.second = places_.back();
    return as_move() || as_logic() || as_shuffle() || as_integers() || as_conversion() ||
           as_floats();
  }

 private:
  bool take_prefix(std::string_view prefix) {
    if (!name_.starts_with(prefix)) return false;
    name_.remove_prefix(prefix.size());
    return true;
  }
  bool take_any(std::initializer_list<std::string_view> prefixes) {
    return std::ranges::any_of(prefixes, [&](std::string_view one) { return take_prefix(one); });
  }
  bool is_any(std::initializer_list<std::string_view> names) const {
    return std::ranges::count(names, name_) > 0;
  }
  bool choose(Verb verb, uint8_t lane = 8, uint8_t variant = 0) {
    op_.verb = verb;
    op_.source_size = lane;
    op_.variant = variant;
    return true;
  }
  uint8_t integer_lane() const { return name_.empty() ? 8 : size_by_letter(name_.back()); }
  uint8_t float_lane() const { return name_.ends_with('s') ? 4 : 8; }

  // Copies `count` bytes. The others come from `first` if it `merges`, and are else zero.
  bool splice(uint32_t count, bool merges, uint64_t from = 0, uint64_t to = 0) {
    if (!merges || op_.destination == slot::memory) op_.first = slot::zero;
    op_.second_offset = from * count % max_vector_size;
    op_.destination_offset = to * count % max_vector_size;
    return choose(Verb::splice, count);
  }

  bool as_move() {
    const bool stores = op_.destination == slot::memory;
    if (is_any({"movd", "movq"})) return splice(integer_lane(), false);
    if (is_any({"movss", "movsd"})) return splice(float_lane(), op_.second != slot::memory);
    if (is_any({"movlps", "movlpd"})) return splice(8, true);
    if (is_any({"movhps", "movhpd", "movlhps"})) return splice(8, true, stores, !stores);
    if (name_ == "movhlps") return splice(8, true, 1);
    if (take_any({"movap", "movup", "movdq", "movnt", "lddqu"})) return splice(op_.size, false);
    if (take_prefix("pinsr")) return splice(integer_lane(), true, 0, op_.immediate);
    if (take_prefix("pextr")) return splice(integer_lane(), false, op_.immediate);
    const uint32_t part = name_.ends_with("64x4") || name_.ends_with("32x8") ? 32 : 16;
    if (take_any({"inserti", "insertf"})) return splice(part, true, 0, op_.immediate);
    if (take_any({"extracti", "extractf"})) return splice(part, false, op_.immediate);
    if (take_prefix("pbroadcast")) return choose(Verb::broadcast, integer_lane());
    if (is_any({"broadcastss", "broadcastsd"})) return choose(Verb::broadcast, float_lane());
    return false;
  }

  bool as_logic() {
    if (take_prefix("pternlog"))
      op_.third = op_.destination;
    else if (take_any({"pandn", "andn"}))
      op_.immediate = table_of_and_not;
    else if (take_any({"pand", "and"}))
      op_.immediate = table_of_and;
    else if (take_any({"por", "or"}))
      op_.immediate = table_of_or;
    else if (take_any({"pxor", "xor"}))
      op_.immediate = table_of_xor;
    else
      return false;
    return choose(Verb::logic);
  }

  bool as_shuffle() {
    if (take_prefix("punpck") || name_.starts_with("unpck")) {
      const uint8_t lane = take_prefix("unpck") ? float_lane() : size_by_letter(name_[1]);
      return choose(Verb::interleave, lane, name_[0] == 'h' ? variant::is_high : 0);
    }
    if (is_any({"pshufd", "permilps", "permilpd", "movddup"})) {
      op_.first = op_.second;
      return choose(Verb::shuffle_words, is_any({"pshufd", "permilps"}) ? 4 : 8);
    }
    if (is_any({"shufps", "shufpd"})) return choose(Verb::shuffle_words, float_lane());
    if (name_ == "pshufb") return choose(Verb::shuffle_bytes, 1);
    if (is_any({"pslldq", "psrldq"})) op_.first = slot::zero;
    return is_any({"pslldq", "psrldq", "palignr"}) &&
           choose(Verb::shift_bytes, 1, name_ == "pslldq" ? variant::is_high : 0);
  }

  bool as_comparison(Verb verb, uint8_t variant) {
    // A write mask is an input that is no operand.
    for (const x86::RegisterPart& input : semantics_.value_inputs)
      if (input.reg >= Register::k0 && input.reg < Register::st0) op_.third = slot_of(input.reg);
    return choose(verb, integer_lane(), variant);
  }

  bool as_integers() {
    using enum Verb;
    if (name_ == "pmovmskb") return choose(sign_bits, 1);
    if (take_prefix("movmskp")) return choose(sign_bits, float_lane());
    if (take_prefix("padd")) return choose(add_lanes, integer_lane());
    if (take_prefix("psub")) return choose(subtract_lanes, integer_lane());
    if (take_prefix("pmull")) return choose(multiply_lanes, integer_lane());
    if (take_prefix("pmin")) return choose(least, integer_lane(), name_[0] == 's');
    if (take_prefix("pmax")) return choose(greatest, integer_lane(), name_[0] == 's');
    if (take_prefix("psll")) return choose(shift_lanes, integer_lane(), variant::is_high);
    if (take_prefix("psr")) return choose(shift_lanes, integer_lane(), name_[0] == 'a');
    if (take_prefix("ptestm")) return as_comparison(test_lanes, 0);
    if (take_prefix("ptestnm")) return as_comparison(test_lanes, variant::is_high);
    if (name_.starts_with("pmovzx") || name_.starts_with("pmovsx")) {
      op_.immediate = integer_lane();
      return choose(widen, size_by_letter(name_[6]), name_[4] == 's');
    }
    if (!take_prefix("pcmp") || name_.find("str") != std::string_view::npos) return false;
    constexpr uint8_t greater = 6;
    if (take_prefix("gt")) op_.immediate = greater;
    return as_comparison(compare_lanes, name_.find('u') == std::string_view::npos);
  }

  bool as_conversion() {
    if (is_any({"cvtsi2ss", "cvtsi2sd", "cvtdq2ps", "cvtdq2pd"})) {
      const bool is_scalar = name_.starts_with("cvtsi");
      op_.immediate = is_scalar ? semantics_.operands.back().size : 4;
      return choose(Verb::from_integer, float_lane(), is_scalar);
    }
    if (is_any({"cvttss2si", "cvttsd2si"})) {
      op_.immediate = semantics_.operands[0].size;
      op_.first = slot::zero;
      return choose(Verb::to_integer, name_[5] == 's' ? 4 : 8, variant::is_scalar);
    }
    return is_any({"cvtss2sd", "cvtsd2ss", "cvtps2pd"}) &&
           choose(Verb::convert_float, float_lane(), name_[3] == 's');
  }

  bool as_floats() {
    using enum Verb;
    if (name_.size() < 5) return false;
    const uint8_t scalar = name_.end()[-2] == 's';
    const std::string_view stem = name_.substr(0, name_.size() - 2);
    if (stem.starts_with("fm") || stem.starts_with("fnm")) {
      if (places_.size() != 3) return false;
      // The digits of vfmadd231 number the operands.
      const auto place = [&](size_t back) {
        return places_[(stem[stem.size() - back] - '1') % 3U];
      };
      op_.first = place(3);
      op_.second = place(2);
      op_.third = place(1);
      return choose(fused, float_lane(),
                    scalar | (stem[1] == 'n' ? variant::negates_product : 0) |
                        (stem.find("sub") != std::string_view::npos ? variant::negates_third : 0));
    }
    for (const auto& [start, verb] : {std::pair{"add", add_floats},
                                      {"sub", subtract_floats},
                                      {"mul", multiply_floats},
                                      {"div", divide_floats},
                                      {"min", least_float},
                                      {"max", greatest_float},
                                      {"sqrt", square_root},
                                      {"comi", order_floats},
                                      {"ucomi", order_floats},
                                      {"cmp", compare_floats}})
      if (stem.starts_with(start)) return choose(verb, float_lane(), scalar);
    return false;
  }

  Operation& op_;
  std::string_view name_;  // what is left of the mnemonic
  const x86::Semantics& semantics_;
  std::vector<Slot> places_;  // of the operands, but for an immediate
};

}  // namespace

void recognise_vector(Operation& op, std::string_view mnemonic, const x86::Semantics& semantics) {
  if (!Recognition(op, mnemonic, semantics).run()) op.verb = Verb::none_wide;
}

}  // namespace ripwalk::trace
