// The bulk of a page's data: JSON values, each held once and known by its number. The page parses
// one only when it draws it.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "output/text/terminal.h"
#include "trace/json/json_text.h"

namespace ripwalk::output::html {

// The page turns the text view's colours into its own.
constexpr Terminal page_terminal{.width = 120, .colour = true};

using Ref = uint32_t;  // 0 is null

class Pool {
 public:
  Pool() {
    add([](trace::JsonText& json) { json.null(); });
  }

  // `write` gives one value to a JsonText, and adds nothing to the pool itself.
  Ref add(const auto& write) {
    write(json_);
    json_.end_line();
    return add_written();
  }
  Ref add_text(std::string_view text) {
    return text.empty() ? 0 : add([&](trace::JsonText& json) { json.string(text); });
  }

  // A line for each value, deflated, in base64.
  std::string packed() const;

 private:
  Ref add_written();

  trace::JsonText json_;
  std::string lines_;
  std::unordered_map<std::string, Ref> refs_;
};

void write_numbers(trace::JsonText& json, const auto& numbers) {
  json.array(numbers, [&](auto number) { json.number(number); });
}

}  // namespace ripwalk::output::html
