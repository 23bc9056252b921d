#include "trace/rip/chunk.h"

#include <zstd.h>

#include <memory>

namespace ripwalk::trace {

namespace {

constexpr int level = 3;

auto fields_of(auto& header) {
  return std::array{&header.first_step, &header.steps,      &header.first_event,
                    &header.first_site, &header.first_name, &header.vector_size};
}

}  // namespace

void write_header(ByteWriter& out, const ChunkHeader& header) {
  for (const uint64_t* field : fields_of(header)) out.number(*field);
  for (const uint64_t size : header.sizes) out.number(size);
}

ChunkHeader read_header(ByteReader& in) {
  ChunkHeader header;
  for (uint64_t* field : fields_of(header)) *field = in.number();
  for (uint64_t& size : header.sizes) size = in.number_below(max_section_size);
  const uint64_t width = header.vector_size;
  if (header.steps > max_chunk_steps || (width != 16 && width != 32 && width != 64))
    throw Damage("a chunk's header is impossible");
  return header;
}

std::string pack(std::string_view bytes) {
  if (bytes.empty()) return {};
  thread_local const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(),
                                                                                ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, level);
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  const size_t size =
      ZSTD_compress2(context.get(), frame.data(), frame.size(), bytes.data(), bytes.size());
  if (ZSTD_isError(size)) throw Error(std::string("can't compress: ") + ZSTD_getErrorName(size));
  frame.resize(size);
  return frame;
}

std::string unpack(std::string_view frame) {
  if (frame.empty()) return {};
  thread_local const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(),
                                                                                ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  // RFC 8878, 3.1.1.1.1: the byte after the magic number says whether there is a checksum.
  constexpr uint8_t has_checksum = 4;
  const uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > max_section_size || !(frame[4] & has_checksum))
    throw Damage("a section's header is wrong");
  std::string bytes(size, '\0');
  const size_t result =
      ZSTD_decompressDCtx(context.get(), bytes.data(), size, frame.data(), frame.size());
  if (ZSTD_isError(result)) throw Damage(std::string("zstd says: ") + ZSTD_getErrorName(result));
  return bytes;
}

}  // namespace ripwalk::trace
