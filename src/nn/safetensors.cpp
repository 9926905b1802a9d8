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
constexpr int64_t kLargestHeader = 100'000'000;  // As in the reference reader.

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

/// As a double, which no shape can overflow.
double byte_count(at::ScalarType type, const std::vector<int64_t>& shape) {
  auto bytes = static_cast<double>(at::elementSize(type));
  for (const int64_t size : shape) bytes *= static_cast<double>(size);
  return bytes;
}

}  // namespace

SafetensorsFile::SafetensorsFile(std::filesystem::path path) : path_(std::move(path)) {
  auto stream = open_input(path_);
  Length length{};
  stream.read(length.data(), length.size());
  const auto header_size = std::bit_cast<int64_t>(length);
  if (!stream || header_size < 2 || header_size > kLargestHeader || stream.peek() != '{') {
    bad_file(path_, "not a safetensors file");
  }
  const int64_t data_start = std::ssize(length) + header_size;
  const int64_t data_size = static_cast<int64_t>(std::filesystem::file_size(path_)) - data_start;
  if (data_size < 0) bad_file(path_, "the file is cut short");
  std::string text(header_size, '\0');
  stream.read(text.data(), header_size);

  const Json header = parse_json(text, path_);
  try {
    for (const auto& [name, entry] : header.items()) {
      if (name == "__metadata__") {
        metadata_ = entry.get<Metadata>();
        continue;
      }
      const auto type_name = entry.at("dtype").get<std::string>();
      const auto* type = std::ranges::find(kTypes, type_name, &TypeName::name);
      if (type == kTypes.end()) bad_file(path_, "{} has the unsupported type {}", name, type_name);
      const auto shape = entry.at("shape").get<std::vector<int64_t>>();
      const auto [begin, end] = entry.at("data_offsets").get<std::array<int64_t, 2>>();
      if (end > data_size) bad_file(path_, "the file is cut short");
      if (begin < 0 || end < begin ||
          std::ranges::any_of(
              shape, [](auto n) { return n < 0; }) ||
          byte_count(type->type, shape) != static_cast<double>(end - begin)) {
        bad_file(path_, "the shape of {} does not match its data", name);
      }
      entries_.emplace(name, Entry{type->type, shape, data_start + begin});
    }
  } catch (const Json::exception& error) {
    bad_file(path_, "damaged header: {}", error.what());
  }
}

std::string SafetensorsFile::metadata(const std::string& key) const {
  return metadata_.contains(key) ? metadata_.at(key) : "";
}

Tensor SafetensorsFile::read(const std::string& name, at::IntArrayRef shape) const {
  if (!contains(name)) bad_file(path_, "has no tensor {}", name);
  const Entry& entry = entries_.at(name);
  if (!has_shape(entry.shape, shape)) {
    bad_file(path_, "{} should have shape {} but has {}", name, c10::str(shape),
             c10::str(at::IntArrayRef(entry.shape)));
  }
  Tensor tensor = at::empty(entry.shape, entry.type);
  auto stream = open_input(path_);
  stream.seekg(entry.offset);
  if (!stream.read(static_cast<char*>(tensor.data_ptr()), static_cast<int64_t>(tensor.nbytes()))) {
    bad_file(path_, "the file is cut short");
  }
  return tensor;
}

void write_safetensors(const std::filesystem::path& path, const Tensors& tensors,
                       const Metadata& metadata) {
  Json header = Json::object();
  if (!metadata.empty()) header["__metadata__"] = metadata;
  std::size_t offset = 0;
  for (const auto& [name, tensor] : tensors) {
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
  for (const auto& [name, tensor] : tensors) {
    const Tensor dense = tensor.detach().cpu().contiguous();
    file.write({static_cast<const char*>(dense.const_data_ptr()), dense.nbytes()});
  }
  file.commit();
}

}  // namespace embodiedhead::nn
