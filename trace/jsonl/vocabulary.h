// The format's version and limits, and the words that it uses for the model's enums.
#pragma once

#include <array>
#include <string_view>

#include "model/event.h"

namespace ripwalk::trace {

constexpr std::string_view format_name = "ripwalk";
constexpr int64_t format_version = 1;

constexpr int64_t max_ordinal = 1 << 24;  // of a thread or process
constexpr int64_t max_depth = 1 << 28;    // either way
constexpr size_t max_nesting = 128;

// Each list is in the order of its enum.
template <typename Enum>
constexpr auto words_for = nullptr;

template <>
inline constexpr std::array words_for<Architecture> = {"x86_64", "x86_32"};
template <>
inline constexpr std::array words_for<Syntax> = {"intel", "att"};
template <>
inline constexpr std::array words_for<Scope::Reach> = {"executable", "libraries", "all"};
template <>
inline constexpr std::array words_for<Region::Kind> = {
    "heap", "stack", "signal_stack", "arguments", "environment", "random", "mapping"};
template <>
inline constexpr std::array words_for<TypeKind> = {"unknown", "void",      "signed", "unsigned",
                                                   "boolean", "character", "float",  "pointer",
                                                   "array",   "structure"};
template <>
inline constexpr std::array words_for<FrameBase> = {"cfa", "rbp", "rsp"};
template <>
inline constexpr std::array words_for<Storage::Kind> = {"optimised_out", "unknown", "register",
                                                        "memory", "value"};
template <>
inline constexpr std::array words_for<Allocator> = {
    "none",         "malloc",        "calloc",         "realloc",
    "reallocarray", "aligned_alloc", "posix_memalign", "free"};
template <>
inline constexpr std::array words_for<Wait::Kind> = {"futex",     "mutex", "rwlock",    "condition",
                                                     "semaphore", "join",  "descriptor"};
template <>
inline constexpr std::array words_for<Via> = {"rbp", "cfi"};
template <>
inline constexpr std::array words_for<ArgumentType> = {"unknown", "int32",     "int64",   "size",
                                                       "flags",   "character", "float32", "float64",
                                                       "pointer", "string"};
template <>
inline constexpr std::array words_for<State::Reason> = {"start", "signal_handler", "signal_return",
                                                        "gap"};
template <>
inline constexpr std::array words_for<Folded::Ending> = {"returned", "callback", "jumped", "cut"};
template <>
inline constexpr std::array words_for<End::Reason> = {"exit",        "signal",   "to",
                                                      "max_steps",   "duration", "released",
                                                      "interrupted", "failure",  "max_size"};

template <typename Enum>
constexpr std::string_view word_for(Enum value) {
  return words_for<Enum>.at(static_cast<size_t>(value));
}

}  // namespace ripwalk::trace
