// An ELF file at its place in a process: what its code and data are called.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/event.h"

namespace ripwalk::symbols {

class Binary;

enum class Detail : uint8_t {
  names,  // symbol tables only: the DWARF stays unread
  full,
};

// A function or PLT stub, as far as it is known without DWARF.
struct Routine {
  std::string name;         // as in `loc`: "f(int)", "puts@plt"; empty in stripped code
  std::string_view symbol;  // mangled, without version or "@plt"
  AddressRange range;
  bool is_plt = false;       // also for the PLT's nameless first entry
  bool is_fragment = false;  // a .cold piece, which its function jumps to

  // "puts" for both puts and puts@plt.
  std::string_view callee() const {
    return std::string_view(name).substr(0, is_plt ? name.rfind("@plt") : name.size());
  }
};

struct CodeLocation {
  std::string loc;                     // "function+0xN", else "module+0xN", else empty
  std::string src;                     // "file:line"
  std::vector<InlinedCall> inlined;    // innermost first
  const Function* function = nullptr;  // null in nameless code
  const SourceLine* source = nullptr;  // null if the text can't be read
};

// The answer holds for every address in `range`, also when there is no variable.
struct GlobalSpan {
  const Global* global = nullptr;
  AddressRange range;
};

// One thread's copy of a variable.
struct ThreadLocal {
  std::string name;
  AddressRange range;
};

struct Signature {
  Type result;
  std::vector<Parameter> parameters;
  std::vector<Storage> result_pieces;
};

class LoadedFile {
 public:
  LoadedFile(Binary& binary, const std::string& path, uint64_t bias);
  ~LoadedFile();

  const Module& module() const { return module_; }   // without its process
  const std::string& name() const { return name_; }  // the path's last part
  Architecture architecture() const;
  bool has_code_at(Address address) const;
  // Whether it imports or exports a symbol with this in its name.
  bool has_dynamic_name(std::string_view part) const;

  // Cheap, and reads no DWARF. Stripped code has the bounds of its unwind information.
  const Routine* routine_at(Address address) const;
  std::string loc(Address address) const;
  // "std::cout", "table+0x8", "puts@plt", or "puts@got" for a GOT slot; else empty. No DWARF.
  std::string name_at(Address address) const;
  // The GOT slot that a PLT stub jumps through.
  std::optional<Address> slot_of(const Routine& stub) const;

  CodeLocation describe(Address address, Detail detail) const {
    return describe(address, address, detail);
  }
  // For a return address: its own offset, but the function and line of `inside`, the call before
  // it.
  CodeLocation describe(Address address, Address inside, Detail detail) const;
  // The source lines from where the function is defined up to, but without, the line at `address`.
  std::vector<const SourceLine*> lines_leading_to(Address address) const;
  // `user` is an instruction that touches the variable; its unit is searched first for the type.
  GlobalSpan global_at(Address address, Address user, Detail detail) const;
  // Only for the executable: a library's variables are wherever the loader put them.
  std::optional<ThreadLocal> thread_local_at(Address address, Address thread_pointer) const;
  // The addresses of its globals.
  std::vector<Address> globals() const;

  // Gives one of its functions or globals the types that none before it has brought.
  void add_pointees(const Function& function) const;
  void add_pointees(const Global& global) const;

  // The one that starts at this address. It reads no DWARF.
  Allocator allocator_at(Address address) const;
  // Whether it is defined in a system header, and has none of the program's own code inlined.
  bool is_from_system_header(const Routine& routine) const;

  // The function with this Routine::symbol, as the unit that holds `caller` declares it.
  const Signature* declaration(std::string_view symbol, Address caller) const;

  // For this layer's own use.
  Binary& binary() const { return binary_; }
  ElfAddress to_elf(Address address) const { return {address.value - module_.bias}; }
  Address to_runtime(ElfAddress address) const { return {address.value + module_.bias}; }

 private:
  struct Cache;

  std::string loc(Address address, const Routine* routine) const;
  const Function* function_of(const Routine& routine, Detail detail) const;

  Binary& binary_;
  Module module_;
  std::string name_;
  std::unique_ptr<Cache> cache_;
};

}  // namespace ripwalk::symbols
