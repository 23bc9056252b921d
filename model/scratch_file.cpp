#include "model/scratch_file.h"

#include <fcntl.h>

#include <cstdlib>

#include "model/error.h"

namespace ripwalk {

ScratchFile::ScratchFile() {
  const char* const chosen = std::getenv("TMPDIR");
  const std::string folder = chosen && *chosen ? chosen : "/tmp";
  std::string path = folder + "/ripwalk-XXXXXX";
  descriptor_ = Descriptor(::mkostemp(path.data(), O_CLOEXEC));
  if (!descriptor_) throw_errno("can't make a temporary file in " + folder + " (set TMPDIR)");
  ::unlink(path.c_str());
}

}  // namespace ripwalk
