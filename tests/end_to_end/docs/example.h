// A command in a `console` block of the docs, with the output shown under it.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace ripwalk::testing {

struct Example {
  std::string command;
  std::vector<std::string> shown;

  int status() const;
  // The output may have more lines, and may differ in what differs between machines.
  std::optional<std::string> first_line_missing_from(const std::string& output) const;
};

std::vector<Example> examples_in(const std::string& page);

}  // namespace ripwalk::testing
