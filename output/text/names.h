// Names of functions and places, made safe and short enough for a line.
#pragma once

#include <string>
#include <string_view>

#include "model/event.h"
#include "model/program.h"

namespace ripwalk::output {

// Drops template arguments and the result type, then parameter types, then the start, until it
// fits.
std::string brief_name(std::string_view name, size_t width);
// "list…next" for a long "list.head.next".
std::string brief_variable(std::string_view name, size_t width);
void append_brief_variable(std::string& out, std::string_view name, size_t width);
// "ns::f" for "ns::f(int) const". Not made safe.
std::string_view without_parameters(std::string_view name);
// "main+14" for the `loc` "main+0xe", and "main" for "main+0x0". Long offsets stay hexadecimal.
std::string brief_loc(std::string_view loc, size_t width);
// The same, or the address if there is no `loc`.
std::string brief_place(std::string_view loc, Address rip, size_t width);

// "classify+21", with a name cut short: for a place in a function that the reader has in sight.
std::string brief_offset(const Function& function, Address address);
// "main.c:4" for "../src/main.c:4".
std::string brief_src(std::string_view src);

// "thread 2", "process 2".
std::string named(ThreadNumber thread);
std::string named(ProcessNumber process);

}  // namespace ripwalk::output
