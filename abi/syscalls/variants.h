// System calls whose signature depends on their arguments, such as ioctl, futex and clone.
#pragma once

#include <string_view>

#include "abi/syscalls/signature.h"
#include "model/memory_reader.h"
#include "model/syscall_request.h"

namespace ripwalk::abi::syscalls {

// The signature of this very request. It leaves out the arguments that the kernel ignores, since
// their registers hold whatever was there before.
Signature resolve(std::string_view name, const SyscallRequest& request, const MemoryReader& memory);

}  // namespace ripwalk::abi::syscalls
