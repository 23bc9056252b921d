#include "trace/file/precious_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <initializer_list>

#include "model/error.h"

namespace ripwalk::trace {
namespace {

namespace fs = std::filesystem;

// Each list of words has a space on both sides of each.
constexpr std::string_view source_extensions =
    " .c .h .i .cc .cp .cpp .cxx .c++ .hh .hpp .hxx .h++ .ii .inc .inl .ipp .tcc .tpp .cppm .ixx"
    " .cu .cuh .m .mm .s .sx .asm .nasm .ll .ld .lds .l .y .rs .go .zig .d .nim .swift .odin .v"
    " .f .for .f77 .f90 .f95 .f03 .f08 .adb .ads .pas .pp .cob .hs .ml .mli .lisp .scm .el .erl"
    " .ex .java .kt .scala .cs .py .pyx .rb .pl .pm .php .lua .tcl .jl .r .js .mjs .cjs .jsx .ts"
    " .tsx .dart .sh .bash .zsh .fish .awk .sql .mk .cmake ";
constexpr std::string_view source_names =
    " makefile gnumakefile cmakelists.txt meson.build cargo.toml go.mod ";
constexpr std::string_view data_extensions = " .txt .log .json .jsonl .zst .html .folded ";

bool is_listed(std::string word, std::string_view list) {
  for (char& letter : word) letter = static_cast<char>(std::tolower(static_cast<uint8_t>(letter)));
  return list.find(' ' + word + ' ') != std::string_view::npos;
}

bool has_source_name(const fs::path& path) {
  return is_listed(path.extension(), source_extensions) || is_listed(path.filename(), source_names);
}

std::string_view why_precious(const fs::path& path) {
  std::string head(64, '\0');
  std::ifstream(path).read(head.data(), std::ssize(head));
  const auto opens_with = [&](std::initializer_list<std::string_view> openings) {
    return std::ranges::any_of(openings, [&](auto opening) { return head.starts_with(opening); });
  };
  if (opens_with({"{\"", "───", "\x28\xb5\x2f\xfd", "<!doctype html>\n<!-- Written by ripwalk",
                  "# callgrind", "rax=0x", "eax=0x"}))
    return "";
  if (opens_with({"\177ELF", "!<arch>\n", "!<thin>\n", "BC\xc0\xde", "\xca\xfe\xba\xbe"}))
    return "is a program, library or object file";
  if (opens_with({"#!"})) return "is a script";
  if (has_source_name(path) || has_source_name(fs::weakly_canonical(path)) ||
      opens_with({"#include", "#pragma", "#ifndef", "#define", "/*", "//"}))
    return "is a source file";
  // On FAT and its like, every file is executable.
  const bool is_executable = (fs::status(path).permissions() & fs::perms{0111}) != fs::perms::none;
  if (is_executable && !is_listed(path.extension(), data_extensions)) return "is executable";
  return fs::hard_link_count(path) > 1 ? "has another name too, and may be a source file" : "";
}

}  // namespace

void refuse_if_precious(const std::string& path) {
  std::error_code missing;
  if (!fs::is_regular_file(path, missing) || fs::is_empty(path)) return;
  if (const std::string_view why = why_precious(path); !why.empty())
    throw Error(fmt::format("refusing to overwrite {}, which {}; name another output, or remove it",
                            path, why));
}

}  // namespace ripwalk::trace
