// Calls with their arguments and results. The text is safe, and has no newline.
#pragma once

#include <string>

#include "output/text/terminal.h"
#include "output/text/values.h"

namespace ripwalk::output {

std::string argument_text(const Argument& argument, NamingContext viewpoint = {});
// write(1, "hi\n", 3) = 3, or open("x", 0x0) = -2 ENOENT.
std::string call_text(const Call& call, const Terminal& terminal = {},
                      NamingContext viewpoint = {});
// A read or write, with the text that passed through its buffer in place of the pointer.
Call with_buffers(Call call, std::span<const Access> accesses);
Call with_buffers(const Syscall& syscall);
// The call, and after it "libc.so.6, 3,157 instructions folded".
std::string folded_text(const Folded& folded, const Terminal& terminal = {},
                        NamingContext viewpoint = {});

// "(value=12)", for a thread at the function's first instruction; empty without debug information.
void append_arguments(std::string& out, const Function& function, const Terminal& terminal,
                      const analysis::ThreadState& thread);
// For a thread at the function's `ret`. False if there is no result, or its place isn't known.
bool append_result(std::string& out, const Function& function, const analysis::ThreadState& thread);

}  // namespace ripwalk::output
