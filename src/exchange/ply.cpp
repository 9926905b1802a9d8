#include "exchange/ply.hpp"

#include <Eigen/Geometry>
#include <Eigen/SVD>

#include <algorithm>
#include <cstring>
#include <sstream>

#include "base/fail.hpp"
#include "base/files.hpp"
#include "head/avatar.hpp"

namespace embodiedhead::exchange {
namespace {

using Matrix = Eigen::Matrix<float, 3, 3, Eigen::RowMajor>;

constexpr std::size_t kLongestHeader = 1 << 16;
constexpr float kThinnest = 1e-5F;  // A flat Gaussian's thickness would have no logarithm.

std::vector<std::string> numbered_names(const std::string& prefix, int count) {
  std::vector<std::string> names(count);
  for (int i = 0; i < count; ++i) names[i] = std::format("{}_{}", prefix, i);
  return names;
}

}  // namespace

Ply::Ply(std::string_view bytes, std::filesystem::path origin) : origin_(std::move(origin)) {
  std::istringstream header{std::string(bytes.substr(0, kLongestHeader))};
  if (!bytes.starts_with("ply")) bad_file(origin_, "is not a PLY file");
  int64_t count = 0;
  for (std::string line; !line.starts_with("end_header");) {
    if (!std::getline(header, line) || header.eof()) bad_file(origin_, "has a damaged header");
    std::string word;
    std::string kind;
    std::istringstream words(line);
    words >> word >> kind;
    if (word == "format" && kind != "binary_little_endian")
      bad_file(origin_, "is {}, not binary_little_endian", kind);
    if (word == "element" && (kind != "vertex" || !(words >> count)))
      bad_file(origin_, "holds more than Gaussians");
    if (word != "property") continue;
    if (kind != "float" && kind != "float32")
      bad_file(origin_, "has a property of {}, not float", kind);
    words >> names_.emplace_back();
  }
  if (count < 1 || names_.empty()) bad_file(origin_, "has no Gaussians");
  head::check_gaussian_count(count, origin_);
  bytes.remove_prefix(header.tellg());
  if (bytes.size() < count * names_.size() * sizeof(float)) bad_file(origin_, "is cut short");
  values_ = at::empty({count, std::ssize(names_)});
  std::memcpy(values_.data_ptr(), bytes.data(), values_.nbytes());
}

bool Ply::has(const std::string& name) const { return std::ranges::count(names_, name) > 0; }

Tensor Ply::columns(const std::vector<std::string>& names) const {
  std::vector<Tensor> found;
  for (const std::string& name : names) {
    if (!has(name)) bad_file(origin_, "has no property {}", name);
    found.push_back(values_.select(1, std::ranges::find(names_, name) - names_.begin()));
    if (!found.back().isfinite().all().item<bool>()) bad_file(origin_, "{} is not finite", name);
  }
  return at::stack(found, 1);
}

Tensor Ply::numbered(const std::string& prefix, int count) const {
  return columns(numbered_names(prefix, count));
}

Tensor Ply::axes() const {
  const Tensor quaternions = numbered("rot", 4);
  const Tensor turns = at::empty({size(), 3, 3});
  for (int64_t i = 0; i < size(); ++i) {
    const auto q = elements(quaternions).subspan(4 * i);
    Matrix::Map(&elements(turns)[9 * i]) =
        Eigen::Quaternionf(q[0], q[1], q[2], q[3]).normalized().matrix();
  }
  return turns * numbered("scale", 3).clamp_max(5).exp().unsqueeze(1);
}

void write_ply(const std::filesystem::path& path, const Tensor& centres, const Tensor& axes,
               const Tensor& colours, const Tensor& opacities) {
  const int64_t count = centres.size(0);
  const Tensor dense = axes.contiguous();
  const Tensor shapes = at::empty({count, 7});
  for (int64_t i = 0; i < count; ++i) {
    const Eigen::JacobiSVD<Matrix, Eigen::ComputeFullU> parts(Matrix::Map(&elements(dense)[9 * i]));
    const Eigen::Quaternionf turn(Matrix(parts.matrixU() * parts.matrixU().determinant()));
    Eigen::Vector<float, 7>::Map(&elements(shapes)[7 * i])
        << parts.singularValues().array().max(kThinnest).log().matrix(),
        turn.w(), turn.vec();
  }
  constexpr int kHigherHarmonics = 45;
  const Tensor rows =
      at::cat({centres, at::zeros({count, 3}), (colours - 0.5) / kHarmonic0,
               at::zeros({count, kHigherHarmonics}), opacities.logit(1e-4).unsqueeze(1), shapes},
              1)
          .contiguous();

  PendingFile file(path);
  file.write(std::format("ply\nformat binary_little_endian 1.0\nelement vertex {}\n", count));
  for (const auto& names : {{"x", "y", "z", "nx", "ny", "nz"},
                            numbered_names("f_dc", 3),
                            numbered_names("f_rest", kHigherHarmonics),
                            {"opacity"},
                            numbered_names("scale", 3),
                            numbered_names("rot", 4)}) {
    for (const std::string& name : names) file.write(std::format("property float {}\n", name));
  }
  file.write("end_header\n");
  file.write({static_cast<const char*>(rows.const_data_ptr()), rows.nbytes()});
  file.commit();
}

}  // namespace embodiedhead::exchange
