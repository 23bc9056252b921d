// Where things are, and files that last as long as a test.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ripwalk::testing {

std::string ripwalk_path();
std::string fixture(std::string_view name);      // a built one: "walkthroughs/call"
std::string source_path(std::string_view name);  // "docs/format.md"
std::string build_path(std::string_view name);

// Throws if the file can't be read.
std::string read_file(const std::string& path);
void write_file(const std::string& path, std::string_view content);
bool file_exists(const std::string& path);
std::vector<std::string> lines_of(std::string_view text);

// Removed, with all in it, at the end of its scope.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  ~TempFolder();

  const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ + '/' + std::string(name); }

 private:
  std::string path_;
};

}  // namespace ripwalk::testing
