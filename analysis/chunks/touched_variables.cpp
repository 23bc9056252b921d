#include "analysis/chunks/touched_variables.h"

#include <utility>

namespace ripwalk::analysis {

uint16_t TouchedVariables::hash_of(std::string_view name) {
  uint16_t hash = 0;
  for (const unsigned char letter : name.substr(0, name.find_first_of(".[+")))
    hash = hash * 31 + letter;
  return hash;
}

void TouchedVariables::write(trace::ByteWriter& out) const {
  out.number(hashes_.size());
  for (uint16_t previous = 0; const uint16_t hash : hashes_)
    out.number(hash - std::exchange(previous, hash));
}

void TouchedVariables::read(trace::ByteReader& in) {
  uint16_t hash = 0;
  for (size_t left = in.count(); left > 0; --left)
    hashes_.insert(hashes_.end(), hash += in.number());
}

}  // namespace ripwalk::analysis
