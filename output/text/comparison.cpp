#include "output/text/comparison.h"

#include "x86/bits.h"
#include "x86/conditions.h"
#include "x86/locate.h"

namespace ripwalk::output {
namespace {

using x86::Condition;
using Kind = Comparison::Kind;

// The condition or its opposite: whichever is true.
Condition true_one(Condition condition, uint64_t rflags) {
  return x86::holds(condition, rflags) ? condition : Condition(static_cast<int>(condition) ^ 1);
}

std::string_view relation_of(Condition condition) {
  switch (condition) {
    case Condition::equal: return " == ";
    case Condition::not_equal: return " != ";
    case Condition::below:
    case Condition::less: return " < ";
    case Condition::below_or_equal:
    case Condition::less_or_equal: return " <= ";
    case Condition::above:
    case Condition::greater: return " > ";
    case Condition::above_or_equal:
    case Condition::greater_or_equal: return " >= ";
    default: return {};
  }
}

bool is_equality(Condition condition) {
  return condition == Condition::equal || condition == Condition::not_equal;
}
bool is_sign(Condition condition) {
  return condition == Condition::sign || condition == Condition::no_sign;
}

bool append_integers(std::string& out, Condition condition, const Comparison& comparison,
                     NamingContext viewpoint) {
  if (is_sign(condition) && comparison.right == 0)
    condition = condition == Condition::sign ? Condition::less : Condition::greater_or_equal;
  const std::string_view relation = relation_of(condition);
  if (relation.empty()) return false;
  const bool is_signed = condition >= Condition::less;
  const auto append_side = [&](uint64_t value) {
    if (is_signed) return append_decimal(out, x86::sign_extend(value, comparison.size));
    append_number(out, value, comparison.size,
                  is_equality(condition) ? Radix::by_size : Radix::unsigned_number, viewpoint);
  };
  append_side(comparison.left);
  out += relation;
  append_side(comparison.right);
  if (!is_equality(condition)) out += is_signed ? " (signed)" : " (unsigned)";
  return true;
}

bool append_floats(std::string& out, Condition condition, const Comparison& comparison) {
  const bool is_unordered = (comparison.rflags & flag::parity) != 0;
  if (is_unordered || condition == Condition::no_parity) {
    out += is_unordered ? "a NaN was compared" : "neither is NaN";
    return true;
  }
  if (condition >= Condition::less || relation_of(condition).empty()) return false;
  append_floating(out, Datum{comparison.left}.bytes(comparison.size));
  out += relation_of(condition);
  append_floating(out, Datum{comparison.right}.bytes(comparison.size));
  return true;
}

}  // namespace

bool append_reason(std::string& out, Condition condition, const Comparison& comparison,
                   NamingContext viewpoint) {
  if (condition > Condition::greater) return false;
  condition = true_one(condition, comparison.rflags);
  switch (comparison.kind) {
    case Kind::none: return false;
    case Kind::integers: return append_integers(out, condition, comparison, viewpoint);
    case Kind::floats: return append_floats(out, condition, comparison);
    case Kind::bits:
      if (!is_equality(condition)) return false;
      append_hex(out, comparison.left);
      out += " & ";
      append_hex(out, comparison.right);
      out += condition == Condition::equal ? " is 0" : " isn't 0";
      return true;
    case Kind::result:
      return (is_equality(condition) || is_sign(condition)) &&
             append_integers(out, condition, comparison, viewpoint);
  }
  return false;
}

}  // namespace ripwalk::output
