#include "abi/functions/prototype.h"

#include "abi/functions/c_library.h"
#include "abi/functions/cxx_name.h"

namespace ripwalk::abi {

std::optional<Prototype> find_prototype(std::string_view name, Architecture architecture) {
  name = name.substr(0, name.find('@'));
  return name.find('(') == name.npos ? find_c_prototype(name, architecture)
                                     : parse_cxx_prototype(name, architecture);
}

}  // namespace ripwalk::abi
