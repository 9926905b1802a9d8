#include "eval/videos.hpp"

#include <opencv2/imgproc.hpp>

#include <set>

#include "api/device.hpp"
#include "base/files.hpp"
#include "base/progress.hpp"
#include "base/workers.hpp"
#include "media/video_reader.hpp"
#include "script/module.hpp"

namespace embodiedhead::eval {
namespace {

namespace fs = std::filesystem;

constexpr int kCrop = 256;
constexpr double kHighestPsnr = 100;  // In place of infinity, for equal pictures.

std::map<std::string, fs::path> videos_in(const fs::path& folder) {
  const std::set<std::string> kinds{".avi", ".mkv", ".mov", ".mp4", ".webm"};
  std::map<std::string, fs::path> videos;
  for (const fs::path& path : list_files(folder)) {
    if (kinds.contains(extension_of(path)) && !videos.emplace(path.stem().string(), path).second) {
      bad_file(path, "another video here has the same name");
    }
  }
  return videos;
}

double structural_similarity(const cv::Mat3d& a, const cv::Mat3d& b) {
  constexpr int kWindow = 11;
  const auto local_mean = [](const cv::Mat& image) {
    cv::Mat blurred;
    cv::GaussianBlur(image, blurred, {kWindow, kWindow}, 1.5);
    return blurred({kWindow / 2, kWindow / 2, image.cols - kWindow + 1, image.rows - kWindow + 1})
        .reshape(1);
  };
  const cv::Mat mean_a = local_mean(a);
  const cv::Mat mean_b = local_mean(b);
  const cv::Mat product = mean_a.mul(mean_b);
  const cv::Mat squares = mean_a.mul(mean_a) + mean_b.mul(mean_b);
  const cv::Mat covariance = local_mean(a.mul(b)) - product;
  const cv::Mat variances = local_mean(a.mul(a) + b.mul(b)) - squares;
  constexpr double kC1 = (0.01 * 255) * (0.01 * 255);
  constexpr double kC2 = (0.03 * 255) * (0.03 * 255);
  return cv::mean((2 * product + kC1).mul(2 * covariance + kC2) /
                  (squares + kC1).mul(variances + kC2))[0];
}

/// [1, 3, height, width], from -1 to 1.
Tensor network_input(const cv::Mat3b& picture, at::Device device) {
  const Tensor bytes = at::from_blob(picture.data, {1, picture.rows, picture.cols, 3}, at::kByte);
  return (bytes.permute({0, 3, 1, 2}) / 127.5 - 1).to(device);
}

/// The mean PSNR, SSIM and LPIPS.
cv::Vec3d compare(const fs::path& truth, const fs::path& rendered, const script::Module* lpips) {
  const nn::ThreadLimit one_thread(1);
  media::VideoReader first(truth);
  media::VideoReader second(rendered);
  cv::Vec3d sums;
  for (int frames = 0;; ++frames) {
    const cv::Mat3b* whole_a = first.next();
    const cv::Mat3b* whole_b = second.next();
    if (whole_a == nullptr || whole_b == nullptr) {
      if (frames == 0) bad_file(whole_a == nullptr ? truth : rendered, "holds no pictures");
      return sums / frames;
    }
    const auto [width, height] = whole_a->size();
    if (whole_b->size() != whole_a->size() || std::min(width, height) < kCrop) {
      bad_file(rendered, "is {}x{} and the truth {}x{}; they must match, and be {} or more",
               whole_b->cols, whole_b->rows, width, height, kCrop);
    }
    const cv::Rect middle((width - kCrop) / 2, (height - kCrop) / 2, kCrop, kCrop);
    const cv::Mat3b a = (*whole_a)(middle).clone();
    const cv::Mat3b b = (*whole_b)(middle).clone();
    sums[0] += std::min(cv::PSNR(a, b), kHighestPsnr);
    sums[1] += structural_similarity(a, b);
    if (lpips == nullptr) continue;
    const at::Device device = lpips->device();
    sums[2] += lpips->call("forward", {network_input(a, device), network_input(b, device)}, {1})
                   .item<double>();
  }
}

}  // namespace

Results compare_videos(const fs::path& truth, const fs::path& rendered, const fs::path& lpips,
                       const EngineOptions& options) {
  const auto ours = videos_in(rendered);
  std::vector<std::pair<fs::path, fs::path>> pairs;
  Results skipped = Results::object();
  for (const auto& [name, path] : ours) skipped[name] = "it has no true video";
  for (const auto& [name, path] : videos_in(truth)) {
    skipped[name] = "it has no rendered video";
    if (!ours.contains(name)) continue;
    skipped.erase(name);
    pairs.emplace_back(path, ours.at(name));
  }
  if (pairs.empty()) bad_file(rendered, "has no video named as one in {}", truth.string());
  std::unique_ptr<script::Module> network;
  if (!lpips.empty()) {
    network =
        std::make_unique<script::Module>(lpips, choose_device(options.device).placement.device);
    network->expect("forward", "(Tensor, Tensor) -> Tensor");
  }

  cv::Vec3d means;
  in_order(
      pairs.size(), options.threads,
      [&](std::size_t i) { return compare(pairs[i].first, pairs[i].second, network.get()); },
      [&](int64_t done, const cv::Vec3d& scores) {
        means += scores / static_cast<double>(pairs.size());
        report(options.progress, {"Comparing videos", done + 1, std::ssize(pairs)});
      });
  Results results{{"videos", pairs.size()}, {"psnr", means[0]}, {"ssim", means[1]}};
  if (network) results["lpips"] = means[2];
  results["skipped"] = skipped;
  return results;
}

}  // namespace embodiedhead::eval
