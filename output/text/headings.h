// The lines above a step that say where it is: the function with its arguments, and the source.
#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>

#include "analysis/machine/thread_state.h"
#include "output/text/column_layout.h"

namespace ripwalk::output {

class Headings {
 public:
  // A site's texts. Equal ones are one string, so a step tells by address whether they are news.
  struct SiteTexts {
    const std::string* function;
    const std::string* source;
    bool has_source_text;
  };
  // How a thread came to a step that follows some other event.
  enum class Arrival : uint8_t { otherwise, by_return, by_signal };

  Headings(ColumnLayout& page, Terminal terminal) : page_(page), terminal_(terminal) {}

  SiteTexts place_of(const Site& site);

  // A bare "file:line" is worth no line of its own if it fits after the remark, which starts at
  // `column`; so it may be added to that.
  void show(const Site& site, const SiteTexts& place, const analysis::ThreadState& before,
            std::string& remark, size_t column);

  void interrupt(Arrival arrival) {
    arrival_ = arrival;
    source_ = nullptr;
  }
  void forget() { function_ = source_ = nullptr; }
  void release_sites() { callers_.clear(); }

 private:
  void show_entry(const Site& site, const SiteTexts& place, const analysis::ThreadState& before);
  void append_origin(const Site& site, const analysis::ThreadState& before);
  const std::string& caller_text(const Site& caller);

  ColumnLayout& page_;
  Terminal terminal_;
  std::unordered_set<std::string> texts_;
  std::unordered_map<const Site*, std::string> callers_;
  // What the reader saw last.
  const std::string* function_ = nullptr;
  const std::string* source_ = nullptr;
  Arrival arrival_ = Arrival::otherwise;
  std::string line_;
};

}  // namespace ripwalk::output
