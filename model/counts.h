// Counts, as every layer's messages spell them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace ripwalk {

std::string grouped(uint64_t number);                         // "3,157"
std::string counted(uint64_t number, std::string_view noun);  // "1 step", "3,157 steps"

}  // namespace ripwalk
