// Whether the CPU's debug registers work here.
#pragma once

namespace ripwalk::attach {

// Some sandboxes and hypervisors accept a breakpoint and never fire it, so the first call tries one
// on a throwaway child. It must come before any other thread is traced.
bool debug_registers_work();

}  // namespace ripwalk::attach
