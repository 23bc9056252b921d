// The text of source lines.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/program.h"

namespace ripwalk::symbols {

struct SourcePath {
  std::string shown;  // as the compiler was given it
  std::string full;
};

struct SourcePosition {
  const SourcePath* file = nullptr;
  uint64_t line = 0;

  bool is_known() const { return file && line != 0; }
  std::string text() const { return is_known() ? file->shown + ':' + std::to_string(line) : ""; }
};

class SourceFiles {
 public:
  explicit SourceFiles(std::string root) : root_(std::move(root)) {}

  // Null if the file can't be read or has no such line.
  const SourceLine* line(SourcePosition position);

 private:
  struct File {
    std::string text;
    std::vector<std::string_view> lines;
  };

  const File& file(const std::string& path);

  std::string root_;
  std::unordered_map<std::string, File> files_;
  std::map<std::pair<const File*, std::string>, SourceLine> lines_;
};

}  // namespace ripwalk::symbols
