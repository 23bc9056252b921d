#include "tracer/record/call_reader.h"

#include <bit>
#include <cstring>

#include "tracer/argument.h"
#include "tracer/process.h"

namespace ripwalk::tracer {
namespace {

constexpr size_t max_constant_length = 256;
constexpr std::array integer_registers = {Register::rdi, Register::rsi, Register::rdx,
                                          Register::rcx, Register::r8,  Register::r9};
constexpr size_t floating_register_count = 8;

bool is_floating(ArgumentType type) {
  return type == ArgumentType::float32 || type == ArgumentType::float64;
}

uint64_t low_word(std::span<const uint8_t> vector) {
  uint64_t word = 0;
  std::memcpy(&word, vector.data(), sizeof word);
  return word;
}

// Takes arguments from where the psABI puts them. The 64-bit stack is left alone, since a burst may
// have changed it since; 32-bit code is only ever stepped.
class ArgumentCursor {
 public:
  ArgumentCursor(const Thread& thread, Architecture architecture)
      : thread_(thread), architecture_(architecture), stack_(thread.registers.rsp() + 4) {}

  std::optional<uint64_t> next(ArgumentType type) {
    if (architecture_ == Architecture::x86_32) return next_on_stack(type);
    if (!is_floating(type)) {
      if (integers_ == integer_registers.size()) return std::nullopt;
      return thread_.registers[integer_registers[integers_++]];
    }
    if (floats_ == floating_register_count) return std::nullopt;
    return low_word(thread_.registers.bytes(Register::vector0 + floats_++));
  }

 private:
  std::optional<uint64_t> next_on_stack(ArgumentType type) {
    const bool is_wide = type == ArgumentType::int64 || type == ArgumentType::float64;
    const Address slot = std::exchange(stack_, stack_ + (is_wide ? 8 : 4));
    return thread_.process->memory.read_word(slot, is_wide ? Architecture::x86_64 : architecture_);
  }

