#include "output/text/value_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/values/containers.h"
#include "output/text/terminal.h"
#include "output/text/values.h"

namespace ripwalk::output {
namespace {

using analysis::Value;
using Kind = Storage::Kind;

constexpr size_t longest_list = 64;
constexpr uint64_t most_bytes = 256;
constexpr int most_nesting = 4;  // a vector may hold itself

class ValueWriter {
 public:
  ValueWriter(const MemoryReader& memory, NamingContext viewpoint)
      : memory_(memory), viewpoint_(viewpoint) {}

  void append(const Value& value, int depth) {
    const Type& type = *value.type;
    if (value.is_optimised_out()) {
      text += "optimised out";
    } else if (const auto elements = elements_of(value); elements && depth < most_nesting) {
      append(*elements, depth);
    } else if (type.kind == TypeKind::structure && !type.fields.empty()) {
      append_list(type.fields.size(), [&](size_t i) {
        append_safe(text, type.fields[i].name);
        text += '=';
        append(value.member(type.fields[i]), depth);
      });
    } else if (type.kind == TypeKind::array && !type.fields.empty() && !value.address()) {
      const Type& element = type.fields[0].type;
      append_list(type.size / std::max<uint64_t>(element.size, 1),
                  [&](size_t i) { append(value.slice("", element, i * element.size), depth); });
    } else {
      append_typed(text, type, value.read(memory_, most_bytes), viewpoint_);
    }
  }

  std::string text;

 private:
  std::optional<analysis::Elements> elements_of(const Value& value) const {
    if (!viewpoint_.thread) return std::nullopt;
    return analysis::elements_of(value, memory_, *viewpoint_.thread->process->types);
  }

  void append_list(uint64_t count, const auto& append_one) {
    const size_t start = (text += '{').size();
    for (uint64_t i = 0; i < count; ++i) {
      if (i > 0) text += ", ";
      if (text.size() - start > longest_list) {
        text += "…";
        break;
      }
      append_one(i);
    }
    text += '}';
  }

  void append(const analysis::Elements& elements, int depth) {
    const Type& type = *elements.type;
    if (!elements.is_text || type.size != 1)
      return append_list(elements.count, [&](size_t i) {
        append(Value::in_memory("", type, elements.start + i * type.size), depth + 1);
      });
    std::vector<uint8_t> bytes(std::min<uint64_t>(elements.count, most_bytes));
    bytes.resize(memory_.read(elements.start, bytes));
    const std::string_view shown = first_characters(as_text(bytes), longest_list);
    text += bytes.empty() && elements.count > 0 ? "?" : quoted(shown);
    if (!bytes.empty() && shown.size() < elements.count) text += "…";
  }

  const MemoryReader& memory_;
  NamingContext viewpoint_;
};

}  // namespace

std::string value_text(const Value& value, const MemoryReader& memory, NamingContext viewpoint) {
  ValueWriter writer(memory, viewpoint);
  writer.append(value, 0);
  return std::move(writer.text);
}

std::string home_text(const Value& value) {
  if (const std::optional<Address> address = value.address())
    return fmt::format("at {:#x}", address->value);
  std::vector<std::string_view> registers;
  bool is_computed = false;
  for (const Value::Part& part : value.parts) {
    if (part.kind == Kind::reg) registers.push_back(part.sources[0].place.name);
    if (part.kind == Kind::memory) registers.emplace_back("memory");
    is_computed |= part.kind == Kind::value;
  }
  if (registers.empty()) return is_computed ? "computed" : "";
  return fmt::format("in {}", fmt::join(registers, " and "));
}

}  // namespace ripwalk::output
