#include "analysis/last/lasting_image.h"

#include "trace/rip/image_record.h"
#include "trace/rip/touches.h"

namespace ripwalk::analysis {
namespace {

// Beyond this many, a write takes its whole page with it.
constexpr size_t most_ranges = 1 << 14;

}  // namespace

void LastingImage::pass_over(const trace::PackedChunk& chunk) {
  const std::string pieces = trace::unpack(chunk.sections[trace::Section::image]);
  for (trace::ByteReader in(pieces); !in.empty();) add(trace::read_image(in));
  if (empty()) return;
  const ChunkChanges changes =
      ChunkChanges::read(trace::unpack(chunk.sections[trace::Section::changes]));
  forget(changes);
  trace::Touches touches(chunk);
  for (const auto& [process, changed] : changes.memory)
    if (const auto image = images_.find(process); image != images_.end())
      for (const AddressRange range :
           touches.parts_of(image->second.standing, trace::Touch::write, process))
        overwrite(process, range);
}

void LastingImage::add(MemoryImage piece) {
  Image& image = images_[piece.process];
  const AddressRange range = piece.range;
  image.standing.add(range);
  image.pieces.insert({range, std::make_shared<const MemoryImage>(std::move(piece))});
}

void LastingImage::overwrite(ProcessNumber process, AddressRange range) {
  const auto image = images_.find(process);
  if (image == images_.end()) return;
  RangeSet& standing = image->second.standing;
  if (standing.range_count() > most_ranges)
    range = {range.start - range.start.value % page_size,
             std::max(range.end, Address{round_up_to_pages(range.end.value)})};
  standing.remove(range);
}

void LastingImage::forget(const ChunkChanges& changes) {
  for (const auto& [process, changed] : changes.memory)
    if (const auto image = images_.find(process); image != images_.end())
      for (const AddressRange range : changed.forgotten.all()) {
        overwrite(process, range);
        image->second.pieces.erase(range);
      }
}

void LastingImage::send(ProcessNumber process, EventSink& out) const {
  const auto image = images_.find(process);
  if (image == images_.end()) return;
  for (const auto& [range, piece] : image->second.pieces.all())
    for (const AddressRange part : image->second.standing.parts_of(range)) {
      MemoryImage sent{process, part};
      if (!piece->bytes.empty()) {
        const uint8_t* const first = &piece->bytes[part.start - piece->range.start];
        sent.bytes.assign(first, first + part.size());
      }
      out.accept(std::move(sent));
    }
}

}  // namespace ripwalk::analysis
