#include "output/html/data/pool.h"

#include <zlib.h>

#include "model/error.h"
#include "output/html/base64.h"

namespace ripwalk::output::html {

Ref Pool::add_written() {
  const auto [entry, is_new] = refs_.try_emplace(json_.text(), refs_.size());
  if (is_new) lines_ += json_.text();
  json_.clear();
  return entry->second;
}

std::string Pool::packed() const {
  constexpr int level = 4;
  uLongf size = compressBound(lines_.size());
  std::vector<uint8_t> bytes(size);
  const int status = compress2(bytes.data(), &size, reinterpret_cast<const Bytef*>(lines_.data()),
                               lines_.size(), level);
  require(status == Z_OK, "zlib has room for what it packs");
  return base64(std::span(bytes).first(size));
}

}  // namespace ripwalk::output::html
