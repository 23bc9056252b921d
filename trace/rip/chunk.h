// A chunk of a .rip file: a header, and sections that are each a zstd frame. docs/store.md has the
// format.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "trace/rip/bytes.h"

namespace ripwalk::trace {

enum class Section : uint8_t {
  // These give the steps, and the events of threads between them.
  script,
  sites_run,
  gaps,  // where each wrong guess lies
  word_fixes,
  byte_fixes,
  first_values,
  shapes,  // of irregular steps
  activity,
  image,
  // What the chunk adds to the catalog, for itself and all later ones.
  descriptions,
  new_sites,
  new_names,
  // These let a question skip the chunk, or start at it.
  checkpoint,
  changes,
  heap,
  pages,
  page_bits,  // one frame for each group of pages
  end,
};

template <typename T>
struct BySection : std::array<T, static_cast<size_t>(Section::end)> {
  T& operator[](Section section) { return this->data()[static_cast<size_t>(section)]; }
  const T& operator[](Section section) const { return this->data()[static_cast<size_t>(section)]; }
};

// An entry of the script is a number: a Command in its low bits, and an operand above them.
enum class Command : uint8_t {
  steps,        // this many regular ones
  irregular,    // one step, whose shape is stored
  other_site,   // the next step isn't of the site that ran at its address before
  depth,        // the guessed depth is off by this much
  thread,       // a thread that the chunk has met runs again
  new_thread,   // the same, and its process, image, rip and registers follow
  activity,     // the next record of that section
  description,  // likewise
  image,        // likewise
};
constexpr int command_bits = 4;

// What starts a record of Section::descriptions.
enum class Description : uint8_t {
  event,
  function,
  global,
  source,
  acting_thread,  // the one that the functions and globals before it belong to
  end,
};

// No writer comes near these, and they bound a reader's memory and time.
constexpr uint64_t max_chunk_steps = 1 << 24;
constexpr uint64_t max_section_size = 128 << 20;
constexpr uint64_t max_step_bytes = 64 << 20;
constexpr uint64_t max_irregular_bytes = 4 * max_step_bytes;  // of the values of a chunk's steps

struct ChunkHeader {
  uint64_t first_step = 0;
  uint64_t steps = 0;
  uint64_t first_event = 0;  // counted among those that are not Steps
  uint64_t first_site = 0;   // of those that it adds to the catalog
  uint64_t first_name = 0;
  uint64_t vector_size = 16;
  BySection<uint64_t> sizes{};  // as stored

  // One that would be too large is left out, and then reading must start at an earlier chunk.
  bool is_a_start() const { return sizes[Section::checkpoint] > 0; }
  uint64_t end_step() const { return first_step + steps; }
};

void write_header(ByteWriter& out, const ChunkHeader& header);
ChunkHeader read_header(ByteReader& in);

// Nothing packs to nothing.
std::string pack(std::string_view bytes);
std::string unpack(std::string_view frame);

}  // namespace ripwalk::trace