  const Thread& thread_;
  Architecture architecture_;
  Address stack_;
  size_t integers_ = 0;
  size_t floats_ = 0;
};

// Nothing for what doesn't travel in one register.
std::optional<ArgumentType> argument_type(const Type& type) {
  switch (type.kind) {
    case TypeKind::pointer:
      return type.name.starts_with("const char") && type.name.find("**") == std::string::npos
                 ? ArgumentType::string
                 : ArgumentType::pointer;
    case TypeKind::character:
    case TypeKind::boolean: return type.size == 1 ? ArgumentType::character : ArgumentType::int32;
    case TypeKind::signed_integer:
    case TypeKind::unsigned_integer:
      if (type.size > 8) return std::nullopt;
      if (type.size < 8) return ArgumentType::int32;
      return type.kind == TypeKind::signed_integer ? ArgumentType::int64 : ArgumentType::size;
    case TypeKind::floating:
      if (type.size > 8) return std::nullopt;
      return type.size == 4 ? ArgumentType::float32 : ArgumentType::float64;
    default: return std::nullopt;
  }
}

std::optional<Prototype> prototype_of(const Type& result,
                                      const std::vector<Parameter>& parameters) {
  Prototype prototype;
  prototype.result = argument_type(result);
  if (result.kind != TypeKind::none && !prototype.result) return std::nullopt;
  for (const Parameter& parameter : parameters) {
    const auto type = argument_type(parameter.type);
    if (!type) return std::nullopt;
    prototype.parameters.push_back(*type);
  }
  return prototype;
}

std::optional<Prototype> declared_prototype(const KnownSite& site, const KnownSite* caller,
                                            const Process& process) {
  const symbols::Routine* routine = site.file->routine_at(site.rip);
  if (!routine) return std::nullopt;
  if (site.file == process.places.executable() && !routine->is_plt) {
    const Function* skipped = process.code.names().describe(site.rip).function;
    if (skipped && !skipped->src.empty()) return prototype_of(skipped->result, skipped->parameters);
  }
  if (!caller || caller->src.empty() || !caller->file) return std::nullopt;
  const symbols::Signature* declared = caller->file->declaration(routine->symbol, caller->rip);
  return declared ? prototype_of(declared->result, declared->parameters) : std::nullopt;
}

}  // namespace

std::string CallReader::function_at(const KnownSite& site) {
  const symbols::Routine* routine = site.file ? site.file->routine_at(site.rip) : nullptr;
  if (routine && !routine->name.empty()) return std::string(routine->callee());
  return site.file ? site.file->loc(site.rip) : "?";
}

const CallReader::Callee& CallReader::callee_at(const KnownSite& site, const Thread& thread) {
  // Without a PLT, the GOT slot still has the name that the source used: strlen, not __strlen_avx2.
  constexpr std::string_view got = "@got";
  const KnownSite* caller = thread.scope.last_site;
  const bool is_through_got = caller && caller->target.ends_with(got);
  return callees_.get(is_through_got ? *caller : site, [&](const Site&) {
    Callee callee{is_through_got ? caller->target.substr(0, caller->target.size() - got.size())
                                 : function_at(site)};
    callee.prototype = find_prototype(callee.name, site.architecture);
    if (!callee.prototype && site.file)
      callee.prototype = declared_prototype(site, caller, *thread.process);
    return callee;
  });
}

const Argument* CallReader::constant_at(Address address, const Process& process) {
  const symbols::LoadedFile* file = process.code.names().file_at(address);
  const attach::Mapping* mapping = file ? process.code.mapping_at(address) : nullptr;
  if (!mapping || mapping->writable) return nullptr;
  Constant& constant = constants_[address.value];
  if (constant.file != file)
    constant = {file, read_argument(ArgumentType::string, address.value, process.memory,
                                    max_constant_length)};
  return &constant.string;
}

void CallReader::read_call(OpenCall& open, const KnownSite& site, Thread& thread) {
  const Callee& callee = callee_at(site, thread);
  std::vector<Argument>& args = open.call.args;
  open.call.name = callee.name;
  open.result_type = callee.prototype ? callee.prototype->result : ArgumentType::unknown;
  if (!callee.prototype) {
    for (const Register reg : integer_registers) {
      if (site.architecture != Architecture::x86_64) break;
      if (!(thread.scope.set_registers >> index_of(reg) & 1)) break;
      args.push_back({thread.registers[reg]});
    }
    return;
  }

  ArgumentCursor cursor(thread, site.architecture);
  const auto read_all = [&](const std::vector<ArgumentType>& types) {
    for (const ArgumentType type : types) {
      const std::optional<uint64_t> raw = cursor.next(type);
      if (!raw) return;
      const bool is_string = type == ArgumentType::string && *raw != 0;
      const Argument* constant = is_string ? constant_at({*raw}, *thread.process) : nullptr;
      if (is_string && !constant) thread.fold.watch_string(args.size(), {*raw});
      args.push_back(constant ? *constant : make_argument(type, *raw));
    }
  };
  read_all(callee.prototype->parameters);
  const auto& format = callee.prototype->format;
  if (format && format->index < args.size() && args[format->index].text)
    read_all(format_arguments(*args[format->index].text, format->family, site.architecture));
}

Argument CallReader::read_result(ArgumentType type, const Thread& thread) {
  const Registers& registers = thread.registers;
  if (thread.process->architecture == Architecture::x86_64)
    return make_argument(type, is_floating(type) ? low_word(registers.bytes(Register::vector0))
                                                 : registers[Register::rax]);
  if (!is_floating(type))
    return make_argument(type,
                         registers[Register::rax] |
                             (type == ArgumentType::int64 ? registers[Register::rdx] << 32 : 0));
  long double top = 0;
  std::memcpy(&top, registers.bytes(Register::st0).data(), x87_size);
  return {std::bit_cast<uint64_t>(static_cast<double>(top)), ArgumentType::float64};
}

}  // namespace ripwalk::tracer
