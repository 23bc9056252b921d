#include "output/html/data/listing.h"

#include "output/html/data/shown_text.h"
#include "output/text/instruction_text.h"
#include "output/text/names.h"
#include "x86/encoding.h"
#include "x86/explanation.h"

namespace ripwalk::output::html {

int32_t Listing::add(const Site& site) {
  sites_.push_back(&site);
  return static_cast<int32_t>(sites_.size() - 1);
}

Ref Listing::explanation_of(const Site& site) {
  const auto instruction = x86::decode(site.bytes.span(), site.rip, site.architecture);
  if (!instruction) return 0;
  return pool_.add([&](trace::JsonText& json) {
    json.object([&] {
      json.key("sentence").string(x86::explain(*instruction));
      json.key("fields").array(x86::take_apart(*instruction), [&](const x86::EncodingField& field) {
        json.object([&] {
          json.key("name").string(field.name);
          json.key("bytes").string(bytes_text(site.bytes.span().subspan(field.offset, field.size)));
          json.key("bits").string(field.bits);
          json.key("meaning").string(field.meaning);
        });
      });
    });
  });
}

void Listing::write(trace::JsonText& json, Syntax syntax) {
  constexpr size_t name_width = 80;
  json.key("sites").array(sites_, [&](const Site* site) {
    json.object([&] {
      json.key("rip").hex(site->rip);
      json.key("size").number(site->bytes.size);
      json.key("routine").string(brief_name(function_of(site->loc), name_width));
      if (site->function) json.key("start").hex(site->function->range.start);
      json.string_if_any("src", safe_text(site->src));
      json.string_if_any("inlined", brief_name(site->inlined, name_width));
      json.key("assembly").string(assembly_text(*site, syntax, page_terminal));
      json.key("explanation").number(explanation_of(*site));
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
