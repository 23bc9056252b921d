#include "attach/xsave_area.h"

#include <cpuid.h>
#include <sys/user.h>

#include <algorithm>
#include <cstring>

namespace ripwalk::attach {
namespace {

constexpr size_t header_offset = 512;
constexpr size_t legacy_and_header_size = 576;

struct Component {
  unsigned number = 0;
  uint32_t offset = 0;
  uint32_t size = 0;
};

// Offsets differ between vendors, so cpuid is asked.
Component component(unsigned number) {
  Component found{number};
  unsigned unused = 0;
  __get_cpuid_count(0xd, number, &found.size, &found.offset, &unused, &unused);
  return found;
}

struct Layout {
  Component ymm_high = component(2);
  Component masks = component(5);
  Component zmm_high = component(6);
  Component zmm_16_to_31 = component(7);
  Component tile_config = component(17);  // its offset is 0 on a CPU without AMX
};

const Layout& layout() {
  static const Layout asked_once;
  return asked_once;
}

}  // namespace

size_t XsaveArea::needed_size() {
  size_t size = legacy_and_header_size;
  for (const Component& part : {layout().ymm_high, layout().zmm_16_to_31})
    size = std::max<size_t>(size, part.offset + part.size);
  return size;
}

size_t XsaveArea::tile_config_offset() { return layout().tile_config.offset; }

void XsaveArea::mark_zeros_unused() {
  for (const Component& part :
       {layout().ymm_high, layout().masks, layout().zmm_high, layout().zmm_16_to_31})
    if (std::ranges::count(std::span(bytes).subspan(part.offset, part.size), 0) == part.size)
      bytes[header_offset] &= ~(1U << part.number);
}

void XsaveArea::copy_registers(Registers& into) const {
  const auto copy = [&](Register first, size_t count, size_t from, size_t stride, size_t at) {
    for (size_t i = 0; i < count; ++i) {
      const std::span<uint8_t> part = into.bytes(first + i).subspan(at);
      std::memcpy(part.data(), &bytes[from + i * stride], std::min(stride, part.size()));
    }
  };
  user_fpregs_struct legacy;
  std::memcpy(&legacy, bytes.data(), offsetof(user_fpregs_struct, st_space));
  into[Register::fctrl] = legacy.cwd;
  into[Register::fstat] = legacy.swd;
  into[Register::mxcsr] = legacy.mxcsr;
  copy(Register::st0, 8, offsetof(user_fpregs_struct, st_space), 16, 0);
  copy(Register::vector0, 16, offsetof(user_fpregs_struct, xmm_space), 16, 0);
  if (into.vector_size >= 32) copy(Register::vector0, 16, layout().ymm_high.offset, 16, 16);
  if (into.vector_size < 64) return;
  copy(Register::k0, 8, layout().masks.offset, 8, 0);
  copy(Register::vector0, 16, layout().zmm_high.offset, 32, 32);
  copy(Register::vector0 + 16, 16, layout().zmm_16_to_31.offset, 64, 0);
}

}  // namespace ripwalk::attach
