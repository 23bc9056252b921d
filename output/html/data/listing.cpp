#include "output/html/data/listing.h"

#include "output/html/data/shown_text.h"
#include "output/teaching/encoding_text.h"
#include "output/teaching/explanation.h"
#include "output/text/instruction_text.h"
#include "output/text/names.h"

namespace ripwalk::output::html {

int32_t Listing::add(const x86::DecodedSite& decoded, Syntax syntax) {
  const auto write_explanation = [&](trace::JsonText& json) {
    json.object([&] {
      json.key("sentence").string(explain(decoded));
      json.key("fields").array(explain_encoding(decoded.instruction), [&](const FieldText& field) {
        json.object([&] {
          json.key("name").string(field.name);
          json.key("bytes").string(field.bytes);
          json.key("bits").string(field.bits);
          json.key("meaning").string(field.meaning);
        });
      });
    });
  };
  sites_.push_back({&decoded.site, assembly_text(decoded, syntax, page_terminal),
                    decoded.is_valid() ? pool_.add(write_explanation) : 0});
  return static_cast<int32_t>(sites_.size() - 1);
}

int32_t Listing::find_or_add(const Site& site, Syntax syntax) {
  const auto listed = std::ranges::find_if(sites_, [&](const Entry& entry) {
    return entry.site->rip == site.rip && entry.site->bytes == site.bytes;
  });
  return listed == sites_.end() ? add(x86::DecodedSite(site), syntax)
                                : static_cast<int32_t>(listed - sites_.begin());
}

void Listing::write(trace::JsonText& json) const {
  constexpr size_t name_width = 80;
  json.key("sites").array(sites_, [&](const Entry& entry) {
    const Site* const site = entry.site;
    json.object([&] {
      json.key("rip").hex(site->rip);
      json.key("size").number(site->bytes.size);
      json.key("routine").string(brief_name(function_of(site->loc), name_width));
      if (site->function) json.key("start").hex(site->function->range.start);
      json.string_if_any("src", safe_text(site->src));
      json.string_if_any("inlined", brief_name(site->inlined, name_width));
      json.key("assembly").string(entry.assembly);
      json.key("explanation").number(entry.explanation);
    });
  });
  json.key("source").array(lines_, [&](const SourceLine* line) {
    json.object([&] {
      json.key("src").string(safe_text(line->src));
      json.key("text").string(safe_text_keeping(line->text, "\t"));
    });
  });
}

}  // namespace ripwalk::output::html
