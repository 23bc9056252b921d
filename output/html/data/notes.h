// What happened between steps.
#pragma once

#include <string>
#include <vector>

#include "model/event.h"
#include "output/html/data/track.h"

namespace ripwalk::output::html {

struct Note {
  enum class Kind : uint8_t { call, notice, signal, crash, end };

  Kind kind;
  StepIndex at;
  std::string text;
  ThreadNumber thread{};    // 0 if it concerns no one thread
  StepIndex after = never;  // that thread's last step
  StepIndex leads_to = never;
};

// The member `notes` of the Steps in page/data.js.
void write_notes(trace::JsonText& json, const std::vector<Note>& notes);

}  // namespace ripwalk::output::html
