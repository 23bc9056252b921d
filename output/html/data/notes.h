// What happened between steps, and what the program printed.
#pragma once

#include <string>
#include <vector>

#include "analysis/machine/thread_state.h"
#include "output/html/data/track.h"

namespace ripwalk::output::html {

class Notes {
 public:
  enum class Kind : uint8_t { call, notice, signal, crash, end };

  // `after` is the last step of the thread that it concerns.
  void add(Kind kind, StepIndex at, StepIndex after, std::string text) {
    notes_.push_back({kind, at, after, std::move(text)});
  }
  // Keeps the bytes if the call wrote them to stdout or stderr.
  void add_output(StepIndex at, const Call& system_call, std::span<const uint8_t> bytes);
  // Keeps the call if it is one of the printf family for stdout, and wrote nothing itself.
  void add_held_output(StepIndex at, const Call& library_call);

  // The members `notes` and `output` of the Steps in page/data.js.
  void write(trace::JsonText& json) const;

 private:
  struct Note {
    Kind kind;
    StepIndex at;
    StepIndex after;
    std::string text;
  };
  enum class Stream : uint8_t { out, error, held };
  struct Output {
    StepIndex at;
    Stream stream;
    std::string bytes;
  };

  std::vector<Note> notes_;
  std::vector<Output> output_;
  size_t output_size_ = 0;
};

}  // namespace ripwalk::output::html
