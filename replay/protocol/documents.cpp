#include "replay/protocol/documents.h"

#include <elf.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "analysis/machine/process_state.h"
#include "trace/json/json_text.h"

namespace ripwalk::replay {
namespace {

uint64_t number_of(const Stage& stage, const MappedModule& mapped) {
  return &mapped - stage.modules.data() + 1;
}

// XML can't hold control characters or bytes that aren't UTF-8, so such a file gets another name.
std::string name_attribute(const ModuleFiles::Found& found) {
  const auto is_control = [](unsigned char byte) { return byte < ' '; };
  if (!trace::is_utf8(found.path) || std::ranges::any_of(found.path, is_control))
    return outside_path(found.file->descriptor());
  std::string xml;
  for (const char byte : found.path)
    if (std::string_view("&<>\"").find(byte) != std::string_view::npos)
      xml += fmt::format("&#{};", int{byte});
    else
      xml += byte;
  return xml;
}

const symbols::ModuleFile* executable_file(Debuggee& debuggee) {
  const MappedModule* const executable = debuggee.stage().executable();
  return executable ? debuggee.file_of(executable->module).file.get() : nullptr;
}

}  // namespace

std::optional<std::string> executable_path(Debuggee& debuggee) {
  if (!executable_file(debuggee)) return std::nullopt;
  return debuggee.file_of(debuggee.stage().executable()->module).path;
}

// Only the entries by which GDB finds the program and its loader.
std::optional<std::string> auxiliary_vector(Debuggee& debuggee) {
  const Stage& stage = debuggee.stage();
  const symbols::ModuleFile* const file = executable_file(debuggee);
  if (!file) return std::nullopt;
  std::string bytes;
  const auto add = [&](uint64_t type, uint64_t value) {
    for (const uint64_t word : {type, value})
      bytes.append(reinterpret_cast<const char*>(&word), word_size(stage.architecture));
  };
  const uint64_t bias = stage.executable()->module.bias;
  const symbols::ModuleFile::Table headers = file->program_headers();
  add(AT_PAGESZ, page_size);
  add(AT_PHDR, headers.address.value + bias);
  add(AT_PHENT, headers.entry_size);
  add(AT_PHNUM, headers.count);
  add(AT_ENTRY, file->entry().value + bias);
  for (const MappedModule& mapped : stage.modules)
    if (analysis::file_name_of(mapped.module).starts_with("ld-")) add(AT_BASE, mapped.module.bias);
  add(AT_NULL, 0);
  return bytes;
}

// A trace has all of it only for a fault: the number, errno, the code and the address.
std::optional<std::string> signal_information(Debuggee& debuggee, ThreadNumber thread) {
  const Signal* const signal = debuggee.signal();
  if (!signal || signal->thread != thread || !signal->fault_address) return std::nullopt;
  const std::array<int32_t, 3> head = {signal->number, 0, signal->code};
  const uint32_t word = word_size(debuggee.stage().architecture);
  std::string bytes(128, '\0');
  std::memcpy(bytes.data(), head.data(), sizeof head);
  std::memcpy(&bytes[word == 8 ? 16 : 12], &*signal->fault_address, word);
  return bytes;
}

std::string thread_list(Debuggee& debuggee) {
  std::string xml = "<threads>";
  for (const ThreadNumber thread : debuggee.threads())
    xml += fmt::format(R"(<thread id="{:x}">tid {}</thread>)", static_cast<uint32_t>(thread),
                       debuggee.tid_of(thread));
  return xml + "</threads>";
}

std::string library_list(Debuggee& debuggee) {
  const Stage& stage = debuggee.stage();
  const MappedModule* const executable = stage.executable();
  std::string xml = fmt::format(R"(<library-list-svr4 version="1.0" main-lm="{:#x}">)",
                                executable ? number_of(stage, *executable) : 0);
  std::set<uint64_t> listed;  // a library may be loaded at one address many times
  for (const MappedModule& mapped : stage.modules) {
    const ModuleFiles::Found& found = debuggee.file_of(mapped.module);
    const uint64_t bias = mapped.module.bias;
    if (!found.file || &mapped == executable || !listed.insert(bias).second) continue;
    xml += fmt::format(R"(<library name="{}" lm="{:#x}" l_addr="{:#x}" l_ld="{:#x}" lmid="0x0"/>)",
                       name_attribute(found), number_of(stage, mapped), bias,
                       found.file->dynamic_section().value + bias);
  }
  return xml + "</library-list-svr4>";
}

const MappedModule* module_numbered(const Stage& stage, uint64_t number) {
  return number - 1 < stage.modules.size() ? &stage.modules[number - 1] : nullptr;
}

}  // namespace ripwalk::replay
