#include "model/registers.h"

#include <algorithm>
#include <cstring>
#include <string>
#include <unordered_map>
#include <vector>

namespace ripwalk {
namespace {

using NameList = std::vector<std::string>;

NameList names_with(const std::string& vector_prefix) {
  NameList names = {"rax", "rcx", "rdx",    "rbx",     "rsp",     "rbp",   "rsi",
                    "rdi", "r8",  "r9",     "r10",     "r11",     "r12",   "r13",
                    "r14", "r15", "rflags", "fs_base", "gs_base", "es",    "cs",
                    "ss",  "ds",  "fs",     "gs",      "mxcsr",   "fctrl", "fstat"};
  const auto add_numbered = [&](const std::string& prefix, int count) {
    for (int i = 0; i < count; ++i) names.push_back(prefix + std::to_string(i));
  };
  add_numbered("k", 8);
  add_numbered("st", 8);
  add_numbered(vector_prefix, 32);
  return names;
}

const std::array<NameList, 3>& names_by_width() {
  static const std::array names = {names_with("xmm"), names_with("ymm"), names_with("zmm")};
  return names;
}

}  // namespace

std::string_view register_name(Register reg, uint32_t vector_size) {
  return names_by_width()[std::min(vector_size / 32, 2U)][index_of(reg)];
}

std::optional<Register> find_register(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, Register> map;
    for (const NameList& names : names_by_width())
      for (size_t i = 0; i < names.size(); ++i) map.emplace(names[i], Register::rax + i);
    return map;
  }();
  const auto found = by_name.find(name);
  return found == by_name.end() ? std::nullopt : std::optional(found->second);
}

void Registers::set_wide(const RegisterValue& value) {
  auto& storage = wide_[index_of(value.reg) - word_count];
  // A size that is known here makes the usual case a few moves.
  if (value.size == storage.size())
    std::memcpy(storage.data(), value.value.data, storage.size());
  else
    std::memcpy(storage.data(), value.bytes().data(), std::min<size_t>(value.size, storage.size()));
}

}  // namespace ripwalk
