#include "analysis/values/expression.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "analysis/values/containers.h"
#include "analysis/values/frame_view.h"
#include "model/error.h"
#include "model/parsing.h"

namespace ripwalk::analysis {
namespace {

// Calls visit(local) until it gives true. The frames of system libraries come last, so that their
// names don't hide the program's after a crash in one.
void visit_locals(const Position& position, const MemoryReader& memory, const auto& visit) {
  const std::vector<FrameView> frames =
      FrameView::all_of(*position.thread, position.site(), memory, SIZE_MAX);
  for (const bool is_system : {false, true})
    for (const FrameView& frame : frames)
      for (const LocalValue& local : frame.locals())
        if (local.is_system == is_system && visit(local.value)) return;
}

std::optional<Value> variable_named(std::string_view name, const Position& position,
                                    const MemoryReader& memory) {
  std::optional<Value> found;
  visit_locals(position, memory, [&](const Value& local) {
    if (local.name == name) found = local;
    return found.has_value();
  });
  if (found) return found;

  const ProcessState& process = *position.thread->process;
  const Module* const here = process.module_at(position.frame.rip);
  const Function* const function = position.site().function;
  const bool is_own = here && function && !function->is_system && !function->src.empty();
  const Module* const preferred = is_own ? here : process.executable();
  const Global* const global =
      process.image->global_named(name, preferred ? preferred->range : AddressRange{});
  if (!global) return std::nullopt;
  return Value::in_memory(std::string(name), global->type, global->address);
}

bool is_reference(const Type& type) {
  return type.kind == TypeKind::pointer && type.name.ends_with('&');
}

class Parser {
 public:
  Parser(std::string_view text, const Position& position, const MemoryReader& memory)
      : text_(text),
        rest_(text),
        position_(position),
        memory_(memory),
        types_(*position.thread->process->types) {}

  std::optional<Value> parse() {
    std::optional<Value> value = unary(0);
    if (!value) return value;
    if (take(""); !rest_.empty()) refuse();
    value->name = text_;
    return value;
  }

 private:
  [[noreturn]] void refuse() const {
    throw Error(
        fmt::format("'{}' is no place; write one with names, '.', '->', '*' and '[N]'", text_));
  }
  [[noreturn]] void fail(const Value& value, std::string_view problem) const {
    throw Error(fmt::format("'{}' leads nowhere at step {}: {} {}", text_, position_.step,
                            value.name, problem));
  }

  bool take(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size()));
    return take_prefix(rest_, token);
  }

  std::string_view take_name() {
    take("");
    const std::string_view name = rest_.substr(0, rest_.find_first_of(" .-*[](),"));
    rest_.remove_prefix(name.size());
    return name;
  }

  int64_t take_index() {
    const bool is_negative = take("-");
    take("");
    const std::optional<uint64_t> index = take_number(rest_);
    if (!index) refuse();
    return static_cast<int64_t>(is_negative ? -*index : *index);
  }

  // It goes by what has been read of the text, and a reference by what it refers to.
  Value named(Value value, std::string_view from) const {
    value.name = from.substr(0, from.size() - rest_.size());
    return is_reference(*value.type) && !value.is_optimised_out() ? pointee(value, 0) : value;
  }

  std::optional<Value> unary(int depth) {
    constexpr int most_nesting = 64;
    if (depth == most_nesting) refuse();
    const std::string_view from = rest_;
    if (take("*")) {
      const std::optional<Value> pointer = unary(depth + 1);
      return pointer ? std::optional(named(element(*pointer, 0), from)) : pointer;
    }

    const bool has_brackets = take("(");
    std::optional<Value> value =
        has_brackets ? unary(depth + 1) : variable_named(take_name(), position_, memory_);
    if (value && has_brackets && !take(")")) refuse();
    while (value) {
      value = named(*value, from);
      if (take("->") || take("."))
        value = member(value->type->kind == TypeKind::structure ? *value : element(*value, 0));
      else if (take("[") || take("("))
        value = subscript(*value);
      else
        break;
    }
    return value;
  }

