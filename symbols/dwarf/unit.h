// A compilation unit: its lines, functions and variables, each read when first asked for.
#pragma once

#include <map>
#include <unordered_map>

#include "model/frame.h"
#include "symbols/dwarf/die.h"
#include "symbols/dwarf/line_table.h"
#include "symbols/dwarf/mapped_files.h"
#include "symbols/source_files.h"

namespace ripwalk::symbols {

class Unit {
 public:
  struct StaticVariable {
    Die die;
    bool is_local = false;
  };

  // `line_section` is all of .debug_line.
  Unit(const Die& root, std::span<const uint8_t> line_section, MappedFiles& mapped_files)
      : root_(root), line_section_(line_section), mapped_files_(mapped_files) {}

  SourcePosition position_at(ElfAddress address);
  SourcePosition definition_of(const Die& die);
  // The statements of the files whose path ends with `file`, by address.
  std::vector<LineRow> statements_in(std::string_view file);

  Die function_at(ElfAddress address);
  std::vector<InlinedCall> inlined_at(ElfAddress address);  // innermost first
  InlinedCall call_of(const Die& inlined_copy);
  Die instance_at(ElfAddress address);  // the innermost inlined copy, or else the function
  std::optional<StaticVariable> variable_at(ElfAddress address);
  // A function or an extern variable, which may be defined elsewhere.
  Die declaration(std::string_view symbol);
  const std::vector<Die>& inlined_functions() { return contents().inlined_functions; }
  bool is_c_family();
  bool has_types() { return contents().has_types; }

 private:
  struct Contents {
    RangeIndex<Die> functions;
    std::map<ElfAddress, StaticVariable> variables;
    std::vector<Die> declarations;
    std::vector<Die> inlined_functions;
    bool has_types = false;
  };
  struct InlinedCopy {
    Die die;
    std::optional<size_t> parent;
    std::optional<InlinedCall> call;
  };
  struct InlineTree {
    std::vector<InlinedCopy> copies;
    RangeIndex<size_t> innermost;
  };
  class Collector;

  Die tree();
  Contents& contents();
  InlineTree& inline_tree(const Die& function);
  std::vector<LineRow> line_rows() const;
  const SourcePath* path(const Die& owner, uint64_t index);
  SourcePosition position(const Die& die, unsigned file_attribute, unsigned line_attribute);

  Die root_;
  std::span<const uint8_t> line_section_;
  MappedFiles& mapped_files_;
  std::optional<RangeIndex<std::pair<uint32_t, uint32_t>>> lines_;  // file and line
  std::optional<Contents> contents_;
  std::optional<std::unordered_map<std::string_view, Die>> declarations_;
  std::unordered_map<const void*, InlineTree> inline_trees_;
  std::unordered_map<const char*, SourcePath> paths_;
};

}  // namespace ripwalk::symbols
