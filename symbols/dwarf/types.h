// From DWARF's types to the model's, which are trees of bounded size.
#pragma once

#include <string>
#include <unordered_map>

#include "model/program.h"
#include "symbols/dwarf/die.h"

namespace ripwalk::symbols {

class TypeReader {
 public:
  // An absent entry is void.
  const Type& read(const Die& type);

  // Adds the types that its pointers lead to, however far, unless an earlier call has added them.
  void add_new_pointees(const Type& type, std::vector<Pointee>& into);

 private:
  class Tree;

  std::string pointee_id(const Die& pointee, int depth);

  std::unordered_map<const void*, Type> types_;
  std::unordered_map<const void*, std::string> ids_;
  std::unordered_map<std::string, Die> pointees_;  // by id; absent once it has been added
  size_t added_ = 0;
};

// Without typedefs and qualifiers.
Die underlying_type(Die type);
uint64_t size_of(const Die& type);  // 0 if it isn't known
// The base classes and the members that take room in an object.
std::vector<Die> data_members(const Die& aggregate);
std::optional<uint64_t> member_offset(const Die& member);  // none for a virtual base

}  // namespace ripwalk::symbols
