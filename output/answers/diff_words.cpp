#include "output/answers/diff_words.h"

#include <fmt/format.h>
#include <unistd.h>

#include "model/counts.h"
#include "output/text/calls.h"
#include "output/text/names.h"

namespace ripwalk::output {
namespace {

using namespace analysis::diff;

struct NoiseWords {
  std::string_view name;
  std::string_view description;
};

constexpr std::array<NoiseWords, noise_count> noise_words = {{
    {"leftover", "leftovers in unset memory or registers"},
    {"layout", "where memory is placed (ASLR, the size of argv and the environment)"},
    {"canary", "the stack canary"},
    {"pointer_guard", "the pointer guard"},
    {"file_identity", "inode numbers and file times"},
    {"system_state", "the state of the system (/proc, free memory and disk)"},
    {"processor", "which CPU ran it"},
    {"process_id", "process and thread ids"},
    {"clock", "clocks"},
    {"random", "random bytes"},
}};

std::string text_of(std::monostate /*none*/) { return "nothing"; }
std::string text_of(const TypedWord& word) { return argument_text({word.bits, word.type}); }
std::string text_of(const Site* site) { return site->assembly; }

std::string text_of(const Number& number) {
  const bool is_letter = number.size == 1 && number.bits >= ' ' && number.bits <= '~';
  if (number.type != TypeKind::unknown || is_letter)
    return typed_text({"", is_letter ? TypeKind::character : number.type, number.size},
                      Datum{number.bits}.bytes(number.size));
  std::string text;
  append_number(text, number.bits, number.size, radix_of(number.mnemonic), {});
  return text;
}

std::string text_of(const SymbolOffset& place) {
  return (place.is_variable ? "&" : "") + place.name +
         (place.offset == 0 ? "" : fmt::format("+{:#x}", place.offset));
}

std::string text_of(const Pointer& pointer) {
  const std::string note =
      pointer.local.empty() ? std::string(name_of(pointer.kind)) : "in " + pointer.local;
  return fmt::format("{:#x}{}", pointer.address.value, note.empty() ? "" : " (" + note + ')');
}

std::string text_of(const Flags& flags) {
  std::string text;
  append_flags(text, flags.values, flags.which);
  return text;
}

std::string text_of(const Excerpt& excerpt) {
  const std::vector<uint8_t> bytes(excerpt.bytes.begin(), excerpt.bytes.end());
  return (excerpt.skips_start ? "…" : "") +
         (excerpt.is_text ? output::quoted(excerpt.bytes) : bytes_text(bytes)) +
         (excerpt.goes_on ? "…" : "");
}

std::string text_of(const StreamSize& stream) {
  return counted(stream.size, stream.is_second ? "other byte" : "byte");
}

std::string place_text(const std::string& loc, uint64_t address) {
  return loc.empty() ? fmt::format("{:#x}", address) : loc;
}

std::string process_text(ProcessNumber process) {
  return process == first_process ? "the program" : named(process);
}

}  // namespace

std::string_view name_of(Level level) {
  return std::array{"control", "address", "data", "calls"}[static_cast<size_t>(level)];
}

std::string_view name_of(Noise noise) { return noise_words[static_cast<size_t>(noise)].name; }

std::string_view description_of(Noise noise) {
  return noise_words[static_cast<size_t>(noise)].description;
}

std::string spelled(const Value& value) {
  return std::visit([](const auto& one) { return text_of(one); }, value);
}

std::string spelled(const NamedValue& one) {
  const bool is_unread = std::holds_alternative<std::monostate>(one.value);
  return one.name + (one.name.empty() ? "" : "=") + (is_unread ? "…" : spelled(one.value));
}

std::string spelled(const Action& action) {
  const std::string call = spelled_call(action.name, action.arguments);
  switch (action.kind) {
    using enum Action::Kind;
    case takes_branch: return "taken";
    case falls_through: return "not taken";
    case runs_instruction: return "runs it";
    case repeats: return counted(action.number, "iteration");
    case goes_on: return "goes on at " + place_text(action.name, action.number);
    case makes_system_call: return "calls " + (action.name.empty() ? "nothing" : action.name);
    case ends: return "ends";
    case lacks_thread: return "has no such thread";
    case gets_signal: return "gets " + action.name;
    case forks: return "forks";
    case executes: return "executes " + action.name;
    case is_traced_again: return "is traced again";
    case is_traced_from: return "is traced from " + place_text(action.name, action.number);
    case calls: return "calls " + call;
    case returns: return "returns from " + call;
    case jumps_out: return "leaves " + call + " by a jump";
    case is_called_back: break;
  }
  return "is called back by " + call;
}

std::string spelled(const Source& source) {
  switch (source.kind) {
    using enum Source::Kind;
    case call: return spelled_call(source.name);
    case paths: return "the different paths taken";
    case argv: return fmt::format("argv[{}]", source.number);
    case environment: return "the environment";
    case instruction: return source.name;
    case changed_instruction: return "the changed instruction";
    case initial_register: return source.name + " as it was when tracing began";
    case untraced_write: break;
  }
  return (source.name.empty() ? spelled(source.address) : source.name) +
         ", which untraced code set,";
}

// A demangled name has parentheses of its own, with the parameters' types.
std::string spelled_call(std::string_view name, const std::vector<NamedValue>& arguments) {
  if (arguments.empty() && name.find('(') != std::string_view::npos) return std::string(name);
  std::string list;
  for (const NamedValue& argument : arguments)
    list += (list.empty() ? "" : ", ") + spelled(argument);
  return fmt::format("{}({})", name.substr(0, name.rfind('(')), list);
}

std::string loc_of(const StepLocation& location) {
  return location.site ? place_text(location.loc, location.site->rip.value) : location.loc;
}

SpelledPair spelled(const ValuePair& pair) {
  // By role. They stand in for a missing name, and {} is the number.
  constexpr std::array words = {"memory", "flags",  "instruction", "read",     "written",
                                "reads",  "writes", "argument {}", "result",   "text",
                                "data",   "input",  "output",      "argv[{}]", "value"};
  const char* const word = words.at(static_cast<size_t>(pair.role));
  return {pair.name.empty() ? fmt::format(fmt::runtime(word), pair.number) : pair.name,
          {spelled(pair.values[0]), spelled(pair.values[1])}};
}

SpelledPair spelled(const DifferingEnd& end) {
  const auto text = [](const ExitStatus& status) {
    return status.code ? fmt::format("exit status {}", *status.code) : "killed by " + status.signal;
  };
  return {process_text(end.process), {text(end.statuses[0]), text(end.statuses[1])}};
}

SpelledPair spelled(const DifferingOutput& output) {
  return {stream_name(output.descriptor) +
              (output.process == first_process ? "" : " of " + process_text(output.process)),
          {spelled(output.bytes[0]), spelled(output.bytes[1])}};
}

std::string stream_name(uint64_t descriptor) {
  return descriptor == STDOUT_FILENO   ? "standard output"
         : descriptor == STDERR_FILENO ? "standard error"
                                       : fmt::format("descriptor {}", descriptor);
}

}  // namespace ripwalk::output
