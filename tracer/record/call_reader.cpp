#include "tracer/record/call_reader.h"

#include <bit>
#include <cstring>

#include "abi/functions/argument.h"
#include "abi/functions/prototype.h"
#include "abi/names/clones.h"
#include "tracer/process.h"
#include "x86/bits.h"

namespace ripwalk::tracer {
namespace {

constexpr size_t max_constant_length = 256;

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
      if (integers_ == abi::argument_registers.size()) return std::nullopt;
      return thread_.registers[abi::argument_registers[integers_++]];
    }
    if (floats_ == abi::vector_argument_count) return std::nullopt;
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

std::optional<abi::Prototype> prototype_from_debug_info(const KnownSite& site,
                                                        const KnownSite* caller,
                                                        const Process& process) {
  const symbols::Routine* routine = site.file->routine_at(site.rip);
  if (!routine) return std::nullopt;
  if (site.file == process.places.executable() && !routine->is_plt) {
    const Function* skipped = process.code.names().describe(site.rip).function;
    // The optimiser gives a clone whatever parameters it likes.
    if (skipped && !skipped->src.empty() &&
        abi::without_clone_suffix(routine->symbol) == routine->symbol)
      return abi::declared_prototype(skipped->result, skipped->parameters, site.architecture,
                                     skipped->result_pieces);
  }
  if (!caller || caller->src.empty() || !caller->file) return std::nullopt;
  const symbols::Signature* declared = caller->file->declaration(routine->symbol, caller->rip);
  return declared ? abi::declared_prototype(declared->result, declared->parameters,
                                            site.architecture, declared->result_pieces)
                  : std::nullopt;
}

const abi::CalledFunction& callee_at(const KnownSite& site, const Thread& thread) {
  // Without a PLT, the GOT slot still has the name that the source used: strlen, not __strlen_avx2.
  constexpr std::string_view got = "@got";
  const KnownSite* caller = thread.scope.last_site;
  const bool is_through_got = caller && caller->target.ends_with(got);
  std::unique_ptr<abi::CalledFunction>& callee = (is_through_got ? *caller : site).callee;
  if (callee) return *callee;
  callee = std::make_unique<abi::CalledFunction>();
  callee->name = is_through_got ? caller->target.substr(0, caller->target.size() - got.size())
                                : CallReader::function_at(site);
  callee->prototype = abi::find_prototype(callee->name, site.architecture);
  if (!callee->prototype && site.file)
    callee->prototype = prototype_from_debug_info(site, caller, *thread.process);
  return *callee;
}

uint64_t widened(uint64_t value, abi::Widening widening) {
  return widening.is_signed ? x86::sign_extend(value, widening.from_size)
                            : x86::truncate(value, widening.from_size);
}

}  // namespace

std::string CallReader::function_at(const KnownSite& site) {
  const symbols::Routine* routine = site.file ? site.file->routine_at(site.rip) : nullptr;
  if (routine && !routine->name.empty()) return std::string(routine->callee());
  return site.file ? site.file->loc(site.rip) : "?";
}

const Argument* CallReader::constant_at(Address address, const Process& process) {
  const symbols::LoadedFile* file = process.code.names().file_at(address);
  const attach::Mapping* mapping = file ? process.code.mappings().at(address) : nullptr;
  if (!mapping || mapping->writable) return nullptr;
  Constant& constant = constants_[address.value];
  if (constant.file != file)
    constant = {file, abi::read_argument(ArgumentType::string, address.value, process.memory,
                                         max_constant_length)};
  return &constant.string;
}

void CallReader::read_call(OpenCall& open, const KnownSite& site, Thread& thread) {
  const abi::CalledFunction& callee = callee_at(site, thread);
  std::vector<Argument>& args = open.call.args;
  open.call.name = callee.name;
  open.result_type = callee.prototype ? callee.prototype->result : ArgumentType::unknown;
  if (!callee.prototype) {
    for (const Register reg : abi::argument_registers) {
      if (site.architecture != Architecture::x86_64) break;
      if (!(thread.scope.set_registers >> index_of(reg) & 1)) break;
      args.push_back({thread.registers[reg]});
    }
    return;
  }

  open.result_widening = callee.prototype->result_widening;
  args.reserve(callee.prototype->parameters.size());
  ArgumentCursor cursor(thread, site.architecture);
  const auto read_all = [&](const std::vector<ArgumentType>& types) {
    for (const ArgumentType type : types) {
      const std::optional<uint64_t> raw = cursor.next(type);
      if (!raw) return;
      const bool is_string = type == ArgumentType::string && *raw != 0;
      const Argument* constant = is_string ? constant_at({*raw}, *thread.process) : nullptr;
      if (is_string && !constant) thread.fold.watch_string(args.size(), {*raw});
      args.push_back(constant ? *constant : abi::make_argument(type, *raw));
    }
  };
  read_all(callee.prototype->parameters);
  const auto& format = callee.prototype->format;
  if (format && format->index < args.size() && args[format->index].text)
    read_all(abi::format_arguments(*args[format->index].text, format->family, site.architecture));
}

Argument CallReader::read_result(const OpenCall& open, const Thread& thread) {
  const Registers& registers = thread.registers;
  const ArgumentType type = *open.result_type;
  const bool is_64_bit = thread.process->architecture == Architecture::x86_64;
  if (!is_floating(type)) {
    const uint64_t high =
        !is_64_bit && type == ArgumentType::int64 ? registers[Register::rdx] << 32 : 0;
    return abi::make_argument(type, high | widened(registers[Register::rax], open.result_widening));
  }
  if (is_64_bit) return abi::make_argument(type, low_word(registers.bytes(Register::vector0)));
  long double top = 0;
  std::memcpy(&top, registers.bytes(Register::st0).data(), x87_size);
  return {std::bit_cast<uint64_t>(static_cast<double>(top)), ArgumentType::float64};
}

}  // namespace ripwalk::tracer
