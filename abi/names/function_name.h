// A demangled or typed function name, taken apart so that the two can be compared.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "abi/names/type_spelling.h"

namespace ripwalk::abi {

class FunctionName {
 public:
  explicit FunctionName(std::string_view text);

  // Whatever this name leaves out may be anything in the other.
  Match match(const FunctionName& full, Architecture architecture) const;
  // Text that every matching symbol holds, mangled or not: it spares demangling the others.
  std::string_view mangled_hint() const;
  // "vector::size" for the last 2 parts of "std::vector<int>::size() const".
  std::string last_parts(size_t count) const;
  // "ns::f<int>" for "int ns::f<int>(long)".
  const std::string& qualified_name() const { return qualified_name_; }
  const std::optional<std::string>& parameters() const { return parameters_; }
  size_t part_count() const { return parts_.size(); }

 private:
  struct Part {
    std::string name;
    std::string template_arguments;

    Match match(const Part& full, Architecture architecture) const;
  };

  // Gives the length of the result type.
  size_t split_scopes(std::string_view text);
  void add_part(std::string_view name, std::string_view template_arguments);

  std::string qualified_name_;
  std::vector<Part> parts_;
  std::optional<std::string> parameters_;
  bool is_const_ = false;
  bool is_rooted_ = false;  // "::f"
};

}  // namespace ripwalk::abi
