#include "symbols/unwind/remote_unwinder.h"

#include <libunwind.h>

#include <cstring>

#include "symbols/binary.h"

// Exported for remote unwinders, but declared only in libunwind's private headers.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int UNW_OBJ(dwarf_search_unwind_table)(unw_addr_space_t, unw_word_t, unw_dyn_info_t*,
                                                  unw_proc_info_t*, int, void*);

namespace ripwalk::symbols {
namespace {

// Static programs have no .eh_frame_hdr, so libunwind is shown a search table of just the entry
// that it needs, at an address that no process can have.
constexpr unw_word_t table_address = uint64_t{1} << 62;
// A damaged DWARF expression can loop for ever, and must read memory to do so.
constexpr int max_reads = 1 << 20;
constexpr size_t cached_rules = 1024;

struct Request {
  const LoadedFile& file;
  const FrameRegisters& frame;
  Address rip;
  const MemoryReader& memory;
  AddressRange eh_frame;
  std::span<const uint8_t> eh_frame_bytes;
  struct {
    int32_t code_offset;
    int32_t entry_offset;
  } table{};
  int reads = 0;
};

int find_proc_info(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t* info, int need_rules,
                   void* context) {
  Request& request = *static_cast<Request*>(context);
  const auto* const entry =
      request.file.binary().frames().entries().find(request.file.to_elf({ip}));
  if (!entry) return -UNW_EINVAL;  // UNW_ENOINFO would make libunwind guess
  unw_dyn_info_t table{};
  table.start_ip = request.file.to_runtime(entry->code.start).value;
  table.end_ip = request.file.to_runtime(entry->code.end).value;
  table.format = UNW_INFO_FORMAT_REMOTE_TABLE;
  table.u.rti.segbase = request.eh_frame.start.value;
  table.u.rti.table_data = table_address;
  table.u.rti.table_len = sizeof request.table / sizeof(unw_word_t);
  request.table = {static_cast<int32_t>(table.start_ip - table.u.rti.segbase),
                   static_cast<int32_t>(entry->offset)};
  return UNW_OBJ(dwarf_search_unwind_table)(space, ip, &table, info, need_rules, context);
}

int access_memory(unw_addr_space_t, unw_word_t address, unw_word_t* value, int write,
                  void* context) {
  Request& request = *static_cast<Request*>(context);
  if (write || ++request.reads > max_reads) return -UNW_EINVAL;
  const uint64_t offset = address - request.eh_frame.start.value;
  if (address == table_address) {
    std::memcpy(value, &request.table, sizeof *value);
  } else if (request.eh_frame.contains({address}) &&
             offset + sizeof *value <= request.eh_frame_bytes.size()) {
    std::memcpy(value, &request.eh_frame_bytes[offset], sizeof *value);
  } else if (const auto word = request.memory.read_value<unw_word_t>({address})) {
    *value = *word;
  } else {
    return -UNW_EINVAL;
  }
  return 0;
}

// libunwind's numbers for the general registers are DWARF's.
Register general_register(unw_regnum_t number) {
  return *dwarf_register(number, Architecture::x86_64);
}

int access_register(unw_addr_space_t, unw_regnum_t number, unw_word_t* value, int write,
                    void* context) {
  const Request& request = *static_cast<Request*>(context);
  if (write || number < 0 || number > UNW_X86_64_RIP) return -UNW_EBADREG;
  *value = number == UNW_X86_64_RIP ? request.rip.value : request.frame[general_register(number)];
  return 0;
}

unw_accessors_t accessors = {
    .find_proc_info = find_proc_info,
    .put_unwind_info = [](unw_addr_space_t, unw_proc_info_t*, void*) {},
    .get_dyn_info_list_addr = [](unw_addr_space_t, unw_word_t*, void*) { return -UNW_ENOINFO; },
    .access_mem = access_memory,
    .access_reg = access_register,
    .access_fpreg = [](unw_addr_space_t, unw_regnum_t, unw_fpreg_t*, int,
                       void*) { return -UNW_EBADREG; },
};

}  // namespace

RemoteUnwinder::RemoteUnwinder(const LoadedFile& file)
    : file_(file), space_(unw_create_addr_space(&accessors, 0), unw_destroy_addr_space) {
  if (!space_) throw std::bad_alloc();
  unw_set_caching_policy(space_.get(), UNW_CACHE_GLOBAL);
  unw_set_cache_size(space_.get(), cached_rules, 0);
}

std::optional<FrameRegisters> RemoteUnwinder::step(const FrameRegisters& frame, Address inside,
                                                   const MemoryReader& memory) const {
  const Section& section = *file_.binary().frames().eh_frame();
  const Address start = file_.to_runtime(section.range().start);
  const std::span<const uint8_t> bytes = section.bytes();
  Request request{file_, frame, inside, memory, {start, start + bytes.size()}, bytes};
  unw_cursor_t cursor;
  if (unw_init_remote(&cursor, space_.get(), &request) != 0 || unw_step(&cursor) <= 0)
    return std::nullopt;
  FrameRegisters caller;
  unw_get_reg(&cursor, UNW_X86_64_RIP, &caller.rip.value);
  for (unw_regnum_t number = 0; number < UNW_X86_64_RIP; ++number)
    unw_get_reg(&cursor, number, &caller[general_register(number)]);
  return caller;
}

}  // namespace ripwalk::symbols
