#include "trace/file/scratch_file.h"

#include <fcntl.h>

#include <cstdlib>

#include "model/error.h"

namespace ripwalk::trace {
namespace {

Descriptor make_in(const std::string& folder, const char* advice) {
  std::string path = folder + "/ripwalk-XXXXXX";
  Descriptor file(::mkostemp(path.data(), O_CLOEXEC));
  if (!file) throw_errno("can't make a temporary file in " + folder + advice);
  ::unlink(path.c_str());
  return file;
}

}  // namespace

ScratchFile::ScratchFile() {
  const char* const chosen = std::getenv("TMPDIR");
  descriptor_ = make_in(chosen && *chosen ? chosen : "/tmp", " (set TMPDIR)");
}

ScratchFile::ScratchFile(const std::string& folder) : descriptor_(make_in(folder, "")) {}

}  // namespace ripwalk::trace
