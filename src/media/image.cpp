#include "media/image.hpp"

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "base/fail.hpp"
#include "base/files.hpp"

namespace embodiedhead::media {

Image read_image(const std::filesystem::path& path) {
  open_input(path);
  // Only the first applies the rotation tag, and only the second keeps alpha.
  Image image{cv::imread(path.string(), cv::IMREAD_COLOR_RGB), {}};
  if (image.rgb.empty()) bad_file(path, "not a picture");
  const cv::Mat stored = cv::imread(path.string(), cv::IMREAD_UNCHANGED);
  if (stored.channels() == 4 && stored.size() == image.rgb.size()) {
    cv::Mat alpha;
    cv::extractChannel(stored, alpha, 3);
    alpha.convertTo(image.alpha, CV_8U, stored.depth() == CV_16U ? 1.0 / 257 : 1);
    if (cv::countNonZero(image.alpha < 128) == 0) image.alpha.release();
  }
  return image;
}

void write_png(const std::filesystem::path& path, const Image& image) {
  cv::Mat stored;
  cv::cvtColor(image.rgb, stored, image.alpha.empty() ? cv::COLOR_RGB2BGR : cv::COLOR_RGB2BGRA);
  if (!image.alpha.empty()) cv::insertChannel(image.alpha, stored, 3);
  std::vector<uchar> bytes;
  cv::imencode(".png", stored, bytes);
  write_file(path, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

}  // namespace embodiedhead::media
