#include "replay/protocol/register_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "replay/protocol/fields.h"

namespace ripwalk::replay {
namespace {

// A name for each bit, with a dash for one that has none.
std::string flags_type(std::string_view id, std::string_view names) {
  std::string xml = fmt::format(R"(<flags id="{}" size="4">)", id);
  Fields list(names);
  for (int bit = 0; !list.empty(); ++bit)
    if (const std::string_view name = list.until(' '); name != "-")
      xml += fmt::format(R"(<field name="{0}" start="{1}" end="{1}"/>)", name, bit);
  return xml + "</flags>";
}

std::string vector_type() {
  struct View {
    const char* name;
    const char* lane;
    int count;
  };
  std::string types;
  std::string fields;
  for (const auto& [name, lane, count] :
       {View{"bfloat16", "bfloat16", 8}, View{"half", "ieee_half", 8},
        View{"float", "ieee_single", 4}, View{"double", "ieee_double", 2}, View{"int8", "int8", 16},
        View{"int16", "int16", 8}, View{"int32", "int32", 4}, View{"int64", "int64", 2}}) {
    const std::string id = fmt::format("v{}_{}", count, name);
    types += fmt::format(R"(<vector id="{}" type="{}" count="{}"/>)", id, lane, count);
    fields += fmt::format(R"(<field name="{0}" type="{0}"/>)", id);
  }
  return fmt::format(R"({}<union id="vec128">{}<field name="uint128" type="uint128"/></union>)",
                     types, fields);
}

// A type belongs to the feature that defines it.
std::string types_of(std::string_view feature) {
  if (feature == "core")
    return flags_type("i386_eflags",
                      "CF - PF - AF - ZF SF TF IF DF OF - - NT - RF VM AC VIF VIP ID");
  if (feature == "sse")
    return vector_type() +
           flags_type("i386_mxcsr", "IE DE ZE OE UE PE DAZ IM DM ZM OM UM PM - - FZ");
  if (feature == "avx512")
    return vector_type() + R"(<vector id="v2ui128" type="uint128" count="2"/>)";
  return {};
}

}  // namespace

void RegisterFile::add(std::string name, uint32_t size, std::string_view type,
                       std::optional<Register> source, std::string_view group) {
  slots_.push_back({std::move(name), size, type, source, 0, group, feature_});
}

void RegisterFile::add_vectors(const char* name, size_t first, size_t end, uint32_t offset,
                               uint32_t size, std::string_view type) {
  for (size_t i = first; i < end; ++i) {
    add(fmt::format(fmt::runtime(name), i), size, type, Register::vector0 + i);
    slots_.back().offset = offset;
  }
}

void RegisterFile::add_core() {
  using enum Register;
  const uint32_t word = is_64_bit_ ? 8 : 4;
  const auto name_of = [](Register reg) { return std::string(register_name(reg, 16)); };
  std::vector general = {rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi};
  if (is_64_bit_)
    general = {rax, rbx, rcx, rdx, rsi, rdi, rbp, rsp, r8, r9, r10, r11, r12, r13, r14, r15};
  for (const Register reg : general)
    add(is_64_bit_ ? name_of(reg) : "e" + name_of(reg).substr(1), word,
        reg == rsp || reg == rbp ? "data_ptr"
        : is_64_bit_             ? "int64"
                                 : "int32",
        reg);
  add(is_64_bit_ ? "rip" : "eip", word, "code_ptr", std::nullopt);
  add("eflags", 4, "i386_eflags", rflags);
  for (const Register reg : {cs, ss, ds, es, fs, gs}) add(name_of(reg), 4, "int32", reg);
  for (size_t i = 0; i < 8; ++i) add(name_of(st0 + i), x87_size, "i387_ext", st0 + i);
  for (const char* name : {"fctrl", "fstat", "ftag", "fiseg", "fioff", "foseg", "fooff", "fop"})
    add(name, 4, "int", find_register(name), "float");
}

RegisterFile::RegisterFile(Architecture architecture, uint32_t vector_size)
    : is_64_bit_(architecture == Architecture::x86_64), feature_("core") {
  const size_t vectors = is_64_bit_ ? 16 : 8;
  add_core();
  feature_ = "sse";
  add_vectors("xmm{}", 0, vectors, 0, 16, "vec128");
  add("mxcsr", 4, "i386_mxcsr", Register::mxcsr, "vector");
  feature_ = "linux";
  add(is_64_bit_ ? "orig_rax" : "orig_eax", word_size(architecture), "int", std::nullopt);
  feature_ = "segments";
  if (is_64_bit_) add("fs_base", 8, "int", Register::fs_base);
  if (is_64_bit_) add("gs_base", 8, "int", Register::gs_base);
  feature_ = "avx";
  if (vector_size >= 32) add_vectors("ymm{}h", 0, vectors, 16, 16, "uint128");
  if (vector_size < 64) return;
  feature_ = "avx512";
  const size_t all_vectors = is_64_bit_ ? 32 : 8;
  add_vectors("xmm{}", vectors, all_vectors, 0, 16, "vec128");
  add_vectors("ymm{}h", vectors, all_vectors, 16, 16, "uint128");
  for (size_t i = 0; i < 8; ++i) add(fmt::format("k{}", i), 8, "uint64", Register::k0 + i);
  add_vectors("zmm{}h", 0, all_vectors, 32, 32, "v2ui128");
}

std::string RegisterFile::description() const {
  std::string xml = fmt::format("<target><architecture>{}</architecture><osabi>GNU/Linux</osabi>",
                                is_64_bit_ ? "i386:x86-64" : "i386");
  for (std::string_view feature; const Slot& slot : slots_) {
    if (slot.feature != feature)
      xml += fmt::format(R"({}<feature name="org.gnu.gdb.i386.{}">{})",
                         feature.empty() ? "" : "</feature>", slot.feature, types_of(slot.feature));
    feature = slot.feature;
    xml +=
        fmt::format(R"(<reg name="{}" bitsize="{}" type="{}"{}/>)", slot.name, 8 * slot.size,
                    slot.type, slot.group.empty() ? "" : fmt::format(R"( group="{}")", slot.group));
  }
  return xml + "</feature></target>";
}

size_t RegisterFile::number_of(std::string_view name) const {
  return std::ranges::find(slots_, name, &Slot::name) - slots_.begin();
}

std::span<const uint8_t> RegisterFile::bytes(size_t number, const KnownRegisters& registers) const {
  if (number >= slots_.size()) return {};
  const Slot& slot = slots_[number];
  const Address& rip = registers.values.rip;
  if (slot.type == "code_ptr" && registers.has_rip)
    return {reinterpret_cast<const uint8_t*>(&rip), slot.size};
  if (!slot.source || !registers.present[index_of(*slot.source)]) return {};
  const std::span<const uint8_t> whole = registers.values.bytes(*slot.source);
  return slot.offset + slot.size <= whole.size() ? whole.subspan(slot.offset, slot.size)
                                                 : whole.first(0);
}

std::string RegisterFile::hex(size_t number, const KnownRegisters& registers) const {
  if (number >= slots_.size()) Fields::fail();
  const std::span<const uint8_t> value = bytes(number, registers);
  return value.empty() ? std::string(size_t{2} * slots_[number].size, 'x') : to_hex(value);
}

}  // namespace ripwalk::replay
