#include "data/numpy.hpp"

#include <cstring>
#include <regex>

#include "base/fail.hpp"
#include "base/files.hpp"
#include "data/zip_file.hpp"

namespace embodiedhead::data {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kLongestHeader = 2048;

/// Takes the header, a Python dictionary, off the front of `bytes`.
std::string take_header(std::string_view& bytes, const fs::path& origin) {
  if (!bytes.starts_with(kMagic) || bytes.size() < 12) bad_file(origin, "is not a NumPy array");
  const std::size_t length_bytes = bytes[kMagic.size()] == 1 ? 2 : 4;
  std::uint32_t length = 0;
  std::memcpy(&length, &bytes[kMagic.size() + 2], length_bytes);
  bytes.remove_prefix(kMagic.size() + 2 + length_bytes);
  if (length > std::min(bytes.size(), kLongestHeader)) bad_file(origin, "has a damaged header");
  std::string header(bytes.substr(0, length));
  bytes.remove_prefix(length);
  return header;
}

Tensor parse_array(std::string_view bytes, const fs::path& origin) {
  static const std::regex type_entry(R"('descr': *'<f([248])')");
  static const std::regex shape_entry(R"('shape': *\(((\d{1,10}L?, *){0,7}(\d{1,10}L?)?) *\))");
  static const std::regex number(R"(\d+)");
  const std::string header = take_header(bytes, origin);
  std::smatch match;
  if (!std::regex_search(header, match, type_entry)) bad_file(origin, "does not hold floats");
  const auto type = std::array{at::kHalf, at::kFloat, at::kDouble}.at(std::stoi(match[1]) / 4);
  if (!std::regex_search(header, match, shape_entry)) bad_file(origin, "has a damaged header");

  std::vector<int64_t> shape;
  auto size = static_cast<double>(at::elementSize(type));
  for (std::sregex_iterator next(match[1].first, match[1].second, number), end; next != end;
       ++next) {
    size *= static_cast<double>(shape.emplace_back(std::stoll(next->str())));
  }
  if (size != static_cast<double>(bytes.size()))
    bad_file(origin, "its shape does not match its size");
  if (bytes.empty()) bad_file(origin, "is empty");
  const bool fortran = header.find("'fortran_order': True") != std::string::npos;
  if (fortran) std::ranges::reverse(shape);
  Tensor array = at::empty(shape, type);
  std::memcpy(array.data_ptr(), bytes.data(), bytes.size());
  for (int64_t axis = 0; fortran && axis < array.dim() / 2; ++axis) {
    array = array.transpose(axis, -1 - axis);
  }
  array = array.to(at::kFloat);
  if (!array.isfinite().all().item<bool>()) bad_file(origin, "holds values that are not finite");
  return array.contiguous();
}

}  // namespace

Tensor read_npy(const fs::path& path) { return parse_array(read_bytes(path), path); }

nn::Tensors read_npz(const fs::path& path, std::span<const std::string> names) {
  const ZipFile archive(path, "NumPy archive");
  nn::Tensors arrays;
  for (const std::string& name : names) {
    if (!archive.contains(name + ".npy")) continue;
    arrays[name] = parse_array(archive.read(name + ".npy"), archive.origin(name));
  }
  return arrays;
}

void write_npy(const fs::path& path, const Tensor& matrix) {
  constexpr std::size_t kHeader = 118;  // With the ten bytes before it, a multiple of 64.
  const auto entries = std::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, {})}}",
                                   matrix.size(0), matrix.size(1));
  const Tensor dense = matrix.to(at::kFloat).contiguous();
  PendingFile file(path);
  file.write(
      std::format("{}{:c}{:c}{:c}{:c}{:{}}\n", kMagic, 1, 0, kHeader, 0, entries, kHeader - 1));
  file.write({static_cast<const char*>(dense.const_data_ptr()), dense.nbytes()});
  file.commit();
}

}  // namespace embodiedhead::data
