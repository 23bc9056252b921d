#include "trace/jsonl/part_writing.h"

#include <algorithm>

#include "trace/jsonl/vocabulary.h"

namespace ripwalk::trace {

void write_register_members(JsonText& json, const RegisterSubset& registers) {
  for (size_t i = 0; i < register_count; ++i) {
    if (!registers.present[i]) continue;
    const Register reg = Register::rax + i;
    json.key(register_name(reg, registers.values.vector_size)).value(registers.values.bytes(reg));
  }
}

void write_call_members(JsonText& json, const Call& call, std::string_view name_key) {
  const auto list_if_any = [&](std::string_view key, const auto& has, const auto& write_one) {
    if (std::ranges::any_of(call.args, has)) json.key(key).array(call.args, write_one);
  };
  json.key(name_key).string(call.name);
  json.key("args").array(call.args, [&](const Argument& arg) { json.hex(arg.value); });
  list_if_any(
      "types", [](const Argument& arg) { return arg.type != ArgumentType::unknown; },
      [&](const Argument& arg) { json.string(word_for(arg.type)); });
  list_if_any(
      "strings", [](const Argument& arg) { return arg.text.has_value(); },
      [&](const Argument& arg) { arg.text ? json.string(*arg.text) : json.null(); });
  list_if_any("cut", &Argument::text_cut, [&](const Argument& arg) { json.boolean(arg.text_cut); });
  if (const auto& result = call.result) {
    json.key("result").hex(result->value);
    if (result->type != ArgumentType::unknown)
      json.key("result_type").string(word_for(result->type));
    if (result->text) json.key("result_string").string(*result->text);
    json.flag_if_set("result_cut", result->text_cut);
  }
  json.string_if_any("error", call.error);
  json.flag_if_set("unlisted_writes", call.unlisted_writes);
}

void write_site_members(JsonText& json, const Site& site) {
  json.key("rip").hex(site.rip);
  json.string_if_any("loc", site.loc);
  json.string_if_any("src", site.src);
  json.string_if_any("inlined", site.inlined);
  if (site.architecture == Architecture::x86_32) json.key("bits").number(32);
  json.key("bytes").hex_bytes(site.bytes.span());
  json.key("asm").string(site.assembly);
  json.string_if_any("target", site.target);
}

void write_detail_members(JsonText& json, const StepDetail& detail) {
  if (detail.rep) json.key("rep").number(*detail.rep);
  json.flag_if_set("partial", detail.partial);
  if (detail.syscall)
    json.key("syscall").object([&] { write_call_members(json, *detail.syscall); });
  if (!detail.backtrace.empty()) write_backtrace(json.key("backtrace"), detail.backtrace);
}

void write_backtrace(JsonText& json, const Backtrace& backtrace) {
  json.array(backtrace, [&](const Frame& frame) {
    json.object([&] {
      json.key("rip").hex(frame.rip);
      json.string_if_any("loc", frame.loc);
      json.string_if_any("src", frame.src);
      json.array_if_any("inlined", frame.inlined, [&](const InlinedCall& call) {
        json.object([&] {
          json.key("function").string(call.function);
          json.string_if_any("called_at", call.called_at);
        });
      });
      json.key("via").string(word_for(frame.via == Via::call ? Via::cfi : frame.via));
      json.flag_if_set("rebuilt", frame.via == Via::call);
      if (frame.cfa.value != 0) json.key("cfa").hex(frame.cfa);
    });
  });
}

}  // namespace ripwalk::trace
