#include "trace/jsonl/jsonl_reader.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "model/error.h"
#include "trace/jsonl/record_reading.h"
#include "trace/jsonl/record_splitter.h"
#include "trace/jsonl/step_reading.h"
#include "trace/jsonl/step_scanner.h"

namespace ripwalk::trace {
namespace {

using Wait = RecordSplitter::Wait;

static_assert(RecordSplitter::padding >= simdjson::SIMDJSON_PADDING);

// Records of unknown types are passed over, but a file that opens with this many is no trace.
constexpr uint64_t max_leading_unknown = 100;

// How far a command that needs only the start of a trace reads on, to see whether it is whole.
constexpr uint64_t most_skimmed_bytes = 1 << 30;

constexpr std::string_view how_to_make_one = "make one with 'ripwalk run -o FILE.jsonl PROGRAM'";

std::string not_a_trace() {
  return fmt::format("this is not a ripwalk trace, which is UTF-8 with one JSON object a line; {}",
                     how_to_make_one);
}

}  // namespace

class JsonlReader::Parser {
 public:
  explicit Parser(std::unique_ptr<InputFile> input) : records_(std::move(input)) {
    require(json_.allocate(4096, max_nesting) == simdjson::SUCCESS, "there is memory for a parser");
  }

  const Event* next() {
    batch_.clear();
    for (std::string_view text; !(text = records_.peek(Wait::yes)).empty(); records_.advance()) {
      if (!read_or_throw(text)) continue;
      pass_.any_known = true;
      records_.advance();
      if (!batch_.empty()) finish_batch();
      return &event_;
    }
    const bool ended_in_frame = records_.input().ended_in_frame();
    if (!pass_.any_known && ended_in_frame)
      throw Error(
          fmt::format("{} is cut off or damaged inside its first zstd frame, so none of it "
                      "can be checked; zstdcat gives what is there",
                      name()));
    if (!pass_.any_known)
      throw Error(fmt::format("{} holds no trace records; {}", name(), how_to_make_one));
    if (ended_in_frame) warn_cut("its compressed data ends early");
    pass_.is_over = true;
    return nullptr;
  }

  void warn_unless_whole(const JsonlReader& reader) {
    if (!records_.input().is_stream()) skim();
    if (pass_.is_over && !warned_of_cut_) reader.warn_unless_complete(pass_.steps, pass_.end);
  }

  void rewind() {
    records_.rewind();
    catalog_.rewind();
    pass_ = {};
  }

  const std::string& name() const { return records_.input().name(); }

 private:
  struct Pass {
    uint64_t steps = 0;
    uint64_t unknown = 0;
    bool any_known = false;
    bool is_over = false;
    std::optional<End> end;
    uint32_t vector_size = 16;
  };

  // Reads on, and only counts the lines that look like steps.
  void skim() {
    const uint64_t limit = records_.bytes_read() + most_skimmed_bytes;
    while (!pass_.is_over && records_.bytes_read() < limit) {
      const std::string_view text = records_.peek(Wait::yes);
      if (text.starts_with(R"({"type":"insn",)") && !records_.is_unterminated()) {
        ++pass_.steps;
        records_.advance();
      } else {
        next();
      }
    }
  }

  bool read_or_throw(std::string_view text) {
    try {
      return read(text);
    } catch (const Error& error) {
      throw Error(fmt::format("{}: {}", records_.place(), error.what()));
    }
  }

  // Reads a record into event_, or a step into the batch. False if it is passed over.
  bool read(std::string_view text) {
    simdjson::dom::element root;
    if (const auto problem = parse(text, root)) return reject_syntax(text, problem);
    const JsonValue record(root, "the line");
    if (!pass_.any_known && !(root.is_object() && root["type"].is_string()))
      throw Error(not_a_trace());
    const JsonValue type = record["type"];
    if (!type) type.reject("a string");
    if (read_as(type.raw_text(), record)) return true;
    if (!pass_.any_known && ++pass_.unknown > max_leading_unknown) throw Error(not_a_trace());
    if (pass_.any_known && !std::exchange(warned_of_unknown_, true))
      spdlog::warn("{}: warning: passing over this and any other record of an unknown type",
                   records_.place());
    return false;
  }

