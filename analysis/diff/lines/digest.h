// Hashes that stand for values and instructions when two builds are compared.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace ripwalk::analysis::diff {

using Digest = uint64_t;

constexpr Digest mix(Digest digest, uint64_t more) {
  const uint64_t product = (digest * 0xff51afd7ed558ccd + more + 1) * 0x9e3779b97f4a7c15;
  return product ^ product >> 29;
}

inline Digest digest_of(std::string_view text) { return std::hash<std::string_view>()(text); }

}  // namespace ripwalk::analysis::diff
