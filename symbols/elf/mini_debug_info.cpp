#include "symbols/elf/mini_debug_info.h"

#include <lzma.h>

namespace ripwalk::symbols {
namespace {

constexpr size_t max_size = 256 << 20;  // of the result, and of the decoder's own memory
constexpr size_t block_size = 64 << 10;

std::optional<std::vector<uint8_t>> unpack(std::span<const uint8_t> packed) {
  lzma_stream stream = LZMA_STREAM_INIT;
  const std::unique_ptr<lzma_stream, void (*)(lzma_stream*)> owned(&stream, lzma_end);
  lzma_ret status = lzma_stream_decoder(&stream, max_size, 0);
  stream.next_in = packed.data();
  stream.avail_in = packed.size();
  std::vector<uint8_t> bytes;
  while (status == LZMA_OK && stream.total_out < max_size) {
    bytes.resize(stream.total_out + block_size);
    stream.next_out = &bytes[stream.total_out];
    stream.avail_out = block_size;
    status = lzma_code(&stream, LZMA_FINISH);
  }
  if (status != LZMA_STREAM_END) return std::nullopt;
  bytes.resize(stream.total_out);
  return bytes;
}

}  // namespace

std::unique_ptr<ElfFile> open_mini_debug_info(const ElfFile& file) {
  const Section* const section = file.section(".gnu_debugdata");
  auto image = section ? unpack(section->bytes()) : std::nullopt;
  return image ? ElfFile::open(std::move(*image)) : nullptr;
}

}  // namespace ripwalk::symbols
