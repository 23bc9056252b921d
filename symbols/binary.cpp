#include "symbols/binary.h"

#include "symbols/demangle.h"
#include "symbols/elf/debug_file.h"
#include "symbols/elf/inferred_sections.h"
#include "symbols/elf/mini_debug_info.h"
#include "symbols/elf/start_up.h"

namespace ripwalk::symbols {
namespace {

bool any_contains(const std::vector<ElfRange>& ranges, ElfAddress address) {
  return std::ranges::any_of(ranges, [&](ElfRange range) { return range.contains(address); });
}

}  // namespace

std::string Binary::Code::name() const {
  return demangle(symbol) + (is_plt && !symbol.empty() ? "@plt" : "");
}

Binary::Binary(std::unique_ptr<ElfFile> file, std::string path, std::string root)
    : file_(std::move(file)), path_(std::move(path)), root_(std::move(root)), sources_(root_) {
  if (!file_->has_section_headers()) infer_sections(*file_);
  for (const Section& section : file_->sections()) {
    if (is_plt(section)) plt_sections_.push_back(section.range());
    if (is_got(section)) got_sections_.push_back(section.range());
  }
}

const ElfFile* Binary::debug_file() {
  if (!debug_file_) debug_file_ = find_debug_file(*file_, path_, root_);
  return debug_file_->get();
}

const ElfFile& Binary::dwarf_file() {
  return file_->debug_section("info") || !debug_file() ? *file_ : *debug_file();
}

const SymbolTable& Binary::symbols() {
  if (symbols_) return *symbols_;
  std::vector<Symbol> found;
  read_symbols(*file_, SHT_SYMTAB, found);
  if (found.empty() && debug_file()) read_symbols(*debug_file(), SHT_SYMTAB, found);
  const bool is_stripped = found.empty();
  // It has only some symbols, so the file still counts as stripped.
  if (is_stripped) mini_debug_info_ = open_mini_debug_info(*file_);
  if (mini_debug_info_) read_symbols(*mini_debug_info_, SHT_SYMTAB, found);
  read_symbols(*file_, SHT_DYNSYM, found);
  if (is_stripped) complete_stripped(found);
  return symbols_.emplace(std::move(found));
}

void Binary::complete_stripped(std::vector<Symbol>& symbols) {
  if (std::ranges::find(symbols, "main", &Symbol::name) == symbols.end())
    if (const auto main = main_from_start_up_code(*file_))
      symbols.push_back({.name = "main", .range = {*main, file_->extent().end}, .is_code = true});
  // The next function may have no symbol, so only unwind information tells where this one ends.
  for (Symbol& symbol : symbols)
    if (symbol.is_code && !symbol.has_size)
      symbol.range = symbol.range.within(frames().entries().span_at(symbol.range.start));
}

const Linkage& Binary::linkage() {
  if (!linkage_) linkage_.emplace(*file_, symbols());
  return *linkage_;
}

const ThreadLocals& Binary::thread_locals() {
  if (!thread_locals_)
    thread_locals_.emplace(file_->section_of_type(SHT_SYMTAB) || !debug_file() ? *file_
                                                                               : *debug_file());
  return *thread_locals_;
}

const CallFrameInfo& Binary::frames() {
  if (!frames_)
    frames_.emplace(*file_, [this]() -> CallFrameInfo::DebugFrame {
      const Section* const section = dwarf_file().debug_section("frame");
      // libdw unpacks a compressed section in place.
      return {section, section ? dwarf_getcfi(debug_info().handle()) : nullptr};
    });
  return *frames_;
}

DebugInfo& Binary::debug_info() {
  if (!debug_info_) debug_info_.emplace(dwarf_file(), root_);
  return *debug_info_;
}

std::optional<Binary::Code> Binary::code_at(ElfAddress address) {
  if (any_contains(plt_sections_, address))
    if (const std::string_view* const stub = linkage().stubs().find(address))
      return Code{linkage().stubs().span_at(address), *stub, true};
  if (const Symbol* const* const symbol = symbols().code().find(address))
    return Code{(*symbol)->range, (*symbol)->name};
  if (!file_->has_code_at(address)) return std::nullopt;
  if (const CallFrameInfo::Entry* const entry = frames().entries().find(address))
    return Code{entry->code};
  return std::nullopt;
}

bool Binary::is_in_got(ElfAddress address) const { return any_contains(got_sections_, address); }

}  // namespace ripwalk::symbols
