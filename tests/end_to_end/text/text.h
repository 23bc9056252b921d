// The text view's output, as these tests look at it.
#pragma once

#include <gmock/gmock.h>

#include <string>

#include "tests/support/files.h"
#include "tests/support/process.h"

namespace ripwalk::testing {

inline Outcome run_as_text(const Words& options, const Words& command) {
  return run_ripwalk(Words{"run"} + options + Words{"--"} + command);
}

// Without its columns and bars: single spaces, and wrapped lines joined.
inline std::string squeezed(std::string text) {
  for (size_t at = 0; (at = text.find("│", at)) != std::string::npos;) text.replace(at, 3, " ");
  std::string words;
  for (const char c : text)
    if ((c != ' ' && c != '\n') || !words.ends_with(' ')) words += c == '\n' ? ' ' : c;
  return words;
}

inline std::string text_of(const Words& options, const Words& command) {
  return squeezed(run_as_text(options, command).err);
}

// Each piece comes after the one before it.
inline ::testing::AssertionResult has_in_order(const std::string& text, const Words& pieces) {
  size_t from = 0;
  for (const std::string& piece : pieces) {
    const size_t at = text.find(piece, from);
    if (at == std::string::npos)
      return ::testing::AssertionFailure()
             << "no '" << piece << "' in: " << text.substr(from, 2000);
    from = at + piece.size();
  }
  return ::testing::AssertionSuccess();
}

}  // namespace ripwalk::testing
