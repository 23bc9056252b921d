#include "analysis/values/containers.h"

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace ripwalk::analysis {
namespace {

using Path = std::initializer_list<std::string_view>;

// Each library's members, by the names that lead to them.
const Path gnu_first = {"_M_impl", "_M_start"};
const Path gnu_end = {"_M_impl", "_M_finish"};
const Path gnu_text = {"_M_dataplus", "_M_p"};
const Path gnu_length = {"_M_string_length"};
const Path llvm_first = {"__begin_"};
const Path llvm_end = {"__end_"};
const Path llvm_text = {"__r_", "__value_", "__l", "__data_"};
const Path llvm_length = {"__r_", "__value_", "__l", "__size_"};

struct Member {
  const Type* type = nullptr;
  uint64_t offset = 0;
};

Member member_at(const Type& whole, Path path) {
  Member member{&whole};
  for (const std::string_view name : path) {
    const auto field = std::ranges::find(member.type->fields, name, &Field::name);
    if (field == member.type->fields.end()) return {};
    member = {&field->type, member.offset + field->offset};
  }
  return member;
}

bool has_pointer(const Type& whole, Path path) {
  const Type* const type = member_at(whole, path).type;
  return type && type->kind == TypeKind::pointer;
}

}  // namespace

bool is_container(const Type& type) {
  if (type.kind != TypeKind::structure) return false;
  // A deque and a vector<bool> have the same names for members of other types.
  return has_pointer(type, gnu_first) ||
         (has_pointer(type, gnu_text) && member_at(type, gnu_length).type) ||
         (has_pointer(type, llvm_first) && has_pointer(type, llvm_end) &&
          !member_at(type, {"__first_"}).type) ||
         has_pointer(type, llvm_text);
}

std::optional<Elements> elements_of(const Value& container, const MemoryReader& memory,
                                    const PointeeTable& types) {
  constexpr uint64_t most_elements = uint64_t{1} << 36;
  const Type& whole = *container.type;
  if (!is_container(whole)) return std::nullopt;
  const auto number_at = [&](Path path) {
    const Member member = member_at(whole, path);
    return member.type ? container.slice("", *member.type, member.offset).number(memory)
                       : std::nullopt;
  };

  const bool is_gnu = has_pointer(whole, gnu_first) || has_pointer(whole, gnu_text);
  const bool is_text = has_pointer(whole, is_gnu ? gnu_text : llvm_text);
  const Path first = is_text ? (is_gnu ? gnu_text : llvm_text) : is_gnu ? gnu_first : llvm_first;
  const Type* const element = types.pointee_of(*member_at(whole, first).type);
  if (!element) return std::nullopt;

  // libc++ keeps a short string in the object, after a byte that holds twice its length.
  if (is_text && !is_gnu) {
    const std::vector<uint8_t> flag = container.read(memory, 1);
    if (flag.empty()) return std::nullopt;
    if (flag[0] % 2 == 0 && container.address() && flag[0] / 2U < whole.size)
      return Elements{element, *container.address() + element->size, flag[0] / 2U, true};
  }

  const std::optional<uint64_t> start = number_at(first);
  const std::optional<uint64_t> limit = number_at(is_text  ? (is_gnu ? gnu_length : llvm_length)
                                                  : is_gnu ? gnu_end
                                                           : llvm_end);
  if (!start || !limit || (!is_text && (*limit - *start) % element->size != 0)) return std::nullopt;
  const uint64_t count = is_text ? *limit : (*limit - *start) / element->size;
  if (count > most_elements || (count > 0 && *start < page_size)) return std::nullopt;
  return Elements{element, {*start}, count, is_text};
}

}  // namespace ripwalk::analysis
