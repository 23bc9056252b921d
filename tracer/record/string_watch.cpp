#include "tracer/record/string_watch.h"

#include <algorithm>
#include <bit>
#include <string_view>

namespace ripwalk::tracer {

size_t StringWatch::known_length() const {
  const std::string_view known(text_.data(), std::countr_one(known_));
  return std::min(known.size(), known.find('\0'));
}

bool StringWatch::learn(const Step& step) {
  for (size_t i = 0; const Access& access : step.accesses()) {
    const bool is_write = i++ >= step.read_count;
    const Address end = std::min(access.range().end, range_.end);
    for (Address at = std::max(access.address, range_.start); at < end; at = at + 1) {
      const uint64_t bit = uint64_t{1} << (at - range_.start);
      if (is_write) overwritten_ |= bit;
      if (!access.has_value || ((known_ | overwritten_) & bit)) continue;
      known_ |= bit;
      text_[at - range_.start] = static_cast<char>(access.bytes()[at - access.address]);
    }
  }
  const size_t length = known_length();
  return length == max_length || ((known_ | overwritten_) >> length & 1);
}

void StringWatch::fill(Argument& argument) const {
  if (!(known_ & 1)) return;
  const size_t length = known_length();
  argument.text.emplace(text_.data(), length);
  argument.text_cut = length == max_length || !(known_ >> length & 1);
}

}  // namespace ripwalk::tracer
