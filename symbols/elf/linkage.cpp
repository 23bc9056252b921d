#include "symbols/elf/linkage.h"

#include "symbols/byte_cursor.h"

namespace ripwalk::symbols {
namespace {

static_assert(R_386_GLOB_DAT == R_X86_64_GLOB_DAT && R_386_JMP_SLOT == R_X86_64_JUMP_SLOT &&
              R_386_RELATIVE == R_X86_64_RELATIVE);

// Stubs take 8 or 16 bytes. A section's entry size doesn't tell which: linkers leave it 0 or 4.
constexpr size_t short_stub = 8;
constexpr size_t long_stub = 16;
constexpr size_t max_shared_code = 48;  // lld's, with retpolines

struct Relocation {
  const Section& table;
  ElfAddress slot;
  uint64_t type;
  uint64_t symbol;
  std::optional<int64_t> addend;  // else it stands in the slot
};

template <typename Visit>
void for_each_relocation(const ElfFile& file, const Visit& visit) {
  for (const Section& table : file.sections()) {
    if (!table.is_loaded()) continue;
    if (table.header.sh_type == SHT_RELA) {
      Elf_Data* const data = table.data();
      GElf_Rela entry;
      for (int index = 0; gelf_getrela(data, index, &entry); ++index)
        visit(Relocation{table, ElfAddress{entry.r_offset}, GELF_R_TYPE(entry.r_info),
                         GELF_R_SYM(entry.r_info), entry.r_addend});
    } else if (table.header.sh_type == SHT_REL) {
      Elf_Data* const data = table.data();
      GElf_Rel entry;
      for (int index = 0; gelf_getrel(data, index, &entry); ++index)
        visit(Relocation{table, ElfAddress{entry.r_offset}, GELF_R_TYPE(entry.r_info),
                         GELF_R_SYM(entry.r_info), std::nullopt});
    }
  }
}

ElfAddress addend_of(const ElfFile& file, const Relocation& relocation) {
  return {relocation.addend ? *relocation.addend : file.read_word(relocation.slot).value_or(0)};
}

std::string_view imported_name(const ElfFile& file, const Relocation& relocation) {
  const Section* const table = file.section(relocation.table.header.sh_link);
  GElf_Sym symbol;
  if (!table || !gelf_getsym(table->data(), static_cast<int>(relocation.symbol), &symbol))
    return {};
  return file.string(table->header.sh_link, symbol.st_name);
}

std::string_view ifunc_name(const SymbolTable& symbols, ElfAddress resolver) {
  const std::span<const Symbol> aliases = symbols.starting_at(resolver);
  const auto found = std::ranges::find_if(aliases, &Symbol::is_ifunc);
  return found == aliases.end() ? std::string_view() : found->name;
}

// Until it is bound, a slot points to `push INDEX; jmp` to the code that all stubs share, or with
// mold to that code itself.
ElfAddress shared_code_of_plt(const ElfFile& file, ElfAddress lazy_slot) {
  const ElfAddress unbound{file.read_word(lazy_slot).value_or(0)};
  const std::vector<uint8_t> code = file.read(unbound, long_stub);
  ByteCursor bytes(code);
  bytes.take_endbr();
  if (!bytes.take_with<uint32_t>({0x68})) return unbound;
  bytes.take({0xf2});  // bnd
  const auto offset = bytes.take_with<int32_t>({0xe9});
  return offset ? unbound + bytes.position() + *offset : unbound;
}

bool is_linked_by_mold(const ElfFile& file) {
  const Section* const comment = file.section(".comment");
  return comment && !std::ranges::search(comment->bytes(), std::string_view("mold ")).empty();
}

}  // namespace

// mold points it to .got, though its _GLOBAL_OFFSET_TABLE_ is .got.plt as usual.
ElfAddress got_base(const ElfFile& file) {
  const Section* got = file.section(".got.plt");
  if (!got || is_linked_by_mold(file)) got = file.section(".got");
  return got ? got->range().start : ElfAddress{};
}

std::optional<ElfAddress> relocated_pointer(const ElfFile& file, ElfAddress slot) {
  std::optional<ElfAddress> pointer;
  if (const auto word = file.read_word(slot)) pointer = {*word};
  for_each_relocation(file, [&](const Relocation& relocation) {
    if (relocation.slot == slot && relocation.type == R_X86_64_RELATIVE)
      pointer = addend_of(file, relocation);
  });
  return pointer;
}

Linkage::Linkage(const ElfFile& file, const SymbolTable& symbols) {
  const uint64_t irelative = file.is_64_bit() ? R_X86_64_IRELATIVE : R_386_IRELATIVE;
  for_each_relocation(file, [&](const Relocation& relocation) {
    if (relocation.type == irelative) {
      const ElfAddress resolver = addend_of(file, relocation);
      slots_[relocation.slot] = {ifunc_name(symbols, resolver), resolver};
    } else if (relocation.type == R_X86_64_JUMP_SLOT || relocation.type == R_X86_64_GLOB_DAT) {
      slots_[relocation.slot] = {imported_name(file, relocation)};
    }
    if (relocation.table.name.ends_with(".plt")) lazy_slots_.push_back(relocation.slot);
  });

  std::vector<RangeIndex<std::string_view>::Entry> stubs;
  for (const Section& section : file.sections()) {
    if (!is_plt(section)) continue;
    const ElfRange whole = section.range();
    stubs.push_back({whole, {}});
    const std::span<const uint8_t> code = section.bytes();
    for (size_t offset = 0; offset < code.size(); offset += short_stub) {
      const ElfAddress start = whole.start + offset;
      const std::string_view symbol = symbol_of_stub(file, start, code.subspan(offset));
      if (symbol.empty()) continue;
      // A short stub ends where the next one starts.
      stubs.push_back({whole.within({start, start + long_stub}), symbol});
    }
  }
  stubs_ = RangeIndex<std::string_view>(stubs);
}

std::string_view Linkage::symbol_of_stub(const ElfFile& file, ElfAddress start,
                                         std::span<const uint8_t> code) const {
  ByteCursor bytes(code);
  // With indirect branch tracking, the lazy half of a stub is `endbr; push INDEX; jmp`.
  if (bytes.take_endbr()) {
    if (const auto pushed = bytes.take_with<uint32_t>({0x68})) {
      const size_t index = file.is_64_bit() ? *pushed : *pushed / sizeof(Elf32_Rel);
      return index < lazy_slots_.size() ? slot_symbol(lazy_slots_[index]) : std::string_view();
    }
  }
  // mold passes the index in r11d or ecx.
  if (!bytes.take_with<uint32_t>({0x41, 0xbb})) bytes.take_with<uint32_t>({0xb9});
  bytes.take({0xf2});                                               // bnd
  if (const auto operand = bytes.take_with<int32_t>({0xff, 0x25}))  // jmp [rip+N], or jmp [N]
    return slot_symbol(file.is_64_bit() ? start + bytes.position() + *operand
                                        : ElfAddress{static_cast<uint32_t>(*operand)});
  // mov r11,[rip+N], before lld's retpoline
  if (const auto operand = bytes.take_with<int32_t>({0x4c, 0x8b, 0x1d}))
    return slot_symbol(start + bytes.position() + *operand);
  if (const auto operand = bytes.take_with<int32_t>({0xff, 0xa3}))  // jmp [ebx+N]
    return slot_symbol(got_base(file) + *operand);
  return {};
}

// lld and mold put variables between the lazy slots and the others.
std::array<ElfRange, 2> Linkage::find_got(const ElfFile& file) const {
  const ElfAddress first_lazy = lazy_slots_.empty() ? ElfAddress{} : lazy_slots_.front();
  const ElfAddress last_lazy = lazy_slots_.empty() ? ElfAddress{} : lazy_slots_.back();
  std::array<ElfRange, 2> parts{};
  for (const auto& [address, slot] : slots_) {
    if (slot.resolver) continue;  // may be any pointer variable
    ElfRange& part = parts[first_lazy <= address && address <= last_lazy];
    part = {part.empty() ? address : part.start, address + word_size(*file.architecture())};
  }
  return parts;
}

// The shared code comes first. Each lazy slot has a stub after it, and more stubs may follow those.
ElfRange Linkage::find_plt(const ElfFile& file) const {
  if (lazy_slots_.empty()) return {};
  const ElfAddress start = shared_code_of_plt(file, lazy_slots_.front());
  if (!file.has_code_at(start)) return {};
  const ElfAddress latest_lazy_stub = start + max_shared_code + lazy_slots_.size() * long_stub;
  ElfAddress end = start;
  for (ElfAddress at = start; at <= std::max(end, latest_lazy_stub); at = at + short_stub)
    if (!symbol_of_stub(file, at, file.read(at, long_stub)).empty())
      end = at - (at - start) % long_stub + long_stub;
  return {start, end};
}

std::string_view Linkage::slot_symbol(ElfAddress slot) const {
  const auto found = slots_.find(slot);
  return found == slots_.end() ? std::string_view() : found->second.symbol;
}

std::optional<ElfAddress> Linkage::slot_of(std::string_view symbol) const {
  for (const auto& [address, slot] : slots_)
    if (!symbol.empty() && slot.symbol == symbol) return address;
  return std::nullopt;
}

std::vector<ElfAddress> Linkage::slots_resolved_by(ElfAddress resolver) const {
  std::vector<ElfAddress> found;
  for (const auto& [address, slot] : slots_)
    if (slot.resolver == resolver) found.push_back(address);
  return found;
}

}  // namespace ripwalk::symbols
