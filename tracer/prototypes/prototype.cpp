#include "tracer/prototypes/prototype.h"

#include "tracer/prototypes/c_library.h"
#include "tracer/prototypes/cxx_name.h"

namespace ripwalk::tracer {

std::optional<Prototype> find_prototype(std::string_view name, Architecture architecture) {
  name = name.substr(0, name.find('@'));
  return name.find('(') == name.npos ? find_c_prototype(name, architecture)
                                     : parse_cxx_prototype(name, architecture);
}

}  // namespace ripwalk::tracer
