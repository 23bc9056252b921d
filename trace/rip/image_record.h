// A piece of the memory image as a chunk holds it.
#pragma once

#include "model/event.h"
#include "trace/rip/bytes.h"

namespace ripwalk::trace {

inline void write_image(ByteWriter& out, const MemoryImage& image) {
  for (const uint64_t number : {static_cast<uint64_t>(image.process), image.range.start.value,
                                image.range.size(), image.bytes.size()})
    out.number(number);
  out.raw(image.bytes);
}

inline MemoryImage read_image(ByteReader& in) {
  MemoryImage image{static_cast<ProcessNumber>(in.number()), {{in.number()}}};
  image.range.end = image.range.start + in.number();
  image.bytes.resize(in.count());
  if (image.range.end < image.range.start ||
      (!image.bytes.empty() && image.bytes.size() != image.range.size()))
    throw Damage("a piece of memory has an impossible size");
  in.raw(image.bytes);
  return image;
}

}  // namespace ripwalk::trace