  Value member(const Value& whole) {
    const std::string_view name = take_name();
    const std::vector<Field>& fields = whole.type->fields;
    if (name.empty()) refuse();
    if (whole.type->kind != TypeKind::structure) fail(whole, "is no structure");
    if (const auto field = std::ranges::find(fields, name, &Field::name); field != fields.end())
      return whole.member(*field);

    constexpr size_t most_names = 12;
    std::vector<std::string_view> names;
    for (const Field& field : fields)
      if (names.size() < most_names) names.push_back(field.name);
    fail(whole, fmt::format("has no member '{}'{}{}", name, names.empty() ? "" : "; it has ",
                            fmt::join(names, ", ")));
  }

  // Fortran lists the subscripts of one element in one pair of brackets, the outermost last.
  Value subscript(Value value) {
    std::vector<int64_t> indices;
    for (bool has_more = true; has_more; has_more = take(",") || take("[")) {
      indices.push_back(take_index());
      if (!take("]") && !take(")") && !rest_.starts_with(',')) refuse();
    }
    if (value.type->is_column_major) std::ranges::reverse(indices);
    for (const int64_t index : indices) value = element(value, index);
    return value;
  }

  Value element(const Value& whole, int64_t index) const {
    const Type& type = *whole.type;
    const auto require_within = [&](uint64_t position, uint64_t count) {
      if (position >= count)
        fail(whole, fmt::format("has {} elements, and none is [{}]", count, index));
    };
    if (const auto elements = elements_of(whole, memory_, types_)) {
      require_within(index, elements->count);
      return Value::in_memory(whole.name, *elements->type,
                              elements->start + index * elements->type->size);
    }
    if (type.kind != TypeKind::array || type.fields.empty()) return pointee(whole, index);

    const Type& inner = type.fields[0].type;
    const uint64_t position = static_cast<uint64_t>(index) - type.first_index;
    if (type.size > 0 && inner.size > 0) require_within(position, type.size / inner.size);
    return whole.slice(whole.name, inner, position * inner.size);
  }

  Value pointee(const Value& pointer, int64_t index) const {
    if (pointer.type->kind != TypeKind::pointer) fail(pointer, "is no pointer or array");
    if (pointer.is_optimised_out()) fail(pointer, "is optimised out");
    const std::optional<uint64_t> address = pointer.number(memory_);
    if (!address) fail(pointer, "is unknown");
    if (*address == 0) fail(pointer, "is a null pointer");
    const Type* const type = types_.pointee_of(*pointer.type);
    if (!type)
      fail(pointer,
           fmt::format("points to no type that the trace describes; it holds {:#x}", *address));
    return Value::in_memory(pointer.name, *type, {*address + index * type->size});
  }

  std::string_view text_;
  std::string_view rest_;
  const Position& position_;
  const MemoryReader& memory_;
  const PointeeTable& types_;
};

}  // namespace

std::optional<Value> find_value(std::string_view text, const Position& position,
                                const MemoryReader& memory) {
  return Parser(text, position, memory).parse();
}

bool has_value(std::string_view text, const Position& position, const MemoryReader& memory) try {
  const std::optional<Value> value = find_value(text, position, memory);
  return value && !value->is_optimised_out();
} catch (const Error&) {
  return false;
}

std::string variable_examples(const Position& position) {
  constexpr size_t most_names = 12;
  std::vector<std::string> names;
  visit_locals(position, position.thread->process->memory, [&](const Value& local) {
    if (std::ranges::count(names, local.name) == 0) names.push_back(local.name);
    return names.size() == most_names;
  });
  return fmt::format("a variable{}{}", names.empty() ? "" : " such as ", fmt::join(names, ", "));
}

}  // namespace ripwalk::analysis
