// Finds the value behind some text that the program printed.
#pragma once

#include <string_view>

#include "analysis/moment/snapshot.h"

namespace ripwalk::analysis {

struct PrintedValue {
  Moment moment;
  Place place;
};

// For the last time that it was printed. If the text has a number and a call was given that number
// to print, it is that argument; otherwise the text's own bytes. Throws an Error if no one write
// holds the text.
PrintedValue find_printed(AskedTrace& trace, std::string_view text);

}  // namespace ripwalk::analysis