  bool read_as(std::string_view type, const JsonValue& record) {
    if (type == "insn") {
      thread_ = read_thread(record);
      image_ = catalog_.image_of(thread_);
      steps_.read(record, image_);
    } else if (type == "function") {
      event_ = catalog_.add(read_function(record));
    } else if (type == "global") {
      event_ = catalog_.add(read_global(record));
    } else if (type == "source") {
      event_ = catalog_.add(read_source(record));
    } else if (auto event = read_record(type, record, pass_.vector_size)) {
      event_ = std::move(*event);
      follow(event_);
    } else {
      return false;
    }
    return true;
  }

  void follow(const Event& event) {
    catalog_.follow(event);
    if (const auto* end = std::get_if<End>(&event)) pass_.end = *end;
    const auto* header = std::get_if<Header>(&event);
    if (!header) return;
    if (pass_.any_known) throw Error("a header in the middle of a trace; keep one trace to a file");
    pass_.vector_size = header->vector_size;
  }

  // Adds the thread's following steps, as far as they are in memory: a pipe may be slow.
  void finish_batch() {
    for (std::string_view text; !batch_.full() && !(text = records_.peek(Wait::no)).empty();
         records_.advance())
      if (!scanner_.scan(text, thread_, image_) && !add_parsed_step(text)) break;
    event_ = Steps{thread_, pass_.steps, batch_.steps(), &batch_};
    pass_.steps += batch_.size();
  }

  // What this leaves, a bad line too, comes up again in the next call of next().
  bool add_parsed_step(std::string_view text) try {
    simdjson::dom::element root;
    if (parse(text, root) != simdjson::SUCCESS) return false;
    const JsonValue record(root, "the line");
    if (record["type"].raw_text() != "insn" || read_thread(record) != thread_) return false;
    steps_.read(record, image_);
    return true;
  } catch (const Error&) {
    return false;
  }

  simdjson::error_code parse(std::string_view text, simdjson::dom::element& root) {
    return json_.parse(text.data(), text.size(), /*realloc_if_needed=*/false).get(root);
  }

  bool reject_syntax(std::string_view text, simdjson::error_code problem) {
    if (problem == simdjson::MEMALLOC) throw Error("out of memory for this line");
    if (problem == simdjson::DEPTH_ERROR)
      throw Error(fmt::format("the line is nested deeper than the limit of {}", max_nesting));
    if (!pass_.any_known && !text.starts_with(R"({"type")")) throw Error(not_a_trace());
    if (!pass_.any_known || !records_.is_unterminated())
      throw Error(fmt::format("the line is not valid JSON ({}); mend or remove it",
                              simdjson::error_message(problem)));
    warn_cut("the last line is cut off");
    return false;
  }

  void warn_cut(std::string_view how) {
    if (!std::exchange(warned_of_cut_, true))
      spdlog::warn("{}: warning: {}; using the records before it", records_.place(), how);
  }

  RecordSplitter records_;
  simdjson::dom::parser json_;
  Catalog catalog_;
  StepBatch batch_;
  StepScanner scanner_{catalog_, batch_};
  StepReader steps_{catalog_, batch_};
  ThreadNumber thread_{};  // of the batch, like the next
  Catalog::ImageNumber image_{};
  Event event_;
  Pass pass_;
  bool warned_of_cut_ = false;
  bool warned_of_unknown_ = false;
};

JsonlReader::JsonlReader(std::unique_ptr<InputFile> input)
    : parser_(std::make_unique<Parser>(std::move(input))) {}

JsonlReader::~JsonlReader() = default;

const Event* JsonlReader::next() { return parser_->next(); }
void JsonlReader::rewind() { parser_->rewind(); }
void JsonlReader::warn_unless_whole() { parser_->warn_unless_whole(*this); }
const std::string& JsonlReader::name() const { return parser_->name(); }

}  // namespace ripwalk::trace
