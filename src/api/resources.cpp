#include "api/resources.hpp"

#include <dlfcn.h>

#include "base/fail.hpp"

namespace embodiedhead {
namespace {

std::filesystem::path resource_folder() {
  static const char anchor = 0;
  Dl_info library{};
  if (dladdr(&anchor, &library) == 0) fail(ErrorKind::bad_file, "cannot locate the library");
  const auto folder = std::filesystem::canonical(library.dli_fname).parent_path();
  return (folder / EMBODIEDHEAD_RESOURCES_FROM_LIBRARY).lexically_normal();
}

}  // namespace

std::filesystem::path find_resource(const std::filesystem::path& name) {
  static const auto folder = resource_folder();
  auto path = folder / name;
  if (!std::filesystem::exists(path)) bad_file(path, "is missing from this installation");
  return path;
}

}  // namespace embodiedhead
