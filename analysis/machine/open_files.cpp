#include "analysis/machine/open_files.h"

#include <sys/mman.h>

#include <algorithm>
#include <utility>

#include "abi/argument.h"
#include "abi/call_traits.h"
#include "analysis/words.h"
#include "model/address.h"

namespace ripwalk::analysis {
namespace {

using abi::argument;
using abi::CallTraits;

}  // namespace

void OpenFiles::forget_offsets() {
  for (auto& [descriptor, file] : by_descriptor_) file.offset.reset();
}

void OpenFiles::keep_standard_input() {
  by_descriptor_.erase(by_descriptor_.upper_bound(0), by_descriptor_.end());
}

void OpenFiles::apply(const Call& system_call) {
  if (!system_call.result || !system_call.error.empty()) return;
  const std::string& name = system_call.name;
  const CallTraits& traits = abi::traits_of(name);
  const uint64_t result = system_call.result->value;
  const auto file = by_descriptor_.find(argument(system_call, 0));

  if (traits.has(CallTraits::opens)) {
    const auto path = std::ranges::find_if(system_call.args, [](auto& one) { return !!one.text; });
    if (path != system_call.args.end()) by_descriptor_[result] = {*path->text, 0};
  } else if (name == "close_range") {
    by_descriptor_.erase(by_descriptor_.lower_bound(argument(system_call, 0)),
                         by_descriptor_.end());
  } else if (is_any(name, {"dup", "dup2", "dup3"})) {
    // The two share an offset, and the new one is nearly always the one that is read.
    if (file == by_descriptor_.end())
      by_descriptor_.erase(result);
    else
      by_descriptor_[result] = {file->second.path, std::exchange(file->second.offset, {})};
  } else if (traits.has(CallTraits::relays)) {
    forget_offsets();
  } else if (file == by_descriptor_.end()) {
    return;
  } else if (name == "close") {
    by_descriptor_.erase(file);
  } else if (name == "lseek") {
    file->second.offset = result;
  } else if (is_any(name, {"_llseek", "preadv2", "pwritev2"})) {
    file->second.offset.reset();
  } else if (is_any(name, {"read", "readv", "write", "writev"}) && file->second.offset) {
    *file->second.offset += result;
  }
}

std::optional<FileSpot> OpenFiles::source_of(const Call& system_call) const {
  const std::string& name = system_call.name;
  const bool maps = is_any(name, {"mmap", "mmap2"}) && !(argument(system_call, 3) & MAP_ANONYMOUS);
  if (!maps && !is_any(name, {"read", "readv", "pread64", "preadv", "preadv2"}))
    return std::nullopt;
  const auto file = by_descriptor_.find(argument(system_call, maps ? 4 : 0));
  if (file == by_descriptor_.end()) return std::nullopt;

  FileSpot spot = file->second;
  if (maps) spot.offset = argument(system_call, 5) * (name == "mmap2" ? page_size : 1);
  if (name == "pread64") spot.offset = argument(system_call, 3);
  // A vector's buffers needn't follow each other in memory.
  if (name.find("readv") != std::string::npos) spot.offset.reset();
  return spot;
}

}  // namespace ripwalk::analysis
