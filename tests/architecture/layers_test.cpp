// Holds the sources to the layers of docs/architecture.md.
#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "tests/support/files.h"

namespace ripwalk::testing {
namespace {

using Layers = std::set<std::string>;

const std::map<std::string, Layers> uses = {
    {"model", {}},
    {"x86", {"model"}},
    {"abi", {"model"}},
    {"attach", {"model"}},
    {"symbols", {"model", "x86", "abi"}},
    {"tracer", {"model", "x86", "abi", "attach", "symbols"}},
    {"trace", {"model", "x86"}},
    {"analysis", {"model", "x86", "abi", "trace"}},
    {"output", {"model", "x86", "abi", "trace", "analysis"}},
    {"replay", {"model", "symbols", "trace", "analysis"}},
    {"cli",
     {"model", "x86", "abi", "attach", "symbols", "tracer", "trace", "analysis", "output",
      "replay"}},
};

// Text that only one layer may hold.
const std::map<std::string, std::string> owners = {
    {"<Zydis/", "x86"},         {"<sys/ptrace.h>", "attach"}, {"waitpid(", "attach"},
    {"waitid(", "attach"},      {"<libelf.h>", "symbols"},    {"<gelf.h>", "symbols"},
    {"<elfutils/", "symbols"},  {"<libunwind", "symbols"},    {"<xbyak/", "tracer"},
    {"<simdjson", "trace"},     {"<zstd", "trace"},           {"<CLI/", "cli"},
    {"<libiberty/", "symbols"}, {"<lzma.h>", "symbols"},
};

struct Line {
  std::string layer;
  std::string file;
  std::string text;
};

std::vector<Line> all_lines() {
  std::vector<Line> lines;
  for (const auto& [layer, used] : uses) {
    for (const auto& file : std::filesystem::recursive_directory_iterator(source_path(layer))) {
      if (file.path().extension() != ".h" && file.path().extension() != ".cpp") continue;
      for (const std::string& text : lines_of(read_file(file.path())))
        lines.push_back({layer, file.path(), text.substr(0, text.find("//"))});
    }
  }
  return lines;
}

TEST(Layers, IncludeOnlyTheLayersTheyUse) {
  const std::string include = "#include \"";
  int checked = 0;
  for (const auto& [layer, file, text] : all_lines()) {
    if (!text.starts_with(include)) continue;
    const std::string folder = text.substr(include.size(), text.find('/') - include.size());
    EXPECT_TRUE(folder == layer || folder == "generated" || uses.at(layer).contains(folder))
        << file << ": " << text;
    ++checked;
  }
  EXPECT_GT(checked, 0);
}

TEST(Layers, EachLibraryBelongsToOne) {
  for (const auto& [layer, file, text] : all_lines()) {
    for (const auto& [mark, owner] : owners)
      EXPECT_TRUE(layer == owner || text.find(mark) == text.npos) << file << ": " << text;
  }
}

}  // namespace
}  // namespace ripwalk::testing
