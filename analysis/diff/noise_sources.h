// Which functions, system calls and files give other values in each run.
#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "abi/call_traits.h"
#include "analysis/diff/report.h"

namespace ripwalk::analysis::diff {

std::optional<Noise> noise_from(std::string_view function_or_system_call);

// Memory that the kernel filled with noise, or with data.
struct Mark {
  AddressRange range;
  std::optional<Noise> noise;
};

// For the system calls that fill a buffer with both: to stat, a file's kind, owner and size are
// data.
bool mixes_noise_and_data(std::string_view name);
void add_kernel_marks(const Call& call, AddressRange buffer, std::vector<Mark>& marks);

// The descriptors of one trace that give noise, such as /dev/urandom.
class NoisyFiles {
 public:
  // Takes each system call, and tells what noise it gives.
  std::optional<Noise> follow(ProcessNumber process, const Call& call);

 private:
  std::map<std::pair<ProcessNumber, uint64_t>, Noise> open_;
};

}  // namespace ripwalk::analysis::diff
