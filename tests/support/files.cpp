#include "tests/support/files.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "model/error.h"

namespace ripwalk::testing {

std::string build_path(std::string_view name) { return RIPWALK_BUILD_DIR "/" + std::string(name); }
std::string ripwalk_path() { return build_path("ripwalk"); }
std::string fixture(std::string_view name) { return build_path("fixtures/").append(name); }

std::string source_path(std::string_view name) {
  return RIPWALK_SOURCE_DIR "/" + std::string(name);
}

std::string read_file(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw_errno("can't read " + path);
  std::ostringstream content;
  content << file.rdbuf();
  return std::move(content).str();
}

void write_file(const std::string& path, std::string_view content) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << content << std::flush)) throw_errno("can't write " + path);
}

bool file_exists(const std::string& path) { return std::filesystem::exists(path); }

std::vector<std::string> lines_of(std::string_view text) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    lines.emplace_back(line);
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return lines;
}

TempFolder::TempFolder() : path_(std::filesystem::temp_directory_path() / "ripwalk-test-XXXXXX") {
  if (!mkdtemp(path_.data())) throw_errno("can't make " + path_);
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace ripwalk::testing
