#include "output/html/document.h"

#include <fmt/format.h>

#include "output/html/assets.h"
#include "output/html/base64.h"

namespace ripwalk::output::html {
namespace {

// The browser runs only this very script and style, loads nothing, and refuses to parse a string as
// markup.
std::string security_policy() {
  return fmt::format(
      "default-src 'none'; script-src 'sha256-{}'; style-src 'sha256-{}'; base-uri 'none'; "
      "form-action 'none'; require-trusted-types-for 'script'",
      base64(page_script.sha256), base64(page_style.sha256));
}

// Only a < can end a script element or start a comment in it. In JSON it occurs only in strings.
void write_inert(trace::OutputFile& file, std::string_view json) {
  for (size_t at = 0; (at = json.find('<')) != std::string_view::npos; json.remove_prefix(at + 1)) {
    file.write(json.substr(0, at));
    file.write("\\u003c");
  }
  file.write(json);
}

}  // namespace

void write_document(trace::OutputFile& file, const trace::JsonText& data) {
  file.require_headroom(page_style.text.size() + page_body.text.size() + data.text().size() +
                        page_script.text.size());
  file.write(fmt::format(R"(<!doctype html>
<!-- Written by ripwalk. This file holds the traced program's memory values and source. -->
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>ripwalk</title>
<style>{}</style>
</head>
<body>
{}<script type="application/json" id="data">)",
                         security_policy(), page_style.text, page_body.text));
  write_inert(file, data.text());
  file.write(fmt::format("</script>\n<script type=\"module\">{}</script>\n</body>\n</html>\n",
                         page_script.text));
}

}  // namespace ripwalk::output::html
