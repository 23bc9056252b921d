#include "symbols/demangle.h"

#include <fmt/format.h>

#include <optional>
#include <stdexcept>

#include "abi/names/clones.h"

// Otherwise libiberty declares a basename that clashes with glibc's for C++.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

namespace ripwalk::symbols {
namespace {

// A symbol can refer back to its own parts, and so double its name with every few bytes.
constexpr size_t max_name_size = 1 << 20;

using Demangler = int(const char*, int, demangle_callbackref, void*);

// Only an exception can stop a demangler. These allocate next to nothing, so it may pass through.
void append(const char* piece, size_t size, void* name) {
  if (static_cast<std::string*>(name)->append(piece, size).size() > max_name_size)
    throw std::length_error("demangled name");
}

std::optional<std::string> demangle_with(Demangler& demangler, std::string_view symbol) {
  std::string name;
  try {
    if (!demangler(std::string(symbol).c_str(), DMGL_PARAMS, append, &name)) return std::nullopt;
  } catch (const std::length_error&) {
    return std::nullopt;
  }
  return name;
}

}  // namespace

std::string demangle(std::string_view symbol) {
  if (!is_mangled(symbol)) return std::string(symbol);
  // Rust's demangler drops a clone's suffix, and that of C++ takes one only after parameters.
  const std::string_view original = abi::without_clone_suffix(symbol);
  // Rust comes first, since its legacy symbols are valid C++ too.
  std::optional<std::string> name = demangle_with(rust_demangle_callback, original);
  if (!name) {
    if (auto whole = demangle_with(cplus_demangle_v3_callback, symbol)) return std::move(*whole);
    name = demangle_with(cplus_demangle_v3_callback, original);
  }
  if (!name) return std::string(symbol);
  const std::string_view suffix = symbol.substr(original.size());
  return suffix.empty() ? *name : fmt::format("{} [clone {}]", *name, suffix);
}

}  // namespace ripwalk::symbols
