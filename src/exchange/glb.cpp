#include "exchange/glb.hpp"

#include <cstring>
#include <map>

#include "base/fail.hpp"

namespace embodiedhead::exchange {

Glb::Glb(std::string bytes, std::filesystem::path origin)
    : origin_(std::move(origin)), binary_(std::move(bytes)) {
  // A header of 12 bytes. Then a chunk of JSON and one of data, each after its length and its type.
  constexpr std::size_t kText = 20;
  if (!binary_.starts_with("glTF") || binary_.size() < kText)
    bad_file(origin_, "is not a binary glTF file");
  std::uint32_t length = 0;
  std::memcpy(&length, &binary_[12], sizeof length);
  if (kText + length + 8 > binary_.size()) bad_file(origin_, "is cut short");
  json_ = parse_json(binary_.substr(kText, length), origin_);
  binary_.erase(0, kText + length + 8);
}

Tensor Glb::read_view(const Json& source, int component, int64_t count, int64_t width) const {
  static const std::map<int, at::ScalarType> types{
      {5121, at::kByte}, {5123, at::kUInt16}, {5125, at::kUInt32}, {5126, at::kFloat}};
  if (!types.contains(component)) bad_file(origin_, "has values of the unknown type {}", component);
  const Tensor values = at::empty({count, width}, types.at(component));
  const int64_t row = width * values.itemsize();
  const Json& view = json_.at("bufferViews").at(source.at("bufferView").get<std::size_t>());
  const auto number = [](const Json& object, const char* key) -> int64_t {
    return object.value(key, std::uint32_t{0});
  };
  const int64_t first = number(view, "byteOffset") + number(source, "byteOffset");
  const int64_t stride = std::max(row, number(view, "byteStride"));
  if (first + (count - 1) * stride + row > std::ssize(binary_)) bad_file(origin_, "is cut short");
  for (int64_t i = 0; i < count; ++i) {
    std::memcpy(static_cast<char*>(values.data_ptr()) + i * row, &binary_[first + i * stride], row);
  }
  return values.to(at::kFloat);
}

Tensor Glb::read(const Json& accessor_index, int64_t count, int64_t width) const {
  const Json& accessor = json_.at("accessors").at(accessor_index.get<std::size_t>());
  const std::string type = width == 16 ? "MAT4" : std::format("VEC{}", width);
  if (accessor.at("count") != count || accessor.at("type") != type) {
    bad_file(origin_, "array {} should be {} of {}", accessor_index.dump(), count, type);
  }
  const int component = accessor.at("componentType");
  Tensor values = accessor.contains("bufferView") ? read_view(accessor, component, count, width)
                                                  : at::zeros({count, width});
  if (accessor.contains("sparse")) {
    const Json& sparse = accessor["sparse"];
    const int64_t changed = std::clamp<int64_t>(sparse.at("count"), 1, count);
    const Json& indices = sparse.at("indices");
    const Tensor rows = read_view(indices, indices.at("componentType"), changed, 1).flatten();
    if (!((rows >= 0) & (rows < count)).all().item<bool>())
      bad_file(origin_, "has an index out of range");
    values.index_copy_(0, rows.to(at::kLong),
                       read_view(sparse.at("values"), component, changed, width));
  }
  if (!values.isfinite().all().item<bool>()) bad_file(origin_, "holds values that are not finite");
  return values;
}

}  // namespace embodiedhead::exchange
