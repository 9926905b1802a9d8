#include "nn/safetensors.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "base/fail.hpp"
#include "base/files.hpp"
#include "base/json.hpp"

namespace embodiedhead::nn {
namespace {

static_assert(std::endian::native == std::endian::little);

using Length = std::array<char, 8>;
constexpr std::uintmax_t kLargestTensor = 4096 * kMebibyte;

struct TypeName {
  std::string_view name;
  at::ScalarType type;
};
constexpr std::array<TypeName, 7> kTypes{{{"F64", at::kDouble},
                                          {"F32", at::kFloat},
                                          {"F16", at::kHalf},
                                          {"BF16", at::kBFloat16},
                                          {"I64", at::kLong},
                                          {"I32", at::kInt},
                                          {"U8", at::kByte}}};

bool fills(at::ScalarType type, at::IntArrayRef shape, int64_t bytes) {
  // As a double, which no shape can overflow. Even an empty tensor's strides must fit.
  auto extent = static_cast<double>(at::elementSize(type));
  for (const int64_t size : shape) {
    if (size < 0) return false;
    extent *= static_cast<double>(std::max<int64_t>(size, 1));
  }
  if (std::ranges::count(shape, 0) > 0) return bytes == 0 && extent <= kLargestTensor;
  return extent == static_cast<double>(bytes);
}

}  // namespace

SafetensorsFile::SafetensorsFile(std::filesystem::path path) : path_(std::move(path)) {
  auto stream = open_input(path_);
  Length length{};
  stream.read(length.data(), length.size());
  const auto header_size = std::bit_cast<int64_t>(length);
  if (stream.gcount() == 0) bad_file(path_, "is empty");
  if (!stream || header_size < 2 || header_size > INT32_MAX || stream.peek() != '{' ||
      !std::filesystem::is_regular_file(path_)) {
    bad_file(path_, "not a safetensors file");
  }
  check_size(header_size, kLargestJson, path_.string() + " (its header)");
  const int64_t data_start = std::ssize(length) + header_size;
  const int64_t data_size = static_cast<int64_t>(std::filesystem::file_size(path_)) - data_start;
  if (data_size < 0) bad_file(path_, "the file is cut short");
  std::string text(header_size, '\0');
  stream.read(text.data(), header_size);

  const Json header = parse_json(text, path_);
  try {
    for (const auto& [name, fields] : header.items()) {
      if (name == "__metadata__") {
        if (!fields.is_null()) metadata_ = fields.get<Metadata>();
        continue;
      }
      const auto [begin, end] = fields.at("data_offsets").get<std::array<int64_t, 2>>();
      if (end > data_size) bad_file(path_, "the file is cut short");
      if (begin < 0 || end < begin) bad_file(path_, "the offsets of {} are damaged", name);
      check_size(end - begin, kLargestTensor, std::format("{} ({})", path_.string(), name));
      entries_.emplace(
          name, Entry{fields.at("dtype"), fields.at("shape"), data_start + begin, end - begin});
    }
  } catch (const Json::exception& error) {
    bad_file(path_, "damaged header: {}", cause_of(error));
  }
  check_extents();
}

/// The format forbids sharing bytes, by which a small file could fill any memory.
void SafetensorsFile::check_extents() const {
  std::vector<std::pair<int64_t, int64_t>> extents;
  extents.reserve(entries_.size());
  for (const auto& [name, stored] : entries_)
    extents.emplace_back(stored.offset, stored.offset + stored.bytes);
  std::ranges::sort(extents);
  const auto overlap = [](const auto& a, const auto& b) { return a.second > b.first; };
  if (std::ranges::adjacent_find(extents, overlap) != extents.end())
    bad_file(path_, "its tensors overlap");
}

std::string SafetensorsFile::metadata(const std::string& key) const {
  return metadata_.contains(key) ? metadata_.at(key) : "";
}

const SafetensorsFile::Entry& SafetensorsFile::entry(const std::string& name) const {
  if (!contains(name)) bad_file(path_, "has no tensor {}", name);
  return entries_.at(name);
}

Tensor SafetensorsFile::read(const std::string& name, at::IntArrayRef shape) const {
  const Entry& stored = entry(name);
  // Only now, since a file may hold tensors of other types that nobody asks for.
  const auto* type = std::ranges::find(kTypes, stored.type, &TypeName::name);
  if (type == kTypes.end()) bad_file(path_, "{} has the unsupported type {}", name, stored.type);
  if (!fills(type->type, stored.shape, stored.bytes))
    bad_file(path_, "the shape of {} does not match its data", name);
  if (!has_shape(stored.shape, shape)) {
    bad_file(path_, "{} should have shape {} but has {}", name, c10::str(shape),
             c10::str(at::IntArrayRef(stored.shape)));
  }
  Tensor tensor = at::empty(stored.shape, type->type);
  auto stream = open_input(path_);
  stream.seekg(stored.offset);
  if (!stream.read(static_cast<char*>(tensor.data_ptr()), static_cast<int64_t>(tensor.nbytes()))) {
    bad_file(path_, "the file is cut short");
  }
  return tensor;
}

void write_safetensors(const std::filesystem::path& path, const Tensors& tensors,
                       const Metadata& metadata) {
  Json header = Json::object();
  if (!metadata.empty()) header["__metadata__"] = metadata;
  // The widest types first, as the reference writer does, so that a reader can map them aligned.
  std::vector<std::pair<std::string, Tensor>> ordered(tensors.begin(), tensors.end());
  std::ranges::stable_sort(ordered, std::greater(),
                           [](const auto& named) { return named.second.itemsize(); });
  std::size_t offset = 0;
  for (const auto& [name, tensor] : ordered) {
    const auto* type = std::ranges::find(kTypes, tensor.scalar_type(), &TypeName::type);
    TORCH_INTERNAL_ASSERT(type != kTypes.end());
    header[name] = {{"dtype", type->name},
                    {"shape", tensor.sizes().vec()},
                    {"data_offsets", {offset, offset + tensor.nbytes()}}};
    offset += tensor.nbytes();
  }
  std::string text = header.dump();
  text.resize((text.size() + 7) / 8 * 8, ' ');

  PendingFile file(path);
  const auto length = std::bit_cast<Length>(int64_t{std::ssize(text)});
  file.write({length.data(), length.size()});
  file.write(text);
  for (const auto& [name, tensor] : ordered) {
    const Tensor dense = tensor.detach().cpu().contiguous();
    file.write({static_cast<const char*>(dense.const_data_ptr()), dense.nbytes()});
  }
  file.commit();
}

}  // namespace embodiedhead::nn
