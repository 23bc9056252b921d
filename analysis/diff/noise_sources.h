// Which functions and system calls give other values in each run, and what else diff knows of them.
#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "analysis/diff/report.h"

namespace ripwalk::analysis::diff {

std::optional<Noise> noise_from(std::string_view function_or_system_call);

// It returns new memory, at an address of its own choice.
bool is_allocator(std::string_view name);
uint64_t allocated_size(const Call& call);  // 0 if unknown

// System calls that carry a program's data in or out.
bool is_input(std::string_view name);
bool is_output(std::string_view name);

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
