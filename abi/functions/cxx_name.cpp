#include "abi/functions/cxx_name.h"

#include <algorithm>
#include <string>

#include "abi/functions/c_library.h"
#include "abi/functions/words.h"
#include "abi/names/function_name.h"

namespace ripwalk::abi {
namespace {

using enum ArgumentType;

// "std::ostream::operator<<(int)" is the function "operator<<" of the scope "std::ostream".
struct CxxName {
  std::string scope;     // without template arguments
  std::string function;  // without spaces
  std::vector<std::string_view> parameters;
};

bool is_among(std::string_view word, std::string_view words) {
  return std::ranges::count(words_of(words), word) != 0;
}

std::vector<std::string_view> split_parameters(std::string_view list) {
  std::vector<std::string_view> parameters;
  int depth = 0;
  for (size_t start = 0, at = 0; start < list.size(); ++at) {
    if (at == list.size() || (depth == 0 && list[at] == ',')) {
      parameters.push_back(list.substr(start, at - start));
      start = at + 2;
    } else {
      depth += (list[at] == '<' || list[at] == '(') - (list[at] == '>' || list[at] == ')');
    }
  }
  return parameters;
}

std::string plain_name(const FunctionName& name) { return name.last_parts(name.part_count()); }

// It points into `name`.
std::optional<CxxName> parse(const FunctionName& name) {
  if (!name.parameters()) return std::nullopt;
  const std::string function = name.last_parts(1);
  std::string scope = plain_name(name);
  scope.resize(name.part_count() > 1 ? scope.size() - function.size() - 2 : 0);
  return CxxName{scope, function, split_parameters(*name.parameters())};
}

// None for what may not travel in one register, such as an object.
std::optional<ArgumentType> type_of(std::string_view type, Architecture architecture) {
  if (type == "char const*") return string;
  if (type.ends_with('*') || type.ends_with('&') || type.find("(*)") != type.npos) return pointer;
  if (is_among(type, "char bool") || type.ends_with("signed char")) return character;
  if (is_among(type, "int short wchar_t std::_Ios_Openmode std::_Ios_Iostate") ||
      type == "unsigned short")
    return int32;
  if (type == "unsigned int") return architecture == Architecture::x86_32 ? size : int32;
  if (type == "long") return long_type(architecture);
  if (type == "unsigned long" || type == "std::align_val_t") return size;
  if (type.ends_with("long long")) return int64;
  if (type == "float") return float32;
  if (type == "double") return float64;
  return std::nullopt;
}

bool is_stream(std::string_view scope) {
  return is_among(scope, "std::ostream std::istream std::basic_ostream std::basic_istream");
}

bool is_string(std::string_view scope) { return is_among(scope, "std::string std::basic_string"); }

bool makes_or_destroys(const CxxName& name) {
  // In a namespace, a function can have the name of its scope too; the standard library has none.
  return name.function.starts_with('~') ||
         (name.scope.starts_with("std::") && name.scope.ends_with("::" + name.function));
}

// The result, and `this` if there is one.
std::optional<Prototype> outline_of(const CxxName& name) {
  const std::string& function = name.function;
  const bool shifts = is_among(function, "operator<< operator>>");
  if (function.starts_with("operatornew")) return Prototype{{}, pointer};
  if (function.starts_with("operatordelete")) return Prototype{};
  if (makes_or_destroys(name)) return Prototype{{pointer}};
  if (is_stream(name.scope) &&
      (shifts || is_among(function, "put write flush read getline ignore _M_insert _M_extract")))
    return Prototype{{pointer}, pointer};
  if (is_string(name.scope)) {
    if (is_among(function, "size length capacity find rfind find_first_of find_last_of"))
      return Prototype{{pointer}, size};
    if (is_among(function, "c_str data")) return Prototype{{pointer}, string};
    if (is_among(function, "compare")) return Prototype{{pointer}, int32};
    if (is_among(function, "append assign at operator+= operator= operator[] _M_append _M_create"))
      return Prototype{{pointer}, pointer};
    if (is_among(function, "push_back clear reserve resize swap _M_assign _M_dispose"))
      return Prototype{{pointer}};
  }
  if (name.scope != "std") return std::nullopt;
  if (function.starts_with("__throw_") || function == "terminate") return Prototype{};
  const bool streams =
      !name.parameters.empty() && name.parameters[0].ends_with('&') &&
      is_stream(
          plain_name(FunctionName(name.parameters[0].substr(0, name.parameters[0].size() - 1))));
  if (streams && (shifts || is_among(function, "endl flush ws getline __ostream_insert")))
    return Prototype{{}, pointer};
  return std::nullopt;
}

}  // namespace

std::optional<Prototype> parse_cxx_prototype(std::string_view name, Architecture architecture) {
  const FunctionName function(name);
  const std::optional<CxxName> parsed = parse(function);
  std::optional<Prototype> prototype = parsed ? outline_of(*parsed) : std::nullopt;
  if (!prototype) return std::nullopt;
  std::vector<ArgumentType>& types = prototype->parameters;
  for (const std::string_view parameter : parsed->parameters) {
    const std::optional<ArgumentType> type = type_of(parameter, architecture);
    if (!type) break;
    // Text that is given with its length needn't end with a 0.
    if (!types.empty() && types.back() == string &&
        (type == size || type == long_type(architecture)))
      types.back() = pointer;
    types.push_back(*type);
  }
  return prototype;
}

}  // namespace ripwalk::abi
