// The names of system calls, errors and signals.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/address.h"

namespace ripwalk::abi {

// "syscall_N" for one that is newer than both ripwalk and the headers that it was built with.
std::string syscall_name(Architecture abi, uint64_t number);
std::optional<uint64_t> syscall_number(Architecture abi, std::string_view name);

std::string errno_name(int number);   // "ENOENT", and the kernel's own "ERESTARTSYS"
std::string signal_name(int number);  // "SIGSEGV", "SIGRTMIN+2"

}  // namespace ripwalk::abi
