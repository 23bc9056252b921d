#include "analysis/diff/noise_sources.h"

#include <unistd.h>

#include "analysis/machine/known_calls.h"
#include "analysis/words.h"

namespace ripwalk::analysis::diff {
namespace {

using abi::CallTraits;
using abi::traits_of;

std::optional<Noise> noise_in_file(std::string_view path) {
  if (is_any(path, {"/dev/urandom", "/dev/random"})) return Noise::random;
  if (path == "/proc/self/maps") return Noise::layout;
  if (path.starts_with("/proc/")) return Noise::system_state;
  return std::nullopt;
}

}  // namespace

std::optional<Noise> noise_from(std::string_view function_or_system_call) {
  switch (traits_of(function_or_system_call).varies) {
    case abi::Varies::never: break;
    case abi::Varies::pointer_guard: return Noise::pointer_guard;
    case abi::Varies::system_state: return Noise::system_state;
    case abi::Varies::processor: return Noise::processor;
    case abi::Varies::process_id: return Noise::process_id;
    case abi::Varies::clock: return Noise::clock;
    case abi::Varies::random: return Noise::random;
  }
  return std::nullopt;
}

bool mixes_noise_and_data(std::string_view name) {
  return traits_of(name).has(CallTraits::gives_status) || name == "wait4";
}

void add_kernel_marks(const Call& call, AddressRange buffer, std::vector<Mark>& marks) {
  if (!mixes_noise_and_data(call.name)) return;
  if (call.name == "wait4") {
    if (buffer.start.value == argument(call, 3)) marks.push_back({buffer, Noise::clock});  // rusage
    return;
  }
  const auto add_data = [&](uint64_t from, uint64_t to) {
    marks.push_back({{buffer.start + from, buffer.start + to}});
  };
  marks.push_back({buffer, Noise::file_identity});
  // Each run has an output of its own, which may hold the other's by then.
  const uint64_t descriptor = argument(call, 0);
  if (descriptor == STDOUT_FILENO || descriptor == STDERR_FILENO) return;
  constexpr uint64_t stat_size = 144;
  constexpr uint64_t stat64_size = 96;  // of 32-bit programs
  constexpr uint64_t statx_size = 256;
  if (buffer.size() == stat_size) add_data(16, 56);    // st_nlink to st_size
  if (buffer.size() == stat64_size) add_data(16, 52);  // st_mode to st_size
  if (buffer.size() == statx_size) {
    add_data(16, 32);  // stx_nlink to stx_mode
    add_data(40, 48);  // stx_size
  }
}

std::optional<Noise> NoisyFiles::follow(ProcessNumber process, const Call& call) {
  const CallTraits& traits = traits_of(call.name);
  if (call.name == "close") open_.erase({process, argument(call, 0)});
  if (traits.has(CallTraits::opens) && call.result && call.error.empty())
    for (const Argument& path : call.args)
      if (const auto noise = noise_in_file(path.text.value_or("")))
        open_[{process, call.result->value}] = *noise;
  if (!traits.has(CallTraits::reads)) return noise_from(call.name);
  const auto file = open_.find({process, argument(call, 0)});
  return file == open_.end() ? std::nullopt : std::optional(file->second);
}

}  // namespace ripwalk::analysis::diff
