#include "trace/jsonl/step_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "model/error.h"
#include "trace/json/hex_avx2.h"
#include "trace/jsonl/part_writing.h"

namespace ripwalk::trace {
namespace {

// Upper bounds on text, with what is scribbled past its end.
constexpr size_t step_room = 256;
constexpr size_t register_room = 32 + 2 * max_vector_size;
constexpr size_t access_room = 256;

template <size_t Size>
char* put(char* out, const char (&literal)[Size]) {
  std::memcpy(out, literal, Size - 1);
  return out + Size - 1;
}

// Copies in blocks, which an Arena's slack allows. Most texts fit the first `Usual` bytes.
template <size_t Usual>
char* put_stored(char* out, std::string_view text) {
  constexpr size_t block = 32;
  size_t done = 0;
#pragma GCC unroll 4
  for (; done < Usual; done += block) std::memcpy(out + done, text.data() + done, block);
  for (; done < text.size(); done += block) std::memcpy(out + done, text.data() + done, block);
  return out + text.size();
}

// Past these, texts are dropped, and made again if they are needed again.
constexpr size_t most_texts = 1 << 18;
constexpr size_t most_text_bytes = 24 << 20;

constexpr size_t usual_site_text = 128;
constexpr size_t usual_name_text = 32;

void write_members(JsonText& json, const Site& site) { write_site_members(json, site); }
void write_members(JsonText& json, const Name& name) { json.key("var").string(name.text); }

// What follows a value's opening quote.
template <typename Hex>
char* put_value(char* out, const Datum& value, uint32_t size) {
  if (size <= 8 && std::has_single_bit(size)) [[likely]]
    return Hex::number(put(out, "0x"), value.word);
  return Hex::bytes(out, value.bytes(size));
}

char* put_size(char* out, uint32_t size) {
  if (size >= 10) [[unlikely]]
    return std::to_chars(out, out + 10, size).ptr;
  *out = static_cast<char>('0' + size);
  return out + 1;
}

}  // namespace

template <size_t Capacity>
StepWriter::Piece<Capacity>::Piece(std::string_view from) : size(from.size()) {
  require(from.size() <= text.size(), "a piece of text fits its place");
  std::ranges::copy(from, text.begin());
}

template <size_t Capacity>
char* StepWriter::Piece<Capacity>::put(char* out) const {
  const size_t used = size;
  std::memcpy(out, this, Capacity);
  return out + used;
}

StepWriter::StepWriter(OutputFile& file, Code code)
    : file_(file),
      write_(code == Code::fastest && Avx2Hex::is_supported() ? &StepWriter::write_avx2
                                                              : &StepWriter::write_portable) {
  for (const uint32_t vector_size : {16, 32, 64}) {
    for (size_t i = 0; i < register_count; ++i) {
      const Register reg = Register::rax + i;
      register_keys_[vector_size / 32][i] = Piece<16>(
          fmt::format(R"("{}":"{})", register_name(reg, vector_size), is_word(reg) ? "0x" : ""));
    }
  }
}

[[gnu::flatten]] void StepWriter::write_portable(const Steps& steps) {
  write_with<PortableHex>(steps);
}

[[RIPWALK_AVX2, gnu::flatten]] void StepWriter::write_avx2(const Steps& steps) {
  write_with<Avx2Hex>(steps);
}

template <typename Hex>
void StepWriter::write_with(const Steps& steps) {
  static const std::array<Piece<16>, 3> endings = {Piece<16>(""), Piece<16>(R"(,"taken":false)"),
                                                   Piece<16>(R"(,"taken":true)")};
  char* out = file_.reserve(0);
  const ThreadNumber thread = steps.thread;
  for (const Step& step : steps.steps) {
    const Site& site = *step.site;
    const std::string_view site_text = text_of(site, site_texts_);
    out = with_room(out, step_room + site_text.size() + step.register_count * register_room);
    out = opening(thread, step.depth).put(out);
    out = put_stored<usual_site_text>(out, site_text);
    if (step.register_count != 0) out = put_registers<Hex>(put(out, R"(,"regs":{)"), step);
    if (step.read_count != 0)
      out = put_accesses<Hex, false>(put(out, R"(,"reads":[)"), step.reads());
    if (step.write_count != 0)
      out = put_accesses<Hex, true>(put(out, R"(,"writes":[)"), step.writes());
    // Arithmetic, since the traced program's branches are as hard to predict here as there.
    out = endings[static_cast<size_t>(site.flow == Flow::conditional) << step.taken].put(out);
    if (step.detail) [[unlikely]]
      out = put_detail(out, *step.detail);
    out = put(out, "}\n");
    ++count_;
  }
  file_.commit(out);
}

template <typename Hex>
char* StepWriter::put_registers(char* out, const Step& step) const {
  for (const RegisterValue& value : step.registers()) {
    if (is_word(value.reg)) [[likely]] {
      const uint64_t word = value.value.word;
      out = Hex::number(register_keys_[0][index_of(value.reg)].put(out), word);
    } else {
      out = register_keys_[value.size / 32][index_of(value.reg)].put(out);
      out = Hex::bytes(out, {value.value.data, value.size});
    }
    out = put(out, R"(",)");
  }
  out[-1] = '}';
  return out;
}

template <typename Hex, bool with_old>
char* StepWriter::put_accesses(char* out, std::span<const Access> accesses) {
  static const std::array<Piece<16>, 2> places = {Piece<16>(""), Piece<16>(R"(,"stack":true)")};
  for (const Access& access : accesses) {
    const uint32_t size = access.size;
    out = with_room(out, access_room + 4 * size_t{std::min(size, max_access_size)});
    out = Hex::number(put(out, R"({"addr":"0x)"), access.address.value);
    out = put_size(put(out, R"(","size":)"), size);
    if (with_old && access.has_old)
      out = put(put_value<Hex>(put(out, R"(,"old":")"), access.old, size), "\"");
    if (access.has_value) [[likely]]
      out = put(put_value<Hex>(put(out, R"(,"value":")"), access.value, size), "\"");
    out = places[access.on_stack].put(out);
    if (access.var) {
      const std::string_view name = text_of(*access.var, name_texts_);
      out = put_stored<usual_name_text>(with_room(out, access_room + name.size()), name);
    }
    out = put(out, "},");
  }
  out[-1] = ']';
  return out;
}

[[gnu::noinline]] char* StepWriter::put_detail(char* out, const StepDetail& detail) {
  JsonText json;
  write_detail_members(json, detail);
  if (json.text().empty()) return out;
  out = put(with_room(out, json.text().size() + step_room), ",");
  return std::ranges::copy(json.text(), out).out;
}

char* StepWriter::with_room(char* out, size_t size) {
  if (size <= static_cast<size_t>(file_.limit() - out)) [[likely]]
    return out;
  file_.commit(out);
  return file_.reserve(size);
}

const StepWriter::Piece<64>& StepWriter::opening(ThreadNumber thread, int32_t depth) {
  const uint64_t key = static_cast<uint64_t>(thread) << 32 | static_cast<uint32_t>(depth);
  Opening& cached = openings_[key % openings_.size()];
  if (cached.key != key) [[unlikely]]
    make_opening(cached, key);
  return cached.piece;
}

[[gnu::noinline]] void StepWriter::make_opening(Opening& opening, uint64_t key) {
  opening = {key, Piece<64>(fmt::format(R"({{"type":"insn","thread":{},"depth":{})", key >> 32,
                                        static_cast<int32_t>(key)))};
}

template <typename Named>
std::string_view StepWriter::text_of(const Named& named, std::vector<Text>& texts) {
  const size_t place = named.id % most_texts;
  if (place < texts.size() && texts[place].id == named.id && texts[place].data) [[likely]]
    return {texts[place].data, texts[place].size};
  return make_text(named, texts);
}

template <typename Named>
[[gnu::noinline]] std::string_view StepWriter::make_text(const Named& named,
                                                         std::vector<Text>& texts) {
  JsonText json;
  write_members(json, named);
  const size_t size = 1 + json.text().size();
  text_bytes_ += size;
  if (text_bytes_ > most_text_bytes) {
    site_texts_.clear();
    name_texts_.clear();
    texts_.clear();
    text_bytes_ = size;
  }
  char* const stored = texts_.allocate(std::max(size, usual_site_text));
  texts_.give_back(std::ranges::copy(json.text(), put(stored, ",")).out);
  const size_t place = named.id % most_texts;
  if (place >= texts.size()) texts.resize(place + 1);
  texts[place] = {stored, static_cast<uint32_t>(size), named.id};
  return {stored, size};
}

}  // namespace ripwalk::trace
