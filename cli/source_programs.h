// Builds a program that the user names by its source file.
#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace ripwalk::cli {

// What it builds lasts as long as it does.
class SourcePrograms {
 public:
  SourcePrograms() = default;
  SourcePrograms(const SourcePrograms&) = delete;
  ~SourcePrograms();

  // The path of the program, after printing and running the command that builds it. Any other name
  // than that of a C, C++ or assembly source comes back as it is. Throws an Error if the build
  // fails.
  std::string program_for(const std::string& name);

 private:
  std::filesystem::path new_folder();

  std::filesystem::path root_;  // empty until something is built
  std::map<std::string, std::string> built_;
};

}  // namespace ripwalk::cli
