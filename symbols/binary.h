// All that is known about one ELF file, wherever it is loaded. Each part is read on first use.
#pragma once

#include "symbols/dwarf/debug_info.h"
#include "symbols/elf/linkage.h"
#include "symbols/elf/thread_locals.h"
#include "symbols/unwind/call_frame_info.h"

namespace ripwalk::symbols {

class Binary {
 public:
  // A function or stub; it has no symbol in stripped code.
  struct Code {
    ElfRange range;
    std::string_view symbol;
    bool is_plt = false;

    std::string name() const;
  };

  // The file is for x86. `path` and `root` lead to its debug file and sources.
  Binary(std::unique_ptr<ElfFile> file, std::string path, std::string root);

  const ElfFile& file() const { return *file_; }
  const SymbolTable& symbols();
  const Linkage& linkage();
  const ThreadLocals& thread_locals();
  const CallFrameInfo& frames();
  DebugInfo& debug_info();
  SourceFiles& sources() { return sources_; }

  std::optional<Code> code_at(ElfAddress address);
  bool is_in_got(ElfAddress address) const;

 private:
  const ElfFile* debug_file();
  const ElfFile& dwarf_file();
  void complete_stripped(std::vector<Symbol>& symbols);

  std::unique_ptr<ElfFile> file_;
  std::string path_;
  std::string root_;
  std::vector<ElfRange> plt_sections_;
  std::vector<ElfRange> got_sections_;
  std::optional<std::unique_ptr<ElfFile>> debug_file_;
  std::unique_ptr<ElfFile> mini_debug_info_;
  std::optional<SymbolTable> symbols_;
  std::optional<Linkage> linkage_;
  std::optional<ThreadLocals> thread_locals_;
  std::optional<DebugInfo> debug_info_;
  std::optional<CallFrameInfo> frames_;
  SourceFiles sources_;
};

}  // namespace ripwalk::symbols
