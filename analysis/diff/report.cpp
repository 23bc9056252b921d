#include "analysis/diff/report.h"

namespace ripwalk::analysis::diff {
namespace {

struct NoiseWords {
  std::string_view name;
  std::string_view description;
};

constexpr std::array<NoiseWords, noise_count> noise_words = {{
    {"leftover", "leftovers in unset memory or registers"},
    {"layout", "where memory is placed (ASLR, the size of argv and the environment)"},
    {"canary", "the stack canary"},
    {"pointer_guard", "the pointer guard"},
    {"file_identity", "inode numbers and file times"},
    {"system_state", "the state of the system (/proc, free memory and disk)"},
    {"processor", "which CPU ran it"},
    {"process_id", "process and thread ids"},
    {"clock", "clocks"},
    {"random", "random bytes"},
}};

}  // namespace

std::string_view name_of(Level level) {
  return std::array{"control", "address", "data", "calls"}[static_cast<size_t>(level)];
}

std::string_view name_of(Verdict verdict) {
  return std::array{"same", "different", "incomplete"}[static_cast<size_t>(verdict)];
}

std::string_view name_of(Noise noise) { return noise_words[static_cast<size_t>(noise)].name; }

std::string_view description_of(Noise noise) {
  return noise_words[static_cast<size_t>(noise)].description;
}

}  // namespace ripwalk::analysis::diff
